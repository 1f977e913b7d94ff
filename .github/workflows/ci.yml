name: CI
on: [push, pull_request]
permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12
    timeout-minutes: 60
    steps:
      - run: apt-get update -qq && apt-get install -y -qq git
      - uses: actions/checkout@v4
      - run: git config --global --add safe.directory "$PWD" && .ci/run

  windows:
    runs-on: windows-2022
    timeout-minutes: 90
    defaults:
      run:
        shell: msys2 {0}
    steps:
      - uses: actions/checkout@v4
      - uses: msys2/setup-msys2@v2
        with:
          msystem: UCRT64
          pacboy: >-
            gcc:p cmake:p ninja:p fmt:p xxhash:p nlohmann-json:p cli11:p gtest:p eigen3:p
            opencl-headers:p spirv-headers:p vulkan-headers:p glslang:p
      - run: cmake -B build -G Ninja -DCMAKE_UNITY_BUILD=ON && cmake --build build
      - run: ctest --test-dir build --parallel 4 --output-on-failure --label-exclude thorough

  macos:
    runs-on: macos-15
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: >-
          brew install ninja fmt xxhash nlohmann-json cli11 googletest eigen
          opencl-headers spirv-headers vulkan-headers vulkan-loader glslang molten-vk
      - run: cmake -B build -G Ninja -DCMAKE_UNITY_BUILD=ON && cmake --build build
      - run: ctest --test-dir build --parallel 3 --output-on-failure --label-exclude thorough
