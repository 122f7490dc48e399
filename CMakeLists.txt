cmake_minimum_required(VERSION 3.28)
project(onnxfix VERSION 0.1.0 LANGUAGES CXX)

option(ONNXFIX_TESTS "Build the tests" OFF)

set(CMAKE_CXX_STANDARD 23)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)

include(cmake/dependencies.cmake)
find_package(CLI11 CONFIG REQUIRED)
find_package(mimalloc CONFIG REQUIRED)
find_path(UTFCPP_INCLUDE_DIR utf8/checked.h REQUIRED)

include(cmake/embed.cmake)
include(cmake/layer.cmake)

# Designated initializers leave members at their defaults on purpose.
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers)

set(libonnx ONNX::onnx ONNX::onnx_proto protobuf::libprotobuf)
onnxfix_layer(lib/base PUBLIC fmt::fmt absl::flat_hash_map PRIVATE TBB::tbb nlohmann_json::nlohmann_json)
target_include_directories(onnxfix_base SYSTEM PRIVATE ${UTFCPP_INCLUDE_DIR})
onnxfix_layer(lib/ir PUBLIC onnxfix_base)
onnxfix_layer(lib/io PUBLIC onnxfix_ir PRIVATE ${libonnx} libzip::zip OpenSSL::Crypto re2::re2)
onnxfix_layer(lib/schema PUBLIC onnxfix_io PRIVATE ${libonnx})
onnxfix_layer(lib/exec PUBLIC onnxfix_schema PRIVATE DNNL::dnnl OpenMP::OpenMP_CXX Eigen3::Eigen re2::re2)
# Nothing reads the floating-point flags, and keeping them exact stops loops with a condition from vectorizing.
target_compile_options(onnxfix_exec PRIVATE -fno-trapping-math)
# The layers below the rules link the executor privately, so that a rule can't include it.
onnxfix_layer(lib/analysis PUBLIC onnxfix_schema PRIVATE onnxfix_exec)
onnxfix_layer(lib/target PUBLIC onnxfix_schema PRIVATE tomlplusplus::tomlplusplus)
onnxfix_embed_targets(onnxfix_target)
onnxfix_layer(lib/trial PUBLIC onnxfix_analysis PRIVATE onnxfix_exec)
onnxfix_layer(lib/rewrite PUBLIC onnxfix_trial onnxfix_target)
foreach(engine legalize retype reshape simplify)
  onnxfix_layer(lib/${engine} PUBLIC onnxfix_rewrite PRIVATE onnxfix_exec)
endforeach()
onnxfix_layer(lib/runtime PUBLIC onnxfix_legalize PRIVATE onnxfix_exec)
onnxfix_embed(onnxfix_runtime lib/runtime/adapter.py)
onnxfix_layer(lib/verify PUBLIC onnxfix_rewrite onnxfix_exec)
onnxfix_layer(lib/diff PUBLIC onnxfix_trial PRIVATE onnxfix_exec)
onnxfix_layer(lib/report PUBLIC onnxfix_verify onnxfix_diff PRIVATE nlohmann_json::nlohmann_json re2::re2)
onnxfix_embed(onnxfix_report lib/report/html/page.html lib/report/html/page.css lib/report/html/page.js)
onnxfix_layer(lib/pipeline PUBLIC onnxfix_report onnxfix_runtime)
onnxfix_layer(lib/zoo PUBLIC onnxfix_pipeline PRIVATE tomlplusplus::tomlplusplus)
onnxfix_layer(passes PUBLIC onnxfix_runtime onnxfix_retype onnxfix_reshape onnxfix_simplify)
# Only its users get the folder "passes/", so a rule can include just the headers that lie beside it.
set_target_properties(onnxfix_passes PROPERTIES INCLUDE_DIRECTORIES "")

file(GLOB app_sources CONFIGURE_DEPENDS apps/onnxfix/*.cpp)
add_executable(onnxfix ${app_sources})
onnxfix_compile_by_folder(onnxfix)
target_link_libraries(onnxfix PRIVATE onnxfix_zoo onnxfix_passes CLI11::CLI11 mimalloc)
target_compile_definitions(onnxfix PRIVATE ONNXFIX_VERSION="${PROJECT_VERSION}")

include(cmake/install.cmake)

if(ONNXFIX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(fuzz)
endif()
