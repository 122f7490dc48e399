# onnxfix_layer(FOLDER PUBLIC ... PRIVATE ...) makes the library onnxfix_<name> of all sources below FOLDER.
#
# Its headers are included as "<name>/file.h" through an include folder that holds nothing else, so an include
# of a layer that a target doesn't link fails to build.
function(onnxfix_layer folder)
  cmake_path(GET folder FILENAME name)
  set(include_folder ${PROJECT_BINARY_DIR}/layers/${name})
  file(MAKE_DIRECTORY ${include_folder})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${include_folder}/${name} SYMBOLIC)

  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(onnxfix_${name} STATIC ${sources})
  target_include_directories(onnxfix_${name} PUBLIC $<BUILD_INTERFACE:${include_folder}>)
  target_link_libraries(onnxfix_${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY onnxfix_layers ${folder})
endfunction()
