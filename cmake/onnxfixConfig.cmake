# Link onnxfix::pipeline and onnxfix::passes for the whole of it.
include(${CMAKE_CURRENT_LIST_DIR}/dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/onnxfixTargets.cmake)
