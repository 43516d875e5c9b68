#!/bin/sh
# Checks that locales have greetings of their own: those named, or else all.
set -eu
cd "$(dirname "$0")"

fail() {
  echo "FAIL: $1"
  exit 1
}

if [ $# -eq 0 ]; then
  for file in greetings/*.txt; do
    set -- "$@" "$(basename "$file" .txt)"
  done
fi
for locale; do
  greeting=$(sh greet.sh "$locale")
  [ -n "$greeting" ] || fail "$locale has an empty greeting"
  [ "$locale" = en ] || [ "$greeting" != "$(sh greet.sh en)" ] || fail "$locale falls back to English"
  case $locale in
    *-*) [ "$greeting" != "$(sh greet.sh "${locale%%-*}")" ] || fail "$locale adds nothing to its language" ;;
  esac
  echo "ok: $locale"
done
