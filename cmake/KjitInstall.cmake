# What `cmake --install` gives: libkjit, the command, the public headers, and the
# files by which CMake and pkg-config find them. `--component mlir` adds the
# dialect and its passes.

include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(package ${CMAKE_INSTALL_LIBDIR}/cmake/kjit)
set(headers ${PROJECT_SOURCE_DIR}/include/kjit)

file(RELATIVE_PATH lib_from_bin
  ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_target_properties(kjit PROPERTIES
  EXPORT_NAME command INSTALL_RPATH $ORIGIN/${lib_from_bin})
install(TARGETS libkjit kjit EXPORT kjitTargets
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(EXPORT kjitTargets NAMESPACE kjit:: DESTINATION ${package})
install(FILES ${headers}/kjit.h ${headers}/kjit.hpp ${headers}/rmm.hpp
  ${PROJECT_SOURCE_DIR}/runtime/include/nrt.cuh
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kjit)

set(inputs ${PROJECT_SOURCE_DIR}/cmake/package)
configure_package_config_file(${inputs}/kjitConfig.cmake.in kjitConfig.cmake
  INSTALL_DESTINATION ${package}
  PATH_VARS CMAKE_INSTALL_LIBDIR CMAKE_INSTALL_INCLUDEDIR)
write_basic_package_version_file(kjitConfigVersion.cmake
  COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/kjitConfig.cmake
  ${PROJECT_BINARY_DIR}/kjitConfigVersion.cmake ${inputs}/kjitKernels.cmake
  DESTINATION ${package})

# Relative to the file itself, so that the prefix may move.
file(RELATIVE_PATH include_from_lib
  ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(${inputs}/kjit.pc.in kjit.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kjit.pc
  DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

set(only_for_mlir COMPONENT mlir EXCLUDE_FROM_ALL)
set(mlir_archives kjitConversion kjitDialect kjitTarget kjitABI kjitTypes
  kjitSupport)
get_target_property(mlir_libraries kjitConversion LINK_LIBRARIES)
get_target_property(dialect_libraries kjitDialect LINK_LIBRARIES)
list(APPEND mlir_libraries ${dialect_libraries})
list(FILTER mlir_libraries INCLUDE REGEX "^MLIR")
configure_file(${inputs}/kjitMLIR.cmake.in kjitMLIR.cmake @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/kjitMLIR.cmake DESTINATION ${package}
  ${only_for_mlir})
install(TARGETS ${mlir_archives} kjit-opt
  ARCHIVE ${only_for_mlir} RUNTIME ${only_for_mlir})
install(DIRECTORY ${headers}/Conversion ${headers}/Dialect ${headers}/Support
  ${headers}/ABI ${headers}/Target ${headers}/Types
  ${PROJECT_BINARY_DIR}/include/kjit/Dialect
  DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/kjit ${only_for_mlir}
  FILES_MATCHING REGEX "\\.(h|td|inc)$")
