#!/bin/sh
# Prints the greeting of a locale, such as de or de-CH.
set -eu
cd "$(dirname "$0")/greetings"
locale=${1:-en}
language=${locale%%-*}

if [ ! -f "$language.txt" ]; then
  exec cat en.txt
fi
cat "$language.txt"
if [ "$locale" != "$language" ] && [ -f "$locale.txt" ]; then
  cat "$locale.txt"
fi
