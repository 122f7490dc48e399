#!/usr/bin/env bash
# Makes the tarball and the wheel from the built program, in the folder given or else dist/. Called by ./dev.
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)
dist=${1:-$root/dist}
stage=$(mktemp -d)
trap 'rm -rf "$stage"' EXIT
mkdir -p "$dist"

name=$("$root/build/bin/onnxfix" --version | tr ' ' -)-linux-$(uname -m)
cmake --install "$root/build" --component bundle --prefix "$stage/$name" >/dev/null
tar -C "$stage" --owner=0 --group=0 -czf "$dist/$name.tar.gz" "$name"

# The glibc version is that of the sysroot in environment.yml.
pip wheel --quiet --no-build-isolation --no-deps --wheel-dir "$dist" \
  --config-settings "wheel.tags=py3-none-manylinux_2_28_$(uname -m)" "$root"
du -h "$dist"/*
