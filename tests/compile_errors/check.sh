#!/usr/bin/env bash
# Each file here compiles as it is. With one of its cases chosen, it must not: the compiler's first
# error must match the comment after the case's `#if`, and its whole output must be under 40 lines.
# usage: check.sh COMPILER [PATTERN_OF_CASES]
set -euo pipefail
cd "$(dirname "$0")"
compiler=$1
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export LC_ALL=C

# Precompiling the headers makes each case five times as fast.
flags=(-std=c++20 -I../../include)
echo '#include <cstdio>
#include <iostream>
#include <knap/all.hpp>' >"$work/all.hpp"
"$compiler" "${flags[@]}" -x c++-header "$work/all.hpp" -o "$work/all.hpp.gch"
flags+=(-fsyntax-only -include "$work/all.hpp")

status=0
for file in *.cpp; do
  "$compiler" "${flags[@]}" "$file"
  while read -r name advice; do
    [[ $name =~ ${2:-.} ]] || continue
    "$compiler" "${flags[@]}" "-D$name" "$file" >"$work/output" 2>&1 || true
    lines=$(wc -l <"$work/output")
    if ((lines >= 40)) || ! grep -m1 'error:' "$work/output" | grep -qE -- "$advice"; then
      echo "$file, $name: wanted \"$advice\" first, in under 40 lines, and got these $lines:"
      head -n 12 "$work/output"
      status=1
    fi
  done < <(sed -nE 's|^#(el)?if defined\(([A-Z_0-9]+)\) +// |\2 |p' "$file")
done
exit "$status"
