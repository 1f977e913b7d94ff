include(CMakePackageConfigHelpers)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/knap)

install(TARGETS knap EXPORT knap-targets)
install(DIRECTORY include/knap TYPE INCLUDE)
install(EXPORT knap-targets NAMESPACE knap:: DESTINATION ${package_dir})

write_basic_package_version_file(${PROJECT_BINARY_DIR}/knap-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion)
configure_file(cmake/knap-config.cmake.in knap-config.cmake @ONLY)
install(FILES cmake/knap-bundle.cmake ${PROJECT_BINARY_DIR}/knap-config.cmake
              ${PROJECT_BINARY_DIR}/knap-config-version.cmake
        DESTINATION ${package_dir})
