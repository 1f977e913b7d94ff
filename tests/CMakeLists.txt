find_package(GTest REQUIRED)
include(GoogleTest)

find_package(CLI11 REQUIRED)
find_program(KNAP_CLANG NAMES clang-19 clang DOC "Compiles Metal against a stand-in header")

# Tests reach into the library. They are not optimised, since kernels do the heavy work.
add_library(test_devices OBJECT support/test_devices.cpp support/metal_device.cpp support/opencl_profiles.cpp
            support/vulkan_profiles.cpp support/compile_only.cpp)
target_include_directories(test_devices SYSTEM PUBLIC ${optional_headers})
target_include_directories(test_devices PUBLIC . ${knap_listings}/..)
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
if(LINUX AND NOT CMAKE_CROSSCOMPILING)
  set(is_on_linux ON)
endif()
target_compile_definitions(test_devices PUBLIC KNAP_IS_ON_LINUX=$<BOOL:${is_on_linux}>)

# All the test programs share one precompiled header.
add_library(suite_main OBJECT support/conformance.cpp support/conformance_main.cpp)
target_link_libraries(suite_main PRIVATE test_devices GTest::gtest)
target_precompile_headers(suite_main PRIVATE <gtest/gtest.h> <knap/knap.hpp> <random>)

function(knap_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE test_devices GTest::gtest_main)
  target_precompile_headers(${name} REUSE_FROM suite_main)
  if(LINUX)
    target_link_options(${name} PRIVATE LINKER:--export-dynamic-symbol=stand_in_*)
  endif()
endfunction()

function(knap_unit_tests name)
  knap_test_program(${ARGV})
  gtest_discover_tests(${name} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
                       WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} PROPERTIES TIMEOUT 300)
endfunction()

