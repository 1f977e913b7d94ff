#!/usr/bin/env bash
# Runs the two sparse programs on each kind of matrix.
# usage: sparse.sh CONJUGATE_GRADIENTS BREADTH_FIRST GRID.mtx
set -euo pipefail

matrix() { printf '%%%%MatrixMarket matrix coordinate %b\n' "$1"; }
chain=$(matrix 'pattern general\n50 50 39' && for ((i = 1; i < 40; ++i)); do echo "$i $((i + 1))"; done)

[[ $("$1" "$3") == "36 unknowns"* ]]
[[ $("$1" <(echo "$chain")) == "50 unknowns"* ]]
[[ $("$1" <(matrix 'real general\n2 2 4\n1 1 2\n1 2 1\n2 1 1\n2 2 2')) == "2 unknowns"* ]]
[[ $("$1" <(matrix 'real general\n2 2 3\n1 1 2\n1 2 1\n2 2 2') 2>&1) == *"not symmetric at row 1, column 2" ]]
[[ $("$1" <(matrix 'real symmetric\n2 2 3\n1 1 1\n2 1 1\n2 2 1') 2>&1) == *"nearly singular"* ]]

[[ $("$2" "$3") == "36 of 36 vertices are reached, in up to 10 steps" ]]
[[ $("$2" <(echo "$chain") 3) == "38 of 50 vertices are reached, in up to 37 steps" ]]
[[ $("$2" "$3" 37 2>&1) == *'from 1 to 36, and is "37"' ]]
[[ $("$2" "$3" 1.9 2>&1) == *"must be a whole number"* ]]
