cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(knap REQUIRED)
add_executable(saxpy ../../examples/saxpy.cpp)
target_link_libraries(saxpy PRIVATE knap::knap)

add_executable(shipped ../../examples/shipped/main.cpp ../../examples/shipped/work.cpp)
target_link_libraries(shipped PRIVATE knap::knap)
knap_add_bundle(kernels OUTPUT "my kernels.knap" FUNCTION example::rehearse TARGETS cpu:generic
                SOURCES ../../examples/shipped/work.cpp)
