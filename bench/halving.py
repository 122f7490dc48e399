"""Converts pretrained models to float16 beside two other converters, and prints the table of docs/float16.md.

Each result runs in onnxruntime on a realistic input. That computes most float16 nodes in float32 on a CPU, so the
smaller results also run in onnx.reference, which really computes in float16.
"""

import argparse
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import onnx.reference
import onnxruntime
from measure import Command, measure

HERE = Path(__file__).resolve().parent
ONNXFIX = HERE.parent / "build/bin/onnxfix"
FOLDER = Path(os.environ["ONNXFIX_CACHE"]) / "models"
MODELS = ["minilm", "dinov2", "t5-decoder", "smollm2", "whisper-encoder", "detr", "piper"]
SMALL_ENOUGH_FOR_NUMPY = ["minilm", "t5-decoder"]
PEERS = ["onnxconverter-common", "onnxruntime"]

Feed = dict[str, Any]


def run_in_onnxruntime(path: Path, feed: Feed) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"]).run(None, feed)


def run_in_numpy(path: Path, feed: Feed) -> Any:
    return onnx.reference.ReferenceEvaluator(str(path)).run(None, feed)


def error(got: list[Any], expected: list[Any]) -> str:
    """The largest difference in any output, as a share of that output's largest value."""
    pairs = list(zip(got, expected, strict=True))
    if any(a.shape != b.shape for a, b in pairs):
        return "another shape"
    worst = float(np.max([np.abs(a - b).max() / np.abs(b).max() for a, b in pairs]))
    return f"{worst:.2%}" if np.isfinite(worst) else "NaN"


def size(result: Path, source: Path) -> str:
    return f"{result.stat().st_size / source.stat().st_size:.1%}"


def cpu_seconds(command: Command) -> float:
    return min(measure(command).cpu_seconds for _ in range(3))


def judge_peer(command: Command, source: Path, result: Path, feed: Feed, expected: Any) -> str:
    try:
        measure(command)
    except RuntimeError:
        return "fails"
    try:
        return f"{error(run_in_onnxruntime(result, feed), expected)} at {size(result, source)}"
    except Exception:  # onnxruntime's errors have no common class.
        return "doesn't run"


def row(name: str, peer_python: Path, scratch: Path) -> str:
    source, result, sample = scratch / "source.onnx", scratch / "result.onnx", FOLDER / f"{name}.npz"
    shutil.copyfile(FOLDER / f"{name}.onnx", source)
    feed = dict(np.load(sample))
    expected = run_in_onnxruntime(source, feed)

    converting = cpu_seconds([ONNXFIX, source, result, "--precision", "fp16"])
    running = cpu_seconds([ONNXFIX, "run", source, "--test-data", sample])
    cells = [
        name,
        size(result, source),
        error(run_in_onnxruntime(result, feed), expected),
        error(run_in_numpy(result, feed), expected) if name in SMALL_ENOUGH_FOR_NUMPY else "",
        f"{converting:.1f} s, {converting / running:.1f} runs",
    ]
    for peer in PEERS:
        command: Command = [peer_python, HERE / "halving_peers.py", peer, source, result]
        cells.append(judge_peer(command, source, result, feed, expected))
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer_python", type=Path, help="a Python with PyTorch and the other converters")
    parser.add_argument("names", nargs="*", default=MODELS)
    options = parser.parse_args()
    if missing := [name for name in options.names if not (FOLDER / f"{name}.npz").exists()]:
        subprocess.run([options.peer_python, HERE / "pretrained.py", FOLDER, *missing], check=True)
    print("| Model | Size | Error | In true float16 | CPU | onnxconverter-common | onnxruntime's converter |")
    print("|---|---|---|---|---|---|---|")
    for name in options.names:
        with tempfile.TemporaryDirectory() as scratch:
            print(row(name, options.peer_python, Path(scratch)), flush=True)


if __name__ == "__main__":
    main()
