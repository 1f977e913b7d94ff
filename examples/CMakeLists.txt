foreach(example saxpy sort_and_scan tree_sum sklansky_scan bitonic_sort fft monte_carlo overlap)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE knap::knap)
endforeach()

add_executable(shipped shipped/main.cpp shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)

if(KNAP_WITH_MPI)
  add_executable(heat heat.cpp)
  target_link_libraries(heat PRIVATE knap::mpi)
endif()

if(TARGET CUDA::cublas)
  add_executable(with_cublas with_cublas.cpp)
  target_link_libraries(with_cublas PRIVATE knap::knap CUDA::cublas CUDA::cudart)
endif()

find_package(Python3 3.11 QUIET COMPONENTS Interpreter Development.Module)
if(Python3_FOUND)
  Python3_add_library(knap_example MODULE python/knap_example.cpp)
  target_link_libraries(knap_example PRIVATE knap::knap)
  set_target_properties(knap_example PROPERTIES PYTHON ${Python3_EXECUTABLE})
endif()

find_path(STB_INCLUDE_DIR stb/stb_image.h)
find_library(STB_LIBRARY NAMES libstb.a stb)
if(NOT STB_INCLUDE_DIR OR NOT STB_LIBRARY)
  message(STATUS "knap: stb was not found, so the demo is left out")
  return()
endif()

add_executable(demo demo/main.cpp demo/edges.cpp demo/image.cpp demo/mandelbrot.cpp)
target_include_directories(demo SYSTEM PRIVATE ${STB_INCLUDE_DIR})
# The plain loops that check the kernels must round as Math::reproducible does.
target_compile_options(demo PRIVATE -ffp-contract=off)
target_link_libraries(demo PRIVATE knap::knap fmt::fmt ${STB_LIBRARY})
