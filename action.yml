name: Planlane
description: Check, review, gate and run the implementation plan in a pull request.
branding:
  icon: git-merge
  color: blue

inputs:
  job:
    description: What to do. One of reconcile, sweep, relay, settle, claim, lane, verify or review.
    default: reconcile
  token:
    description: The GitHub token.
    default: ${{ github.token }}
  order:
    description: The id of the order, in the work workflow.
  commit:
    description: The commit that the work workflow checks out. It must be the order's.
  index:
    description: The lane job's place in the order, from 0.
  app:
    description: The slug of the GitHub App that keeps the ledger. Leave it empty in Action-only mode.
  results:
    description: A folder outside the checkout. A job writes out/result.json there, and verify reads in/.
  binary:
    description: The absolute path of a planlane binary. Without it, the action builds one from its own source.

runs:
  using: composite
  steps:
    # The build has its own caches and changes neither PATH nor the job's Go
    # settings. A later use of the action in the same job finds it done.
    - name: Build Planlane
      if: inputs.binary == ''
      shell: bash
      env:
        PLANLANE_SOURCE: ${{ github.action_path }}
      run: |
        build="$RUNNER_TEMP/planlane-build"
        if [ -x "$build/planlane" ]; then exit 0; fi
        if ! command -v go >/dev/null; then
          echo "::error::Planlane cannot be built: this runner has no go command. Install Go 1.21 or later, or set the input 'binary'."
          exit 1
        fi
        cd "$PLANLANE_SOURCE"
        export GOTOOLCHAIN=auto GOWORK=off CGO_ENABLED=0 GOFLAGS='-mod=readonly -modcacherw'
        export GOMODCACHE="$build/modules" GOCACHE="$build/cache"
        GOOS="$(go env GOHOSTOS)" GOARCH="$(go env GOHOSTARCH)" \
          go build -trimpath -buildvcs=false -o "$build/planlane" ./cmd/planlane

    # Only on GitHub's throwaway machines. If this fails, a job that needs the
    # jail says what is missing, and one with `jail: none` goes on.
    - name: Install bubblewrap
      if: >-
        runner.environment == 'github-hosted' && runner.os == 'Linux' &&
        contains(fromJSON('["lane", "verify", "review"]'), inputs.job)
      continue-on-error: true
      shell: bash
      run: |
        if ! command -v bwrap >/dev/null; then
          sudo apt-get install -qy bubblewrap || { sudo apt-get update -q && sudo apt-get install -qy bubblewrap; }
        fi
        if ! bwrap --unshare-all --ro-bind / / true 2>/dev/null; then
          sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0
        fi

    - name: Run Planlane
      shell: bash
      env:
        INPUT_JOB: ${{ inputs.job }}
        INPUT_TOKEN: ${{ inputs.token }}
        INPUT_ORDER: ${{ inputs.order }}
        INPUT_COMMIT: ${{ inputs.commit }}
        INPUT_INDEX: ${{ inputs.index }}
        INPUT_APP: ${{ inputs.app }}
        INPUT_RESULTS: ${{ inputs.results }}
        INPUT_BINARY: ${{ inputs.binary }}
      run: |
        binary="${INPUT_BINARY:-$RUNNER_TEMP/planlane-build/planlane}"
        if [[ "$binary" != /* ]]; then
          echo "::error::The input 'binary' is a relative path, which a pull request's checkout could supply. Give an absolute path."
          exit 1
        fi
        exec "$binary" action
