find_package(GTest REQUIRED)
include(GoogleTest)

find_package(CLI11 REQUIRED)
find_program(KNAP_CLANG NAMES clang-19 clang DOC "Compiles Metal against a stand-in header")

# Tests reach into the library. They are not optimised, since kernels do the heavy work.
add_library(test_devices OBJECT support/test_devices.cpp support/metal_device.cpp)
target_include_directories(test_devices PUBLIC .)
target_compile_options(test_devices PUBLIC -O0)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # In a unit this large, GCC 12's garbage collector can free a concept's result that is in use.
  target_compile_options(test_devices PUBLIC --param=ggc-min-heapsize=1500000)
endif()
target_compile_definitions(
  test_devices
  PUBLIC ${optional_definitions}
  PRIVATE KNAP_CLANG="${KNAP_CLANG}" KNAP_METAL_STAND_IN="${CMAKE_CURRENT_SOURCE_DIR}/support/metal")
target_link_libraries(test_devices PUBLIC knap_internals)

function(knap_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_devices GTest::gtest_main)
  target_link_options(${name} PRIVATE LINKER:--export-dynamic-symbol=stand_in_*)
endfunction()

function(knap_unit_tests name)
  knap_test_program(${ARGV})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

add_library(suite_main OBJECT support/conformance.cpp support/conformance_main.cpp)
target_link_libraries(suite_main PRIVATE test_devices)
foreach(suite conformance algorithms)
  knap_test_program(${suite} ${suite}/*.cpp)
  target_link_libraries(${suite} PRIVATE suite_main)
endforeach()
include(devices.cmake)
knap_unit_tests(units ir/*.cpp trace/*.cpp passes/*.cpp emit/*.cpp runtime/*.cpp drivers/*.cpp library/*.cpp)

knap_test_program(fuzz fuzz/*.cpp)
target_link_libraries(fuzz PRIVATE CLI11::CLI11)
add_test(NAME fuzz COMMAND fuzz --seconds 60 --jobs 1)
set_tests_properties(fuzz PROPERTIES COST 60) # so that it starts first

knap_test_program(accuracy accuracy/*.cpp)
target_link_libraries(accuracy PRIVATE CLI11::CLI11)
add_test(NAME accuracy COMMAND accuracy --device cpu --samples 30000)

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

foreach(way installed fetched)
  add_test(NAME package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${way}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(package.${way} PROPERTIES COST 100 ENVIRONMENT
                       "CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};MPIEXEC=${MPIEXEC_EXECUTABLE};WITH_MPI=${KNAP_WITH_MPI}")
endforeach()

if(KNAP_WITH_MPI)
  add_subdirectory(mpi)
elseif("mpi" MATCHES "^(${KNAP_EXPECTED_DEVICES})$")
  message(FATAL_ERROR "MPI has been installed, and was not found")
endif()
foreach(example with_cublas with_thrust)
  if(TARGET ${example})
    add_test(NAME example.${example} COMMAND ${example})
    set_tests_properties(example.${example} PROPERTIES SKIP_REGULAR_EXPRESSION "cannot open the device")
  endif()
endforeach()
# Python cannot load a module that was built with a sanitizer.
if(TARGET knap_example AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_test(NAME example.python COMMAND $<TARGET_PROPERTY:knap_example,PYTHON> ${PROJECT_SOURCE_DIR}/examples/python/use.py)
  set_tests_properties(example.python PROPERTIES ENVIRONMENT "PYTHONPATH=$<TARGET_FILE_DIR:knap_example>;KNAP_CACHE_LIMIT=0")
endif()

if(KNAP_BUILD_EXAMPLES)
  foreach(script cache profile)
    add_test(NAME ${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/${script}.sh $<TARGET_FILE:knap_tool>
                                    $<TARGET_FILE:saxpy>)
  endforeach()
endif()
add_test(NAME devices COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/devices.sh $<TARGET_FILE:knap_tool>)
add_test(NAME missing_package
         COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B without_glslang -DKNAP_BUILD_TESTS=OFF
                 -DCMAKE_DISABLE_FIND_PACKAGE_glslang=ON)
set_tests_properties(missing_package PROPERTIES PASS_REGULAR_EXPRESSION
                                                "knap: vulkan is left out: it needs.*Generating done")

if(KNAP_BUILD_EXAMPLES)
  foreach(example sort_and_scan tree_sum sklansky_scan bitonic_sort fft overlap)
    foreach(device cpu check)
      add_test(NAME example.${example}.${device} COMMAND ${example})
      set_tests_properties(example.${example}.${device} PROPERTIES ENVIRONMENT "KNAP_DEVICE=${device};KNAP_CACHE_LIMIT=0")
    endforeach()
  endforeach()
endif()

if(KNAP_BUILD_EXAMPLES)
  # Math::reproducible promises these bits on every device, and in every release.
  foreach(device cpu cpu:generic check opencl)
    add_test(NAME example.monte_carlo.${device} COMMAND monte_carlo 5000)
    set_tests_properties(example.monte_carlo.${device} PROPERTIES ENVIRONMENT "KNAP_DEVICE=${device};KNAP_CACHE_LIMIT=0"
                         PASS_REGULAR_EXPRESSION "price 0x1.16a5p.3,.*total 0x1.e92034p.17")
  endforeach()
  if(NOT "opencl" MATCHES "^(${KNAP_EXPECTED_DEVICES})$")
    set_tests_properties(example.monte_carlo.opencl PROPERTIES SKIP_REGULAR_EXPRESSION "cannot open the device")
  endif()
endif()

if(TARGET demo)
  knap_unit_tests(demo_tests demo/*.cpp)
  add_dependencies(demo_tests demo)
  target_compile_definitions(demo_tests PRIVATE KNAP_DEMO="$<TARGET_FILE:demo>")
  target_include_directories(demo_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  target_link_libraries(demo_tests PRIVATE ${STB_LIBRARY})
endif()
