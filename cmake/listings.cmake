# Copies each C++ and CMake listing in the manual to a file of its own, which the tests include. A
# listing has its name after its language, as in ```cpp saxpy.
set(knap_listings ${PROJECT_BINARY_DIR}/manual/listings)
file(GLOB pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/*.md ${PROJECT_SOURCE_DIR}/docs/*.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})

foreach(page IN LISTS pages)
  file(READ ${page} rest)
  while(rest MATCHES "\n```(cpp|cmake) ([a-z_0-9]+)\n(.*)")
    set(file ${knap_listings}/${CMAKE_MATCH_2}.${CMAKE_MATCH_1}.inc)
    set(rest "${CMAKE_MATCH_3}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} listing)
    file(CONFIGURE OUTPUT ${file} CONTENT "@listing@" @ONLY)
  endwhile()
endforeach()
