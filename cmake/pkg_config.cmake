# Sets `result` to the linker's arguments for these libraries, each before those that it needs.
function(knap_link_line result)
  set(line "")
  foreach(library IN LISTS ARGN)
    string(REGEX REPLACE "^\\$<LINK_ONLY:(.*)>$" "\\1" library "${library}")
    if(TARGET ${library})
      get_target_property(type ${library} TYPE)
      if(NOT type STREQUAL INTERFACE_LIBRARY)
        get_target_property(file ${library} LOCATION)
        list(APPEND line ${file})
      endif()
      get_target_property(needed ${library} INTERFACE_LINK_LIBRARIES)
      if(needed)
        knap_link_line(rest ${needed})
        list(APPEND line ${rest})
      endif()
    elseif(library MATCHES "^[-/]")
      list(APPEND line ${library})
    else()
      list(APPEND line -l${library})
    endif()
  endforeach()
  list(REVERSE line)
  list(REMOVE_DUPLICATES line)
  list(REVERSE line)
  set(${result} ${line} PARENT_SCOPE)
endfunction()

# Only one kind of library is installed, so a static one's needs are in Libs, with no --static.
function(knap_install_pkg_config target name requires)
  set(libraries "")
  if(NOT BUILD_SHARED_LIBS AND NOT requires)
    get_target_property(needed ${target} LINK_LIBRARIES)
    knap_link_line(libraries ${needed})
    list(JOIN libraries " " libraries)
  endif()
  foreach(folder LIBDIR INCLUDEDIR)
    file(RELATIVE_PATH ${folder} ${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig ${CMAKE_INSTALL_FULL_${folder}})
  endforeach()
  file(CONFIGURE OUTPUT ${name}.pc @ONLY CONTENT [[
libdir=${pcfiledir}/@LIBDIR@
includedir=${pcfiledir}/@INCLUDEDIR@

Name: @name@
Description: @PROJECT_DESCRIPTION@
Version: @PROJECT_VERSION@
Requires: @requires@
Cflags: -I${includedir}
Libs: -L${libdir} -l@target@ @libraries@
]])
  install(FILES ${CMAKE_CURRENT_BINARY_DIR}/${name}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endfunction()
