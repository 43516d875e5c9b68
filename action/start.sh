#!/usr/bin/env bash
# Finds a planlane binary for the source around this file: the release, else the
# cache, else a new build. docs/action.md says why each can be trusted.
# With the argument "digest", it only prints the digest of the source.
# It must run under the bash 3.2 of macOS, and under Git for Windows.
set -euo pipefail
cd "$(dirname "$0")/.."

# Only a release's commit has this file. tools/release writes it.
readonly release_pins=action/release.txt
readonly build_workflow=.github/workflows/planlane-build.yml

fail() {
  echo "::error::$1"
  exit 1
}

sha256=(sha256sum)
command -v sha256sum >/dev/null || sha256=(shasum -a 256)

checksum() { "${sha256[@]}" | cut -c1-64; }

source_digest() {
  find . \( -name '.?*' -o -name node_modules -o -name testdata -o -path ./testkit \) -prune -o \
    -type f ! -name '*_test.go' ! -path "./$release_pins" -print0 |
    LC_ALL=C sort -z | xargs -0 "${sha256[@]}" | sed 's/ \*/  /' | checksum
}

# curl drops an Authorization header when it is redirected to another host.
fetch() {
  curl --disable --fail --silent --show-error --location --retry 2 \
    --connect-timeout 10 --max-time 120 --max-filesize 200000000 "$@"
}

# The token goes through a pipe, where other users' processes cannot see it.
api() {
  echo "Authorization: Bearer $INPUT_TOKEN" | fetch --header @- "$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/$1"
}

# unpack FORMAT CHECKSUM WHAT takes the binary, and nothing else, out of the download.
unpack() {
  local found
  found=$(checksum <"$download")
  if [ "$found" != "$2" ]; then
    rm -f "$download"
    fail "$3 has the SHA-256 $found, not $2, so it was not run. Run the job again. If this comes back, the file was replaced: tell whoever publishes it."
  fi
  case $1 in
  zip) unzip -p "$download" "$program" ;;
  *) tar -xzOf - "$program" <"$download" ;;
  esac >"$unfinished" || fail "$3 holds no $program. Tell whoever publishes it, or set the input 'binary'."
  rm "$download"
}

from_release() {
  [ -f "$release_pins" ] || return 1
  if ! grep -qx "source $digest" "$release_pins"; then
    echo "The source has changed since its release, so the released binary is not used."
    return 1
  fi
  local sum url
  read -r _ sum url < <(grep "^$platform " "$release_pins") || return 1
  if ! fetch --output "$download" "$url"; then
    echo "::warning::Planlane's release could not be downloaded from $url, so this job starts more slowly."
    return 1
  fi
  unpack "${url##*.}" "$sum" "The release $url"
}

# build_workflow_blob [?ref=COMMIT] reads the folder's listing. Asked for the file, GitHub
# would follow a symlink, while Actions reads the link's own text as the workflow.
build_workflow_blob() {
  api "contents/${build_workflow%/*}${1:-}" | jq -ej --arg path "$build_workflow" '.[] | select(.path == $path) | .sha'
}

# made_by_build_workflow RUN holds if the run executed the very text that the default
# branch has for the build workflow. A branch's name would prove nothing: a fork's
# branch or a tag can share it. For other events, the text need not be the head's.
made_by_build_workflow() {
  local commit theirs ours
  commit=$(api "actions/runs/$1" | jq -ej --arg path "$build_workflow" '
    select(.path == $path and .head_repository.id == .repository.id) |
    select(.event == "push" or .event == "schedule" or .event == "workflow_dispatch") | .head_sha') &&
    theirs=$(build_workflow_blob "?ref=$commit") &&
    ours=$(build_workflow_blob) &&
    [ -n "$ours" ] && [ "$theirs" = "$ours" ]
}

from_cache() {
  [ -n "${INPUT_TOKEN:-}" ] && command -v jq >/dev/null && command -v unzip >/dev/null || return 1
  local candidates id run sum
  # Any job can upload an artifact of this name, so only the newest few are worth the requests.
  if ! candidates=$(api "actions/artifacts?name=$artifact&per_page=100" | jq -r '
    [.artifacts[] | select((.expired | not) and .digest and .workflow_run.head_repository_id == .workflow_run.repository_id)] |
    sort_by(-.id) | .[:3][] | "\(.id) \(.workflow_run.id) \(.digest | ltrimstr("sha256:"))"' | tr -d '\r'); then
    echo "The cache cannot be read. It needs the permissions actions: read and contents: read."
    return 1
  fi
  [ -n "$candidates" ] || return 1
  while read -r id run sum; do
    if ! made_by_build_workflow "$run"; then
      echo "Artifact $id is not used: nothing proves that the default branch's $build_workflow made it."
    elif api "actions/artifacts/$id/zip" >"$download"; then
      unpack zip "$sum" "The cached build, artifact $id,"
      return
    fi
  done <<<"$candidates"
  return 1
}

# The build has its own caches, which no other job can have written.
from_source() (
  command -v go >/dev/null ||
    fail "Planlane cannot be built: this runner has no go command. Install Go 1.21 or later, or set the input 'binary'."
  export GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 GOFLAGS='-mod=readonly -modcacherw'
  export GOMODCACHE="$folder/modules" GOCACHE="$folder/cache"
  GOOS=$(go env GOHOSTOS) GOARCH=$(go env GOHOSTARCH) \
    go build -trimpath -buildvcs=false -ldflags='-s -w' -o "$unfinished" ./cmd/planlane ||
    fail "Planlane's source did not build. The runner must reach the Go module proxy; or use a release, or set the input 'binary'."
)

digest=$(source_digest)
if [ "${1:-}" = digest ]; then
  echo "$digest"
  exit
fi

platform=$(echo "${RUNNER_OS}_$RUNNER_ARCH" | tr '[:upper:]' '[:lower:]' | sed 's/^macos/darwin/; s/x64$/amd64/')
program=planlane
[ "$RUNNER_OS" != Windows ] || program=planlane.exe
artifact=planlane-$platform-$digest
folder=$RUNNER_TEMP/planlane-build/${digest:0:16}
download=$folder/download
unfinished=$folder/unfinished
mkdir -p "$folder"

if [ ! -x "$folder/$program" ]; then
  rm -f "$unfinished"
  if from_release; then
    origin="its release"
  elif from_cache; then
    origin="the cache"
  else
    from_source
    origin="a build of its source"
  fi
  chmod +x "$unfinished"
  mv "$unfinished" "$folder/$program"
  echo "Planlane comes from $origin."
fi
printf 'binary=%s\nartifact=%s\n' "$folder/$program" "$artifact" >>"$GITHUB_OUTPUT"
