#!/usr/bin/env bash
# Installs a build of knap, then builds and runs the README's program against that alone.
# usage: run.sh CMAKE BUILD_DIR [CMAKE_ARGUMENTS...]
set -euo pipefail

cmake=$1
build=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

"$cmake" --install "$build" --prefix "$scratch/prefix" >/dev/null
"$cmake" -S "$(dirname "$0")" -B "$scratch/build" -DCMAKE_PREFIX_PATH="$scratch/prefix" "$@"
"$cmake" --build "$scratch/build"
[[ $("$scratch/build/saxpy") == "12 24 36 " ]]
