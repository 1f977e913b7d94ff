find_package(GTest REQUIRED)

# Tests reach into the library. They are not optimised, since kernels do the heavy work.
function(knap_test_program name)
  file(GLOB sources CONFIGURE_DEPENDS ${ARGN})
  add_executable(${name} ${sources})
  target_include_directories(${name} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${name} PRIVATE -O0)
  target_compile_definitions(${name} PRIVATE $<$<BOOL:${CUDAToolkit_FOUND}>:KNAP_WITH_CUDA>)
  target_link_libraries(${name} PRIVATE knap::knap fmt::fmt GTest::gtest_main)
endfunction()

knap_test_program(conformance conformance/*.cpp support/*.cpp)
