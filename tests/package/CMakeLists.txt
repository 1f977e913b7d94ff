# A user's project. The scripts copy it and the examples out of the checkout.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)
enable_testing()

if(KNAP_URL)
  include(FetchContent)
  FetchContent_Declare(knap GIT_REPOSITORY ${KNAP_URL} GIT_TAG main)
  FetchContent_MakeAvailable(knap)
elseif(KNAP_FOLDER)
  add_subdirectory(${KNAP_FOLDER} knap)
else()
  find_package(knap 0.1 REQUIRED OPTIONAL_COMPONENTS mpi)
endif()

add_executable(saxpy saxpy.cpp)
target_link_libraries(saxpy PRIVATE knap::knap)

add_executable(shipped shipped/main.cpp shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)
knap_add_bundle(kernels OUTPUT "my kernels.knap" FUNCTION example::rehearse TARGETS cpu:generic
                SOURCES shipped/work.cpp)

if(TARGET knap::mpi)
  add_executable(heat heat.cpp)
  target_link_libraries(heat PRIVATE knap::mpi)
endif()
