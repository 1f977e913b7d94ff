# Finds Python and the nanobind that is installed for it.
macro(knap_find_nanobind)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                  OUTPUT_STRIP_TRAILING_WHITESPACE)
  find_package(nanobind CONFIG REQUIRED)
endmacro()

# knap_add_python_module(<name> <source>...)
#
# Adds a nanobind extension that uses knap/python.hpp, and installs it at the top of its wheel.
macro(knap_add_python_module name)
  get_target_property(knap_library_type knap::knap TYPE)
  if(NOT knap_library_type STREQUAL SHARED_LIBRARY)
    message(FATAL_ERROR "knap_add_python_module needs the knap that pip installs, and found another in ${knap_DIR}")
  endif()
  knap_find_nanobind()
  nanobind_add_module(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE knap::knap)
  set_target_properties(${name} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON
                                           INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/knap/lib)
  install(TARGETS ${name} LIBRARY DESTINATION .)
endmacro()
