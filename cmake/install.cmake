# The installed libraries, what lets CMake and pkg-config find them, and CPack's packages.
include(CMakePackageConfigHelpers)
include(cmake/pkg_config.cmake)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/knap)

install(TARGETS knap EXPORT knap-targets)
install(DIRECTORY include/knap TYPE INCLUDE PATTERN mpi.hpp EXCLUDE)
install(EXPORT knap-targets NAMESPACE knap:: DESTINATION ${package_dir})
if(NOT SKBUILD)
  knap_install_pkg_config(knap knap "")
endif()

if(KNAP_WITH_MPI)
  install(TARGETS knap_mpi EXPORT knap-mpi-targets)
  install(FILES include/knap/mpi.hpp DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/knap)
  install(EXPORT knap-mpi-targets NAMESPACE knap:: DESTINATION ${package_dir})
  knap_install_pkg_config(knap_mpi knap-mpi "knap = ${PROJECT_VERSION}")
endif()
if(TARGET knap_tool)
  install(TARGETS knap_tool)
endif()

write_basic_package_version_file(${PROJECT_BINARY_DIR}/knap-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/knap-config.cmake.in knap-config.cmake @ONLY)
install(FILES cmake/knap-bundle.cmake cmake/knap-python.cmake ${PROJECT_BINARY_DIR}/knap-config.cmake
              ${PROJECT_BINARY_DIR}/knap-config-version.cmake
        DESTINATION ${package_dir})

if(NOT PROJECT_IS_TOP_LEVEL OR SKBUILD)
  return()
endif()
install(FILES README.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_CONTACT "The knap project" CACHE STRING "The maintainer that the .deb names")
set(CPACK_PACKAGE_DESCRIPTION "A C++20 library that records a lambda, and compiles it at run time for the device.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION libdevel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# The cpu device compiles its kernels with the system's C compiler.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "gcc, libc6-dev")
if(NOT BUILD_SHARED_LIBS)
  string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", libfmt-dev")
  if(KNAP_WITH_VULKAN)
    string(APPEND CPACK_DEBIAN_PACKAGE_DEPENDS ", glslang-dev, glslang-tools, spirv-tools")
  endif()
endif()
include(CPack)
