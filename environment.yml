name: onnxfix
channels:
  - conda-forge
dependencies:
  # Build
  - cxx-compiler
  - cmake
  - ninja
  - ccache
  - mold
  # The product's libraries
  - libonnx=1.22
  - libprotobuf
  - cli11
  - fmt
  - nlohmann_json
  - tomlplusplus
  - onednn
  - tbb-devel
  - eigen
  - re2
  - libzip
  # Tests, and the outside judges
  - catch2
  - rapidcheck
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26=*cpu*
  - pytest
  - jsonschema
  # Lint
  - clang=22.1
  - clang-tools=22.1
  - ruff
  - mypy
