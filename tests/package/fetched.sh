#!/usr/bin/env bash
# Builds a user's project that fetches knap from a git URL, as a shared library. Then looks at what
# the project has inherited, and installs that library and builds against it.
set -euo pipefail
# shellcheck source=tests/package/consumer.sh
source "$(dirname "$0")/consumer.sh"

git init -q -b main origin
cp -r "$root"/{CMakeLists.txt,cmake,include,src,tools,examples,tests} origin
git -C origin add .
git -C origin -c user.name=test -c user.email=test@localhost -c commit.gpgsign=false commit -q -m Snapshot
build_and_run build -Dknap_url="file://$PWD/origin" -DBUILD_SHARED_LIBS=ON -DKNAP_BUILD_MPI="$WITH_MPI" -DKNAP_INSTALL=ON

library=build/_deps/knap-build/src/libknap.so
exported=$(nm -DC --defined-only "$library" | cut -c20-)
grep -q '^knap::Device::open' <<<"$exported"
if grep -E '^([a-z ]+ )?knap::(ir|trace|passes|emitter|runtime|library|cuda|opencl|vulkan|cpu|check|detail::[A-Za-z]*(State|Node))::' <<<"$exported" ||
  grep -vE 'knap::|^_ZNK?4knap' <<<"$exported"; then
  echo "The library exports those, which are not its public API" >&2
  exit 1
fi

"$CMAKE" --install build --prefix prefix
rm -r build
build_and_run found -DCMAKE_PREFIX_PATH="$PWD/prefix"
use_pkg_config "$PWD/prefix"

WITH_MPI=OFF "$CMAKE" -S user -B within -Dknap_folder="$PWD/origin" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON
[[ $(jq -r '.[] | select(.file | test("/user/")) | .command' within/compile_commands.json) != *" -W"* ]]
[[ $(jq -r '.[].file' within/compile_commands.json) != */origin/@(tests|tools|examples)/* ]]
[[ $("$(dirname "$CMAKE")/ctest" --test-dir within -N) == *"Total Tests: 0" ]]
"$CMAKE" --install within --prefix unused
[[ ! -e unused ]]
