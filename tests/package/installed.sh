#!/usr/bin/env bash
# Packs a build of knap, then builds and runs a user's programs against the unpacked files alone.
# usage: installed.sh BUILD_DIR
set -euo pipefail
# shellcheck source=tests/package/consumer.sh
source "$(dirname "$0")/consumer.sh"

"$(dirname "$CMAKE")/cpack" --config "$1/CPackConfig.cmake" -B packages
mkdir prefix
tar -xzf packages/knap-*.tar.gz -C prefix --strip-components 1
build_and_run build -DCMAKE_PREFIX_PATH="$PWD/prefix"
use_pkg_config "$PWD/prefix"
[[ $(prefix/bin/knap inspect build/app.knap) == cpu:generic:*'"shuffle": 2 variants'* ]]

dpkg-deb --extract packages/knap_*.deb system
diff -r prefix system/usr --exclude='*.a' --no-dereference
[[ $(prefix/bin/knap --version) == "knap $(dpkg-deb --field packages/knap_*.deb Version)" ]]
