# The module and users' extensions must share one runtime, so they need a shared library.
if(BUILD_SHARED_LIBS)
  set(library knap)
else()
  set(library knap_shared)
  add_library(knap_shared SHARED $<TARGET_OBJECTS:knap_objects>)
  knap_use_headers(knap_shared)
  target_link_libraries(knap_shared PRIVATE $<TARGET_PROPERTY:knap_objects,LINK_LIBRARIES>)
  knap_publish(knap_shared shared)
endif()
set(knap_python_library ${library} PARENT_SCOPE)

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${sources})
target_include_directories(_core PRIVATE ../src) # for DLPack's structures
target_link_libraries(_core PRIVATE ${library} fmt::fmt)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY knap
                                       INSTALL_RPATH $<IF:$<PLATFORM_ID:Darwin>,@loader_path,$ORIGIN>/lib)

# This folder of the build can go on PYTHONPATH.
file(GLOB files CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} knap/*.*)
foreach(file IN LISTS files)
  configure_file(${file} ${file} COPYONLY)
endforeach()

if(SKBUILD)
  install(TARGETS _core LIBRARY DESTINATION .)
endif()
