#!/usr/bin/env bash
# Fuzzes under ASan and UBSan for that many seconds in all, keeping inputs in build-sanitize/corpus. Called by ./dev.
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:-1200}
corpus=build-sanitize/corpus

cmake --preset sanitize --log-level=WARNING
cmake --build --preset sanitize --target fuzz_npy fuzz_wire fuzz_pipeline
python fuzz/seeds.py $corpus

fuzz() {
  mkdir -p "$corpus/$1"
  "build-sanitize/bin/fuzz_$1" -max_total_time="$3" -max_len=8192 -timeout=30 -rss_limit_mb=4096 \
    -artifact_prefix="build-sanitize/$1-" "$corpus/$1" "$corpus/$2"
}
fuzz npy arrays $((seconds / 20 + 1))
fuzz wire models $((seconds / 5 + 1))
fuzz pipeline models $((seconds * 3 / 4 + 1))
