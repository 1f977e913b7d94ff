find_package(GTest REQUIRED)
include(GoogleTest)

# Tests reach into the library. They are not optimised, since kernels do the heavy work.
function(knap_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE $<$<BOOL:${CUDAToolkit_FOUND}>:KNAP_WITH_CUDA>)
  target_link_libraries(${name} PRIVATE knap::knap fmt::fmt GTest::gtest_main)
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

knap_test_program(conformance conformance/*.cpp support/*.cpp)
knap_test_program(units ir/*.cpp trace/*.cpp passes/*.cpp emit/*.cpp runtime/*.cpp
                  drivers/*.cpp)

find_package(CLI11 REQUIRED)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(fuzz ${fuzz_sources} support/test_devices.cpp)
target_include_directories(fuzz PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_compile_options(fuzz PRIVATE -O0)
target_link_libraries(fuzz PRIVATE knap::knap fmt::fmt CLI11::CLI11)
add_test(NAME fuzz COMMAND fuzz --seconds 60 --jobs 1)

# Each `CASE` of misuse.cpp must fail to compile, with the text in its comment.
set(misuse ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/misuse.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${misuse})
add_library(misuse_without_a_case OBJECT ${misuse})
target_link_libraries(misuse_without_a_case PRIVATE knap::knap)
file(STRINGS ${misuse} cases REGEX "if defined\\(CASE_")
foreach(case IN LISTS cases)
  string(REGEX MATCH "(CASE_[A-Z_]+)\\) +// (.*)" _ "${case}")
  add_test(NAME compile_error.${CMAKE_MATCH_1}
           COMMAND ${CMAKE_CXX_COMPILER} -std=c++20 -fsyntax-only -I${PROJECT_SOURCE_DIR}/include
                   -D${CMAKE_MATCH_1} ${misuse})
  set_tests_properties(compile_error.${CMAKE_MATCH_1}
                       PROPERTIES PASS_REGULAR_EXPRESSION "error[^\n]*${CMAKE_MATCH_2}")
endforeach()

add_test(NAME package
         COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/run.sh ${CMAKE_COMMAND} ${PROJECT_BINARY_DIR}
                 -DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} "-DCMAKE_CXX_FLAGS=${CMAKE_CXX_FLAGS}")

if(TARGET demo)
  knap_test_program(demo_tests demo/*.cpp)
  add_dependencies(demo_tests demo)
  target_compile_definitions(demo_tests PRIVATE KNAP_DEMO="$<TARGET_FILE:demo>")
  target_include_directories(demo_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  target_link_libraries(demo_tests PRIVATE ${STB_LIBRARY})
endif()
