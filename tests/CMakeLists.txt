find_package(Catch2 3 CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(onnxfix_tests ${sources})
target_include_directories(onnxfix_tests PRIVATE .)
target_link_libraries(onnxfix_tests PRIVATE onnxfix_pipeline onnxfix_passes Catch2::Catch2WithMain rapidcheck)
# Tests compile in half the time, and spend theirs in the libraries.
target_compile_options(onnxfix_tests PRIVATE -O0)
onnxfix_compile_by_folder(onnxfix_tests)
add_test(NAME unit COMMAND onnxfix_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
set_tests_properties(unit PROPERTIES ENVIRONMENT ONNXFIX_DEBUG=check)

# The Python tests drive the program, with onnx and onnxruntime as outside judges.
file(GLOB_RECURSE scripts CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} test_*.py)
foreach(script ${scripts})
  add_test(NAME ${script} COMMAND python -m pytest -q -p no:cacheprovider tests/${script}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set_tests_properties(${script} PROPERTIES ENVIRONMENT ONNXFIX=$<TARGET_FILE:onnxfix>)
endforeach()

# tests/legalize hands what it writes to onnxruntime.
add_executable(draw_spellings ${PROJECT_SOURCE_DIR}/tools/draw_spellings.cpp)
target_link_libraries(draw_spellings PRIVATE onnxfix_legalize onnxfix_io)

add_executable(generate_operator_docs ${PROJECT_SOURCE_DIR}/tools/generate_operator_docs.cpp)
target_link_libraries(generate_operator_docs PRIVATE onnxfix_exec onnxfix_legalize)
add_test(NAME operator_docs COMMAND generate_operator_docs --check docs/operators.md
         WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

# tests/package builds it against the installed library. Here it only gets a compile command, for the linter.
add_executable(custom_rule EXCLUDE_FROM_ALL ${PROJECT_SOURCE_DIR}/examples/custom_rule/main.cpp)
target_link_libraries(custom_rule PRIVATE onnxfix_pipeline onnxfix_passes)
