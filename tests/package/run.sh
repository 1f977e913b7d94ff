#!/usr/bin/env bash
# Installs a build of knap, then builds and runs the README's program, and one with a bundle,
# against that alone.
# usage: run.sh CMAKE BUILD_DIR [CMAKE_ARGUMENTS...]
set -euo pipefail

cmake=$1
build=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

export KNAP_CACHE_LIMIT=0
"$cmake" --install "$build" --prefix "$scratch/prefix" >/dev/null
"$cmake" -S "$(dirname "$0")" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" "$@"
"$cmake" --build "$scratch/build" --parallel 2
[[ $("$scratch/build/saxpy") == "12 24 36 " ]]
[[ $(KNAP_CC=none "$scratch/build/shipped" "$scratch/build/my kernels.knap") == *"the median is 500" ]]
[[ $("$scratch/prefix/bin/knap" inspect "$scratch/build/my kernels.knap") == cpu:generic:*'"shuffle": 2 variants'* ]]
