nanobind_add_module(bindings NB_SUPPRESS_WARNINGS NOMINSIZE bindings.cpp)
target_link_libraries(bindings PRIVATE ${knap_python_library})
target_include_directories(bindings PRIVATE ${knap_listings}/..)

set(modules PYTHONPATH=${PROJECT_BINARY_DIR}/python:${PROJECT_BINARY_DIR}/examples:${CMAKE_CURRENT_BINARY_DIR}
            PYTHONDONTWRITEBYTECODE=1 KNAP_CACHE_DIR=${PROJECT_BINARY_DIR}/cache)
add_test(NAME example.python COMMAND ${Python_EXECUTABLE} ${PROJECT_SOURCE_DIR}/examples/python/use.py)
set_tests_properties(example.python PROPERTIES ENVIRONMENT "${modules}")
foreach(device check cpu)
  add_test(NAME python.${device} COMMAND ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(python.${device} PROPERTIES ENVIRONMENT "${modules};KNAP_DEVICE=${device}")
endforeach()
add_test(NAME python.wheel COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/wheel.sh ${Python_EXECUTABLE})
set_tests_properties(python.cpu python.wheel PROPERTIES LABELS thorough TIMEOUT 1800)
