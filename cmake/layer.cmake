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
  onnxfix_compile_by_folder(onnxfix_${name})
  set_property(GLOBAL APPEND PROPERTY onnxfix_layers ${folder})
endfunction()

# With CMAKE_UNITY_BUILD, compiles the sources of each folder as one unit. Most of the time for a small file goes into
# the same headers and templates, so this is several times as fast. Files of one folder therefore can't give their
# private helpers the same signature.
function(onnxfix_compile_by_folder target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    # A large folder makes several units, which keeps all cores busy.
    list(APPEND sources_in_${group} ${source})
    list(LENGTH sources_in_${group} count)
    math(EXPR part "(${count} - 1) / 14")
    set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group}${part})
  endforeach()
endfunction()
