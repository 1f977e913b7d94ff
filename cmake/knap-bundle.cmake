# knap_add_bundle(<name> OUTPUT <file> FUNCTION <function> TARGETS <target>...
#                 [SOURCES <file>...] [LIBRARIES <library>...])
#
# Adds a target that writes a bundle of all that `void <function>(const knap::Device&)` launches.
# The sources or libraries define that function. A relative OUTPUT is in the current build folder.
function(knap_add_bundle name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "OUTPUT;FUNCTION" "TARGETS;SOURCES;LIBRARIES")
  if(NOT arg_OUTPUT OR NOT arg_TARGETS OR arg_UNPARSED_ARGUMENTS
     OR NOT arg_FUNCTION MATCHES "^(([A-Za-z_][A-Za-z_0-9:]*)::)?([A-Za-z_][A-Za-z_0-9]*)$")
    message(FATAL_ERROR "knap_add_bundle(${name}) needs an OUTPUT, TARGETS, and a function's name as FUNCTION")
  endif()
  set(declaration "void ${CMAKE_MATCH_3}(const knap::Device&);")
  if(CMAKE_MATCH_2)
    set(declaration "namespace ${CMAKE_MATCH_2} { ${declaration} }")
  endif()
  file(CONFIGURE OUTPUT ${name}_writer.cpp @ONLY CONTENT [[
#include <cstdio>
#include <knap/bundle.hpp>

@declaration@

int main(int argc, char** argv) try {
  knap::write_bundle(argv[1], {argv + 2, argv + argc}, ::@arg_FUNCTION@);
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
]])
  add_executable(${name}_writer ${CMAKE_CURRENT_BINARY_DIR}/${name}_writer.cpp ${arg_SOURCES})
  target_link_libraries(${name}_writer PRIVATE knap::knap ${arg_LIBRARIES})
  cmake_path(ABSOLUTE_PATH arg_OUTPUT BASE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
  add_custom_command(OUTPUT ${arg_OUTPUT} COMMAND ${name}_writer ${arg_OUTPUT} ${arg_TARGETS}
                     DEPENDS ${name}_writer VERBATIM)
  add_custom_target(${name} ALL DEPENDS ${arg_OUTPUT})
endfunction()
