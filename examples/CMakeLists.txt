foreach(example saxpy sort_and_scan tree_sum sklansky_scan bitonic_sort fft monte_carlo overlap)
  add_executable(${example} ${example}.cpp)
  target_link_libraries(${example} PRIVATE knap::knap)
endforeach()

add_executable(shipped shipped/main.cpp shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)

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
