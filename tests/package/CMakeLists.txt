cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(knap REQUIRED)
add_executable(saxpy ../../examples/saxpy.cpp)
target_link_libraries(saxpy PRIVATE knap::knap)
