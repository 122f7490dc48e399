# These need clang's libFuzzer, so only the sanitize preset builds them.
foreach(name npy pipeline wire)
  add_executable(fuzz_${name} EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name} PRIVATE onnxfix_pipeline onnxfix_passes)
  target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
endforeach()
