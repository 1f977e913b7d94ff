# A user's project, made of the manual's listings. The scripts copy it and the examples out of the
# checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

add_executable(my_program saxpy.cpp)
if(knap_url)
  include(listings/fetch.cmake.inc)
elseif(knap_folder)
  add_subdirectory(${knap_folder} knap)
  target_link_libraries(my_program PRIVATE knap::knap)
else()
  include(listings/find_package.cmake.inc)
endif()

add_executable(shipped shipped/main.cpp shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)
include(listings/bundle.cmake.inc)

if($ENV{WITH_MPI})
  add_executable(heat heat.cpp)
  if(TARGET knap::mpi)
    target_link_libraries(heat PRIVATE knap::mpi)
  else()
    include(listings/mpi.cmake.inc)
  endif()
endif()
