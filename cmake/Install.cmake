# What `cmake --install` and `cpack` deliver. Every part finds the others from its own place, so an
# installation can be moved. The component `runtime` is all that a compiled program needs.

# Otherwise CMake leaves an empty entry in their search paths, which means the current folder.
set_target_properties(accord_runtime accord_managed accord_plugin accord_link
  PROPERTIES BUILD_WITH_INSTALL_RPATH ON)

install(TARGETS accord_runtime accord_managed accord_tool
  LIBRARY DESTINATION lib COMPONENT runtime NAMELINK_COMPONENT compiler
  RUNTIME DESTINATION bin COMPONENT runtime)
install(FILES LICENSE DESTINATION share/doc/accord-runtime RENAME copyright COMPONENT runtime)

set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME compiler)
install(TARGETS accord_cc accord_cxx DESTINATION bin)
install(TARGETS accord_runtime_static DESTINATION lib)
install(TARGETS accord_plugin accord_link DESTINATION lib/accord)
install(DIRECTORY ${ACCORD_PRIVATE_DIR}/ DESTINATION lib/accord
  FILES_MATCHING PATTERN *.bc PATTERN include EXCLUDE)
install(DIRECTORY include DESTINATION lib/accord)
install(DIRECTORY examples DESTINATION share/accord PATTERN .* EXCLUDE)
install(DIRECTORY docs DESTINATION share/doc/accord)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/man DESTINATION share)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/accord)

include(CMakePackageConfigHelpers)
write_basic_package_version_file(lib/cmake/Accord/AccordConfigVersion.cmake
  COMPATIBILITY SameMajorVersion)
configure_file(cmake/AccordConfig.cmake lib/cmake/Accord/AccordConfig.cmake COPYONLY)
configure_file(cmake/accord.pc.in lib/pkgconfig/accord.pc @ONLY)
install(DIRECTORY ${PROJECT_BINARY_DIR}/lib/cmake ${PROJECT_BINARY_DIR}/lib/pkgconfig
  DESTINATION lib)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The Accord project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "GPU compiler for C and C++")
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/packages)
set(CPACK_STRIP_FILES ON)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)

# dpkg-shlibdeps finds what is linked. These lists add what is run, read or opened with dlopen.
set(CPACK_DEBIAN_COMPILER_PACKAGE_NAME accord)
set(CPACK_DEBIAN_COMPILER_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_COMPILER_PACKAGE_DEPENDS
  "accord-runtime (= ${PROJECT_VERSION}), clang-22, libclc-22, libomp-22-dev")
set(CPACK_DEBIAN_COMPILER_PACKAGE_SUGGESTS "libopenblas0-openmp, libsuitesparse-dev")
set(CPACK_DEBIAN_COMPILER_DESCRIPTION
  "accord-cc and accord-c++ compile loops and kernels for NVIDIA GPUs, OpenCL devices and the CPU.")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_NAME accord-runtime)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SECTION libs)
set(CPACK_DEBIAN_RUNTIME_PACKAGE_DEPENDS "libomp5-19 | libomp-x.y")
set(CPACK_DEBIAN_RUNTIME_PACKAGE_SUGGESTS "libcuda1, ocl-icd-libopencl1")
set(CPACK_DEBIAN_RUNTIME_DESCRIPTION
  "The libraries that programs compiled by Accord need, and the accord tool.")
include(CPack)
