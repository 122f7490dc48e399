# `cmake --install` gives the program, and the libraries for find_package(onnxfix).
# With `--component bundle` it gives the program with all that it needs, for the tarball and the wheel.

include(CMakePackageConfigHelpers)

get_property(layers GLOBAL PROPERTY onnxfix_layers)
foreach(folder ${layers})
  cmake_path(GET folder FILENAME name)
  set_target_properties(onnxfix_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(onnxfix_${name} INTERFACE cxx_std_23)
  install(TARGETS onnxfix_${name} EXPORT onnxfix ARCHIVE DESTINATION lib INCLUDES DESTINATION include/onnxfix)
  install(DIRECTORY ${folder} DESTINATION include/onnxfix FILES_MATCHING PATTERN *.h)
endforeach()
install(TARGETS onnxfix)
install(EXPORT onnxfix NAMESPACE onnxfix:: DESTINATION lib/cmake/onnxfix FILE onnxfixTargets.cmake)
write_basic_package_version_file(onnxfixConfigVersion.cmake COMPATIBILITY SameMinorVersion)
install(FILES cmake/onnxfixConfig.cmake cmake/dependencies.cmake ${PROJECT_BINARY_DIR}/onnxfixConfigVersion.cmake
        DESTINATION lib/cmake/onnxfix)

# A wheel's data folder is the environment's prefix, so the program lands in bin/ without a Python wrapper.
set(bundle_prefix "\${CMAKE_INSTALL_PREFIX}")
if(SKBUILD)
  set(bundle_prefix ${SKBUILD_DATA_DIR})
endif()
install(CODE "execute_process(
    COMMAND \"$ENV{CONDA_PREFIX}/bin/python\" \"${PROJECT_SOURCE_DIR}/tools/bundle.py\"
            \"$<TARGET_FILE:onnxfix>\" \"${bundle_prefix}\"
    COMMAND_ERROR_IS_FATAL ANY)"
  COMPONENT bundle EXCLUDE_FROM_ALL)
