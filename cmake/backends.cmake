# Finds what the optional parts need, and leaves out each that lacks something.

find_package(CUDAToolkit 12.1 QUIET)
# Debian's package of glslang stops CMake if its programs are not installed with it.
find_program(GLSLANG_PROGRAM NAMES glslang glslangValidator)
if(GLSLANG_PROGRAM OR glslang_DIR)
  find_package(glslang CONFIG QUIET)
endif()
find_path(OPENCL_INCLUDE_DIR CL/cl.h)
find_path(SPIRV_INCLUDE_DIR spirv/unified1/spirv.hpp)
find_path(VULKAN_INCLUDE_DIR vulkan/vulkan_core.h)

# Sets KNAP_WITH_<name> if the condition that follows `missing` holds.
macro(knap_optional name folder headers missing)
  if(${ARGN})
    set(KNAP_WITH_${name} ON)
    list(APPEND optional_headers ${headers})
    list(APPEND optional_definitions KNAP_WITH_${name})
  else()
    set(KNAP_WITH_${name} OFF)
    list(APPEND omitted_folders ${folder})
    message(STATUS "knap: ${missing}")
  endif()
endmacro()

knap_optional(CUDA drivers/cuda "${CUDAToolkit_INCLUDE_DIRS}"
              "cuda is left out: it needs the CUDA toolkit, 12.1 or later" CUDAToolkit_FOUND)
knap_optional(OPENCL drivers/opencl "${OPENCL_INCLUDE_DIR}"
              "opencl is left out: it needs OpenCL's headers (opencl-c-headers)" OPENCL_INCLUDE_DIR)
knap_optional(SPIRV emit/spirv "${SPIRV_INCLUDE_DIR}"
              "SPIR-V is left out: it needs its headers (spirv-headers)" SPIRV_INCLUDE_DIR)
knap_optional(VULKAN drivers/vulkan "${VULKAN_INCLUDE_DIR}"
              "vulkan is left out: it needs libvulkan-dev, glslang-dev, glslang-tools and spirv-headers"
              VULKAN_INCLUDE_DIR AND glslang_FOUND AND SPIRV_INCLUDE_DIR)

set(KNAP_WITH_MPI OFF)
if(KNAP_BUILD_MPI)
  find_package(MPI 3 QUIET COMPONENTS CXX)
  set(KNAP_WITH_MPI ${MPI_CXX_FOUND})
  if(NOT KNAP_WITH_MPI)
    message(STATUS "knap: knap::mpi is left out: it needs MPI 3 (libmpich-dev or libopenmpi-dev)")
  endif()
endif()

# nvcc is slow, and only the benchmarks' peers and one example need it.
set(KNAP_WITH_NVCC OFF)
if(KNAP_BUILD_BENCHMARKS AND CUDAToolkit_FOUND AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 13)
  set(KNAP_WITH_NVCC ON)
  set(CMAKE_CUDA_COMPILER ${CUDAToolkit_NVCC_EXECUTABLE})
  set(CMAKE_CUDA_ARCHITECTURES 80 90 CACHE STRING "The GPUs that the peers are built for")
  enable_language(CUDA)
endif()
