"""Converts the real models to float16 and to a dynamic batch, and measures the error in onnxruntime."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime

MODELS = ["minilm", "resnet-50", "bert-base", "gpt2"]
SIZES = {
    "sequence": 128,
    "sequence_length": 16,
    "past_sequence_length": 8,
    "past_sequence_length + sequence_length": 24,
}
BATCH = 4

Feed = dict[str, Any]


def load(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])


def make_batch(session: Any) -> Feed:
    """Samples that differ in their tokens or pixels, and in how much of them is masked."""
    random = np.random.default_rng(0)
    feed = {}
    for declared in session.get_inputs():
        shape = [BATCH, *(SIZES.get(dim, dim) for dim in declared.shape[1:])]
        if "mask" in declared.name:
            feed[declared.name] = (np.arange(shape[1]) < shape[1] - 2 * np.arange(BATCH)[:, None]).astype("i8")
        elif "int64" in declared.type:
            feed[declared.name] = random.integers(2 if "type" in declared.name else 1000, size=shape)
        else:
            feed[declared.name] = random.random(shape, "f4")
    return feed


def run_singly(session: Any, feed: Feed) -> list[Any]:
    runs = [session.run(None, {name: data[i : i + 1] for name, data in feed.items()}) for i in range(BATCH)]
    return [np.concatenate(parts) for parts in zip(*runs, strict=True)]


def error(got: list[Any], expected: list[Any]) -> float:
    """The largest difference in any output, as a share of that output's largest value."""
    return max(float(np.abs(a - b).max() / np.abs(b).max()) for a, b in zip(got, expected, strict=True))


def convert(binary: str, source: Path, target: Path, *args: str) -> str:
    process = subprocess.Popen([binary, source, target, "-q", *args])
    _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{source.name} could not be converted")
    return f"{usage.ru_utime + usage.ru_stime:.1f} s of CPU"


def measure(binary: str, source: Path, scratch: Path) -> None:
    half, static, freed = (scratch / name for name in ("half.onnx", "static.onnx", "freed.onnx"))
    original = load(source)
    feed = make_batch(original)
    expected = run_singly(original, feed)
    shapes = {declared.name: declared.shape for declared in original.get_inputs()}
    del original

    cost = convert(binary, source, half, "--precision", "fp16")
    size = half.stat().st_size / source.stat().st_size
    off = error(run_singly(load(half), feed), expected)
    print(f"{source.stem}: float16 is off by {off:.1e}, {size:.0%} of the size, {cost}")

    batch = next(iter(shapes.values()))[0]
    if traced := next(source.parent.glob(f"{source.stem}-static.onnx"), None):
        static = traced
    else:
        convert(binary, source, static, *([] if batch == 1 else [f"--set-dim={batch}=1"]))
    before = load(static)
    expected = run_singly(before, feed)
    options = [f"--set-shape={one.name}={','.join(map(str, ['batch', *one.shape[1:]]))}" for one in before.get_inputs()]
    del before
    cost = convert(binary, static, freed, *options)
    print(
        f"{source.stem}: a batch of {BATCH} is off by {error(load(freed).run(None, feed), expected):.1e}, {cost}",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("onnxfix")
    parser.add_argument("folder", type=Path, help="as models.py has filled it")
    parser.add_argument("names", nargs="*", default=MODELS)
    options = parser.parse_args()
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            measure(options.onnxfix, options.folder / f"{name}.onnx", Path(scratch))


if __name__ == "__main__":
    main()
