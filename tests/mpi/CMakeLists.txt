add_executable(mpi_tests main.cpp algorithms_test.cpp halos_test.cpp errors_test.cpp manual_test.cpp)
target_include_directories(mpi_tests PRIVATE .. ${knap_listings}/..)
target_compile_options(mpi_tests PRIVATE -O0)
target_link_libraries(mpi_tests PRIVATE knap::mpi GTest::gtest)

# The ranks share a cache of kernels, so that each is compiled about once.
function(knap_mpi_test name ranks device)
  add_test(NAME ${name}.${device}.${ranks} COMMAND ${PROJECT_SOURCE_DIR}/scripts/ranks ${ranks} ${ARGN})
  set_tests_properties(${name}.${device}.${ranks} PROPERTIES PROCESSORS 2 TIMEOUT 900 SKIP_RETURN_CODE 77 ENVIRONMENT
                       "MPIEXEC=${MPIEXEC_EXECUTABLE};KNAP_DEVICE=${device};KNAP_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache")
endfunction()

set(run $<TARGET_FILE:mpi_tests> --gtest_brief=1)
set(large *LongerThanAPiece:*Past32Bits:*Huge*)
foreach(ranks 1 2 3 4)
  knap_mpi_test(mpi ${ranks} cpu ${run} --gtest_filter=-${large})
  if(KNAP_BUILD_EXAMPLES)
    knap_mpi_test(example.heat ${ranks} cpu $<TARGET_FILE:heat> 30 10)
  endif()
endforeach()
knap_mpi_test(mpi.large 2 cpu ${run} --gtest_filter=${large}-*Huge*)
# Vulkan's memory goes through pinned arrays.
knap_mpi_test(mpi.staged 2 vulkan ${run} --gtest_filter=*Halos*:*MiddleOfAnExchange*:*SortHasThe*)

knap_mpi_test(mpi.sort 2 check ${run} --gtest_filter=*SortHasThe*)
knap_mpi_test(mpi.huge 2 cpu ${run} --gtest_filter=*Huge*)
knap_mpi_test(mpi 3 opencl ${run} --gtest_filter=-*Past32Bits:*Huge*)
knap_mpi_test(mpi 3 check ${run} --gtest_filter=-${large})
set_tests_properties(mpi.cpu.2 mpi.cpu.4 mpi.huge.cpu.2 mpi.opencl.3 mpi.check.3 PROPERTIES LABELS thorough)
set_tests_properties(mpi.cpu.1 PROPERTIES PROCESSORS 1)

add_executable(dying_rank dying_rank.cpp)
target_compile_options(dying_rank PRIVATE -O0)
target_link_libraries(dying_rank PRIVATE knap::mpi)
add_test(NAME mpi.three_hosts COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/three_hosts.sh $<TARGET_FILE:dying_rank> ${run}
                                      --gtest_filter=-${large})
get_test_property(mpi.cpu.3 ENVIRONMENT on_cpu)
set_tests_properties(mpi.three_hosts PROPERTIES PROCESSORS 2 TIMEOUT 400 SKIP_RETURN_CODE 77 ENVIRONMENT "${on_cpu}")