foreach(suite conformance algorithms matrices fourier gradients)
  knap_test_program(${suite} ${suite}/*.cpp)
  target_link_libraries(${suite} PRIVATE suite_main)
endforeach()
add_library(exact_fourier OBJECT support/fourier.cpp)
target_include_directories(exact_fourier PRIVATE .)
target_link_libraries(exact_fourier PRIVATE knap::knap)
target_link_libraries(fourier PRIVATE exact_fourier)
find_package(Eigen3 REQUIRED NO_MODULE) # the reference for linalg.hpp
target_link_libraries(conformance PRIVATE Eigen3::Eigen)
if(MINGW)
  # An object file has room for only 10 MB of section names, and unoptimised templates have many.
  set_target_properties(conformance PROPERTIES UNITY_BUILD_BATCH_SIZE 12)
  set_source_files_properties(conformance/linalg_test.cpp PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  target_link_libraries(conformance PRIVATE quadmath)
endif()
find_path(DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(DLPACK_INCLUDE_DIR)
  target_include_directories(conformance SYSTEM PRIVATE ${DLPACK_INCLUDE_DIR})
else()
  message(STATUS "knap: the tests of DLPack are left out: they need its header (libdlpack-dev)")
  set_source_files_properties(conformance/dlpack_test.cpp PROPERTIES HEADER_FILE_ONLY ON)
endif()
include(devices.cmake)
if(KNAP_BUILD_EXAMPLES)
  include(examples.cmake)
endif()
if(NOT is_on_linux)
  return() # the rest run shell scripts and Linux's own tools
endif()

# These folders mirror those of src.
set(mirrored platform ir target trace analysis passes emit compiler runtime drivers library)
list(TRANSFORM mirrored APPEND /*.cpp)
knap_unit_tests(units ${mirrored} manual/*_test.cpp support/ir_parser.cpp)

add_executable(readme manual/readme.cpp)
target_include_directories(readme PRIVATE ${knap_listings}/..)
target_link_libraries(readme PRIVATE knap::knap)
add_test(NAME readme COMMAND readme)
set_tests_properties(readme PROPERTIES PASS_REGULAR_EXPRESSION "^12 24 36 " ENVIRONMENT KNAP_CACHE_LIMIT=0)
foreach(check folders listings chart)
  add_test(NAME tree.${check} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tree/${check}.sh)
endforeach()

knap_test_program(fuzz fuzz/*.cpp)
target_link_libraries(fuzz PRIVATE CLI11::CLI11 exact_fourier)
add_test(NAME fuzz COMMAND fuzz --seconds 35 --jobs 1)
set_tests_properties(fuzz PROPERTIES COST 60) # so that it starts first
# On these devices, every kernel takes turns between its two schedules.
add_test(NAME fuzz.schedules COMMAND fuzz --seconds 20 --jobs 1 --device cpu-miniature,cpu:generic-miniature)
add_test(NAME fuzz.check COMMAND fuzz --seconds 20 --jobs 1 --kind algorithms,families,shapes --cases 2
                                      --device check:1,check:32,check-unfair-32-miniature,check-unfair-miniature,check-as-cpu)
add_test(NAME fuzz.matrices COMMAND fuzz --seconds 10 --jobs 1 --kind matrices --cases 2
                                         --device check-as-sm_90,check-as-sm_80,check-as-cpu-amx,check:32,check-miniature)
add_test(NAME fuzz.fourier COMMAND fuzz --seconds 10 --jobs 1 --kind fourier --cases 2
                                        --device check:32,check-miniature,check-as-cpu,check-as-cpu-miniature)
add_test(NAME fuzz.gradients COMMAND fuzz --seconds 8 --jobs 1 --kind gradients --cases 1 --device check)
if("vulkan" MATCHES "^(${KNAP_EXPECTED_DEVICES})$")
  # On old lavapipe, the lanes past the end of a group could spin in two of these kernels.
  add_test(NAME fuzz.idle_lanes COMMAND fuzz --device vulkan --kind kernels --seed 478 --count 5)
endif()

knap_test_program(accuracy accuracy/*.cpp)
target_link_libraries(accuracy PRIVATE CLI11::CLI11)
add_test(NAME accuracy COMMAND accuracy --device cpu --samples 30000)

find_path(FFTW_INCLUDE_DIR fftw3.h REQUIRED)
add_executable(fourier_accuracy fourier_accuracy/main.cpp)
target_link_libraries(fourier_accuracy PRIVATE test_devices exact_fourier CLI11::CLI11 fftw3f fftw3 fftw3l)
add_test(NAME fourier_accuracy COMMAND fourier_accuracy --device check-as-sm_90 --every 130 --longest 0 --jobs 1)

file(GLOB mistakes CONFIGURE_DEPENDS compile_errors/*.cpp)
add_library(mistakes_without_a_case OBJECT EXCLUDE_FROM_ALL ${mistakes}) # for clang-tidy
target_link_libraries(mistakes_without_a_case PRIVATE knap::knap)
find_program(KNAP_GCC g++ DOC "Its error messages are tested")
find_program(KNAP_CLANGXX NAMES clang++-19 clang++ DOC "Its error messages are tested")
foreach(compiler GCC CLANGXX)
  if(KNAP_${compiler})
    string(TOLOWER ${compiler} name)
    add_test(NAME compile_errors.${name} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/compile_errors/check.sh ${KNAP_${compiler}})
    set_tests_properties(compile_errors.${name} PROPERTIES COST 50)
  endif()
endforeach()
if(KNAP_GCC AND KNAP_CLANGXX)
  set_tests_properties(compile_errors.clangxx PROPERTIES LABELS thorough)
endif()

foreach(way installed fetched)
  add_test(NAME package.${way} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/package/${way}.sh ${PROJECT_BINARY_DIR})
  set_tests_properties(package.${way} PROPERTIES COST 100 ENVIRONMENT
                       "CMAKE=${CMAKE_COMMAND};CXX=${CMAKE_CXX_COMPILER};CXXFLAGS=${CMAKE_CXX_FLAGS};MPIEXEC=${MPIEXEC_EXECUTABLE};LISTINGS=${knap_listings};WITH_MPI=${KNAP_WITH_MPI}")
endforeach()

set_tests_properties(package.fetched PROPERTIES LABELS thorough) # it builds the library again

if(KNAP_WITH_MPI)
  add_subdirectory(mpi)
elseif("mpi" MATCHES "^(${KNAP_EXPECTED_DEVICES})$")
  message(FATAL_ERROR "MPI has been installed, and was not found")
endif()
if(KNAP_BUILD_EXAMPLES)
  foreach(script cache profile)
    add_test(NAME ${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/${script}.sh $<TARGET_FILE:knap_tool>
                                    $<TARGET_FILE:saxpy>)
  endforeach()
endif()
foreach(script devices noexec selftest tune)
  add_test(NAME ${script} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/tools/${script}.sh $<TARGET_FILE:knap_tool>)
endforeach()
set_tests_properties(noexec tune PROPERTIES SKIP_RETURN_CODE 77)
add_test(NAME missing_package
         COMMAND ${CMAKE_COMMAND} -S ${PROJECT_SOURCE_DIR} -B without_glslang -DKNAP_BUILD_TESTS=OFF
                 -DCMAKE_DISABLE_FIND_PACKAGE_glslang=ON)
set_tests_properties(missing_package PROPERTIES PASS_REGULAR_EXPRESSION
                                                "knap: vulkan is left out: it needs.*Generating done")
