name: onnxfix
channels:
  - conda-forge
dependencies:
  # Build
  - cxx-compiler=2.0
  - gxx=15.3
  - sysroot_linux-64=2.28 # the oldest glibc that the packages run on
  - cmake=4.4
  - ninja=1.13
  - ccache=4.14
  - mold=2.40
  # The product's libraries
  - libonnx=1.22
  - libprotobuf=7.35
  - cli11=2.7
  - fmt=12.2
  - nlohmann_json=3.12
  - tomlplusplus=3.3
  - onednn=3.13
  - tbb-devel=2023.1
  - mimalloc=3.2
  - eigen=5.0
  - re2=2025.11
  - libzip=1.12
  - utfcpp=4
  # Packaging
  - pip
  - scikit-build-core=1.1
  - patchelf=0.19
  # Tests, and the outside judges
  - catch2=3.16
  - rapidcheck=2023.4
  - python=3.11
  - onnx=1.22
  - onnxruntime=1.26=*cpu*
  - pytest=9.1
  - jsonschema=4.26
  - distributed=2026.8
  - strace=7.2
  # Lint and fuzzing
  - clang=22.1
  - clang-tools=22.1
  - ruff=0.16
  - mypy=2.3
