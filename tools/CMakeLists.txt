find_package(CLI11 QUIET)
if(NOT CLI11_FOUND)
  message(STATUS "knap: the knap command is left out: it needs CLI11 (libcli11-dev)")
  return()
endif()

add_executable(knap_tool main.cpp devices.cpp cache.cpp inspect.cpp selftest.cpp tune.cpp)
target_compile_definitions(
  knap_tool PRIVATE KNAP_BUILT_FOR="${CMAKE_SYSTEM_NAME} on ${CMAKE_SYSTEM_PROCESSOR} by ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
set_target_properties(knap_tool PROPERTIES OUTPUT_NAME knap)
target_compile_options(knap_tool PRIVATE -O0) # CLI11 is slow to optimise, and has little to do
target_link_libraries(knap_tool PRIVATE knap_internals CLI11::CLI11)
