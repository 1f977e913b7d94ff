foreach(example saxpy sort_and_scan tree_sum sklansky_scan bitonic_sort monte_carlo overlap
                transpose softmax stencil nbody sgemm tiles query molecules)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE knap::knap)
endforeach()

add_executable(shipped shipped/main.cpp shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)

add_library(matrix_market STATIC sparse/matrix_market.cpp)
target_compile_features(matrix_market PUBLIC cxx_std_20)
target_include_directories(matrix_market PUBLIC sparse)
target_link_libraries(matrix_market PUBLIC fmt::fmt)
foreach(example conjugate_gradients breadth_first)
  add_executable(${example} sparse/${example}.cpp)
  target_link_libraries(${example} PRIVATE knap::knap matrix_market)
endforeach()

find_package(CLI11 QUIET)
if(CLI11_FOUND)
  add_executable(gpt2 gpt2/main.cpp gpt2/files.cpp gpt2/vocabulary.cpp)
  target_include_directories(gpt2 SYSTEM PRIVATE ${JSON_INCLUDE_DIR})
  target_link_libraries(gpt2 PRIVATE knap::knap fmt::fmt CLI11::CLI11)
endif()

if(KNAP_WITH_MPI)
  add_executable(heat heat.cpp)
  target_link_libraries(heat PRIVATE knap::mpi)
endif()

if(TARGET CUDA::cublas)
  add_executable(with_cublas with_cublas.cpp)
  target_link_libraries(with_cublas PRIVATE knap::knap CUDA::cublas CUDA::cudart)
endif()

if(KNAP_WITH_NVCC)
  add_executable(with_thrust with_thrust.cu)
  target_compile_options(with_thrust PRIVATE -std=c++20) # CMake 3.25.1 does not know that nvcc has it
  target_link_libraries(with_thrust PRIVATE knap::knap)
endif()

# Its own CMakeLists.txt builds it as a user would.
if(KNAP_BUILD_PYTHON)
  nanobind_add_module(knap_example NB_SUPPRESS_WARNINGS python/knap_example.cpp)
  target_link_libraries(knap_example PRIVATE ${knap_python_library})
endif()

find_path(STB_INCLUDE_DIR stb/stb_image.h)
find_library(STB_LIBRARY NAMES libstb.a stb)
if(NOT STB_INCLUDE_DIR OR NOT STB_LIBRARY)
  message(STATUS "knap: stb was not found, so the examples that draw pictures are left out")
  return()
endif()

add_library(image STATIC image.cpp)
target_compile_features(image PUBLIC cxx_std_20)
target_include_directories(image PUBLIC .)
target_include_directories(image SYSTEM PRIVATE ${STB_INCLUDE_DIR})
target_link_libraries(image PUBLIC fmt::fmt PRIVATE ${STB_LIBRARY})

add_executable(path_tracer path_tracer/main.cpp path_tracer/scene.cpp)
target_link_libraries(path_tracer PRIVATE knap::knap image)

foreach(example material_point turbulence ripples gaussians)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE knap::knap image)
endforeach()

add_executable(demo demo/main.cpp demo/edges.cpp demo/mandelbrot.cpp)
# The plain loops are timed in any kind of build, and must round as Math::reproducible does.
target_compile_options(demo PRIVATE -O2 -ffp-contract=off)
target_link_libraries(demo PRIVATE knap::knap image)
