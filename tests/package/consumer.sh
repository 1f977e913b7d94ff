# shellcheck shell=bash
# Makes a user's project in a scratch folder, and goes there.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KNAP_DEVICE=cpu KNAP_CACHE_DIR=$scratch/cache CMAKE_GENERATOR=Ninja
cd "$scratch" || exit
mkdir user
cp -r "$root"/tests/package/CMakeLists.txt "$root"/examples/{saxpy.cpp,heat.cpp,arguments.hpp,shipped} "$LISTINGS" user

# usage: build_and_run FOLDER [CMAKE_ARGUMENTS...]
build_and_run() {
  "$CMAKE" -S user -B "$@"
  "$CMAKE" --build "$1" --parallel 2
  [[ $("$1/my_program") == "12 24 36 " ]]
  [[ $(KNAP_CC=none "$1/shipped" "$1/app.knap") == *"the median is 500" ]]
  [[ $WITH_MPI != @(ON|TRUE) ]] || "$root/scripts/ranks" 2 "$1/heat" 8 2
}

# usage: use_pkg_config PREFIX
use_pkg_config() {
  local folder flags
  folder=$(dirname "$(find "$1" -name knap.pc)")
  read -ra flags <<<"$CXXFLAGS $(PKG_CONFIG_PATH=$folder pkg-config --cflags --libs knap)"
  "$CXX" -std=c++20 user/saxpy.cpp "${flags[@]}" -o by_hand
  [[ $(LD_LIBRARY_PATH=$folder/.. ./by_hand) == "12 24 36 " ]]
}
