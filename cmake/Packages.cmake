# `cmake --install` and CPack. The folders are fixed, since the command finds its library in ../lib.
include(CMakePackageConfigHelpers)

install(TARGETS heapcensus LIBRARY DESTINATION lib)
install(FILES README.md LICENSE DESTINATION share/doc/heapcensus)
install(DIRECTORY docs DESTINATION share/doc/heapcensus)

set_target_properties(heapcensus_core PROPERTIES EXPORT_NAME core)
set_target_properties(heapcensus_portable PROPERTIES EXPORT_NAME portable)
install(TARGETS heapcensus_core heapcensus_portable EXPORT heapcensus-targets
  ARCHIVE DESTINATION lib INCLUDES DESTINATION include)
install(DIRECTORY include/heapcensus DESTINATION include)
install(EXPORT heapcensus-targets NAMESPACE heapcensus:: DESTINATION lib/cmake/heapcensus)
write_basic_package_version_file(heapcensus-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/heapcensus-config.cmake cmake/Jdk.cmake ${PROJECT_BINARY_DIR}/heapcensus-config-version.cmake
  DESTINATION lib/cmake/heapcensus)

if(NOT PROJECT_IS_TOP_LEVEL)
  return()
endif()
set(HEAPCENSUS_GLIBC_FLOOR "" CACHE STRING "The oldest glibc that this build runs on; by default dpkg works it out")
set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME heapcensus-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_PACKAGE_CONTACT "The heapcensus project")
set(CPACK_PACKAGE_DESCRIPTION
  "Reports counts, retained sizes and the fields that hold the memory from a live\nJVM, with no heap dump. Has a JVMTI agent, a command line and a Java API.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
if(HEAPCENSUS_GLIBC_FLOOR)
  set(CPACK_DEBIAN_PACKAGE_DEPENDS "libc6 (>= ${HEAPCENSUS_GLIBC_FLOOR})")
else()
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
include(CPack)
