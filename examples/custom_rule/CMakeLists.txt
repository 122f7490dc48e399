cmake_minimum_required(VERSION 3.28)
project(custom_rule LANGUAGES CXX)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
find_package(onnxfix 0.1 CONFIG REQUIRED)
add_executable(custom_rule main.cpp)
target_link_libraries(custom_rule PRIVATE onnxfix::pipeline onnxfix::passes)
