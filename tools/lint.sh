#!/usr/bin/env bash
# Lints every file, or only the C++ files named. With --format, formats them all instead. Called by ./dev.
set -euo pipefail
cd "$(dirname "$0")/.."

files() { git ls-files --cached --others --exclude-standard -- "$@"; }

if [[ ${1:-} == --format ]]; then
  files '*.cpp' '*.h' | xargs clang-format -i
  exec ruff format --quiet
fi

cpp=("$@")
if [[ $# == 0 ]]; then
  mapfile -t cpp < <(files '*.cpp' '*.h')
  ruff format --check --quiet
  ruff check --quiet
  files '*.py' ':!tests' | xargs mypy
fi
clang-format --dry-run --Werror "${cpp[@]}"
cmake --preset lint --log-level=WARNING >/dev/null
# The compiler checks for deprecated names. clang would also find them within rapidcheck's templates.
printf '%s\n' "${cpp[@]}" | grep '\.cpp$' | xargs -P "$CMAKE_BUILD_PARALLEL_LEVEL" -n 1 \
  clang-tidy -p build/lint --quiet --extra-arg="-isystem$CONDA_PREFIX/include" --extra-arg=-fno-caret-diagnostics \
  --extra-arg=-Wno-deprecated-declarations
