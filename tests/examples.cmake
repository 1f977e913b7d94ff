# The examples check their own results.

function(knap_example_test name devices)
  foreach(device IN LISTS devices)
    add_test(NAME example.${name}.${device} COMMAND ${ARGN})
    set_tests_properties(example.${name}.${device} PROPERTIES ENVIRONMENT
                         "KNAP_DEVICE=${device};KNAP_CACHE_DIR=${PROJECT_BINARY_DIR}/cache;KNAP_TUNING_DIR=${PROJECT_BINARY_DIR}/tuning")
  endforeach()
endfunction()

foreach(example sort_and_scan tree_sum sklansky_scan bitonic_sort overlap transpose softmax stencil nbody)
  knap_example_test(${example} "cpu;check" ${example})
endforeach()
knap_example_test(query "cpu;check" query 3000)
knap_example_test(molecules "cpu;check" molecules 9 20)
knap_example_test(sgemm "cpu;check" sgemm 130 70 33)
knap_example_test(tiles "cpu;check" tiles 40)
set_tests_properties(example.sgemm.cpu example.tiles.cpu PROPERTIES LABELS thorough)
if(is_on_linux)
  knap_example_test(sparse "cpu;check" ${CMAKE_CURRENT_SOURCE_DIR}/examples/sparse.sh $<TARGET_FILE:conjugate_gradients>
                    $<TARGET_FILE:breadth_first> ${PROJECT_SOURCE_DIR}/examples/sparse/grid.mtx)
endif()

# Math::reproducible promises these bits on every device, and in every release.
foreach(device cpu cpu:generic check opencl)
  add_test(NAME example.monte_carlo.${device} COMMAND monte_carlo 5000)
  set_tests_properties(example.monte_carlo.${device} PROPERTIES ENVIRONMENT "KNAP_DEVICE=${device};KNAP_CACHE_LIMIT=0"
                       PASS_REGULAR_EXPRESSION "price 0x1.16a5p.3,.*total 0x1.e92034p.17")
endforeach()
if(NOT "opencl" MATCHES "^(${KNAP_EXPECTED_DEVICES})$")
  set_tests_properties(example.monte_carlo.opencl PROPERTIES SKIP_REGULAR_EXPRESSION "cannot open the device")
endif()

foreach(example with_cublas with_thrust)
  if(TARGET ${example})
    add_test(NAME example.${example} COMMAND ${example})
    set_tests_properties(example.${example} PROPERTIES SKIP_REGULAR_EXPRESSION "cannot open the device")
  endif()
endforeach()
if(TARGET gpt2 AND KNAP_BUILD_PYTHON)
  knap_example_test(gpt2 "cpu;check" ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/examples/gpt2.py
                    $<TARGET_FILE:gpt2>)
  set_tests_properties(example.gpt2.cpu PROPERTIES LABELS thorough)
endif()
# Python cannot load a module that was built with a sanitizer.
if(KNAP_BUILD_PYTHON AND NOT CMAKE_CXX_FLAGS MATCHES sanitize)
  add_subdirectory(python)
endif()

if(TARGET demo AND is_on_linux)
  knap_example_test(path_tracer cpu path_tracer balls.png 2)
  knap_example_test(material_point cpu material_point)
  knap_example_test(turbulence "cpu;check" turbulence turbulence.png 32 2)
  knap_example_test(ripples cpu ripples ripples.png 32 30)
  knap_example_test(gaussians cpu gaussians balls.png gaussians.png 500 10)
  set_tests_properties(example.path_tracer.cpu PROPERTIES FIXTURES_SETUP photo)
  set_tests_properties(example.gaussians.cpu PROPERTIES FIXTURES_REQUIRED photo)
  knap_unit_tests(example_tests examples/*.cpp)
  add_dependencies(example_tests demo)
  target_compile_definitions(example_tests PRIVATE KNAP_DEMO="$<TARGET_FILE:demo>")
  target_include_directories(example_tests SYSTEM PRIVATE ${STB_INCLUDE_DIR})
  target_link_libraries(example_tests PRIVATE matrix_market ${STB_LIBRARY})
endif()
