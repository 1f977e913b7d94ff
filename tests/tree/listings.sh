#!/usr/bin/env bash
# Every C++ and CMake listing in the manual has a name of its own, and a test includes it.
set -euo pipefail
cd "$(dirname "$0")/../.."

declare -A seen
status=0
while IFS=: read -r page line fence; do
  read -r language name <<<"${fence#'```'}"
  file=$name.$language.inc
  if [[ -z $name || -v seen[$file] ]] || ! grep -rqF "listings/$file" tests; then
    echo "$page:$line: this listing needs a name of its own, and a test that includes it"
    status=1
  fi
  seen[$file]=1
done < <(grep -nE '^ *```(cpp|c\+\+|cmake)' ./*.md docs/*.md)
((${#seen[@]} > 0))
exit "$status"
