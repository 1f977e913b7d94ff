# shellcheck shell=bash
# What the scripts share: installing packages, building, and timing their stages.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)

# shellcheck disable=SC2034  # each script uses the lists that it needs
{
  library_packages=(g++ cmake ninja-build libfmt-dev libxxhash-dev nlohmann-json3-dev libcli11-dev
    ocl-icd-opencl-dev spirv-headers libvulkan-dev glslang-dev glslang-tools)
  demo_packages=(libstb-dev)
  test_packages=(libgtest-dev libeigen3-dev libfftw3-dev clang-19 pocl-opencl-icd mesa-vulkan-drivers vulkan-validationlayers
    spirv-tools jq libclang-rt-19-dev libdlpack-dev python3-dev python3-venv git pkg-config dpkg-dev file)
  python_packages=(nanobind==3.1.0 numpy==2.2.6 pytest==8.4.2)
  mpi_packages=(mpich libmpich-dev iproute2)
  bench_packages=(pocl-opencl-icd libtbb-dev libhwy-dev libeigen3-dev libfftw3-dev)
  lint_packages=(clang-format-19 clang-tidy-22 shellcheck python3-venv)
  docs_packages=(doxygen doxygen-awesome-css cmark-gfm python3)
}

# Installs those of the Debian packages that are missing. On other systems, lists them all.
install_packages() {
  if ! command -v apt-get >/dev/null; then
    echo "This needs your system's equivalents of these Debian packages: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  echo "Installing ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  { "${as_root[@]}" apt-get update -qq &&
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
      apt-get install -y -qq --no-install-recommends "${missing[@]}"; } >&2 ||
    echo "Going on without them; CMake will say what that leaves out." >&2
}

# usage: install_from_conda_forge FOLDER PACKAGE... For what is newer there than in Debian.
install_from_conda_forge() {
  local folder=$root/build/runtimes/$1
  compgen -G "$folder/conda-meta/$2-*" >/dev/null ||
    micromamba create -y -q -p "$folder" -c conda-forge "${@:2}" >&2
}

# usage: install_python_packages PACKAGE... They go in the environment $python_environment.
python_environment=$root/build/runtimes/python
install_python_packages() {
  [[ -x $python_environment/bin/pip ]] || /usr/bin/python3 -m venv "$python_environment"
  "$python_environment/bin/pip" install --quiet --disable-pip-version-check "$@" >&2
}

# usage: configure NAME [CMAKE_ARGUMENTS...]. Sets $build to the folder.
configure() {
  build=$root/build/$1
  shift
  cmake -S "$root" -B "$build" -G Ninja -DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=0 \
    "$@" >&2
}

# usage: build [CMAKE_BUILD_ARGUMENTS...]
build() {
  cmake --build "$build" --parallel "$(nproc)" "$@" >&2
}

# usage: stage NAME COMMAND [ARGUMENTS...]. Runs the command. When the script ends, even by a failure,
# the time of each finished stage is printed.
stage_times=()
stage() {
  local name=$1 start=$SECONDS
  shift
  trap '((${#stage_times[@]} == 0)) || printf "%s\n" "${stage_times[@]}" >&2' EXIT
  "$@"
  stage_times+=("$(printf '%5d s  %s' $((SECONDS - start)) "$name")")
}
