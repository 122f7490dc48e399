"""Runs --simplify beside onnxsim and onnxslim, and prints the tables of docs/simplify.md.

onnxfix verifies its result. The peers run once for each model, without their check.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from measure import Cost, measure, side_by_side

HERE = Path(__file__).resolve().parent
ONNXFIX = HERE.parent / "build/bin/onnxfix"
FOLDER = Path(os.environ["ONNXFIX_CACHE"]) / "models"
TRACED = ["resnet-50", "resnet-50-unfused", "mobilenet-v3", "swin-t", "dinov2-small", "minilm", "bert-base", "gpt2"]
MODELS = [*TRACED, "dynamo-convnext", "dynamo-swin-t", "dynamo-bert", "dynamo-bert-static"]
# Those in which onnxruntime's optimizer for transformers finds attention to begin with.
FUSABLE = ["minilm", "bert-base"]
PEERS = ["onnxsim", "onnxslim"]


@dataclass
class Simplified:
    nodes: int
    cost: Cost

    def __str__(self) -> str:
        return (
            f"{self.nodes:,} in {self.cost.seconds:.2f} s ({self.cost.cpu_seconds:.2f}), {self.cost.mebibytes:,.0f} MiB"
        )


def ask(question: str, *files: Path, python: Path | str = sys.executable) -> Any:
    """In another process, since a child's peak memory starts from its parent's."""
    command = [str(python), str(HERE / "simplifying_judge.py"), question, *map(str, files)]
    return json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)


def with_onnxfix(source: Path, result: Path, rounds: int) -> Simplified:
    scratch = result.parent / "rounds"
    (cost,) = side_by_side([[ONNXFIX, source, scratch / "out.onnx", "--simplify"]], scratch, rounds)
    printed = measure([ONNXFIX, source, result, "--simplify"]).printed
    assert "did not run" not in printed, printed
    return Simplified(ask("nodes", result), cost)


def with_peer(program: Path, source: Path) -> Simplified:
    """It gets a copy, since it may write beside its input."""
    with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
        result = Path(scratch, "out.onnx")
        cost = measure([program, shutil.copy(source, scratch), result])
        return Simplified(ask("nodes", result), cost)


def describe_gain(ours: Cost, peers: list[Cost]) -> str:
    wall = min(peer.seconds for peer in peers) / ours.seconds
    cpu = min(peer.cpu_seconds for peer in peers) / ours.cpu_seconds
    return f"{wall:.0f}× ({cpu:.0f}×) | {ours.mebibytes / min(peer.mebibytes for peer in peers):.0%}"


def describe_runs(source: Path, result: Path, peers_python: Path) -> str:
    runs = ask("runs", source, result)
    lost = ", ".join(f"{count} {op}" for op, count in runs["lost"].items()) or "none"
    files = [source, result] if source.stem in FUSABLE else []
    attention = " to ".join(str(ask("attention", file, python=peers_python)) for file in files)
    sizes = result.stat().st_size / source.stat().st_size
    return f"{sizes:.1%} | {runs['error']:.0e} | {runs['time']:.0%} | {attention} | {lost}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", type=Path, help="that of the peers")
    parser.add_argument("names", nargs="*", default=MODELS)
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    if missing := [name for name in options.names if not (FOLDER / f"{name}.onnx").exists()]:
        subprocess.run([options.python, HERE / "simplifying_models.py", FOLDER, *missing], check=True)

    print("| Model | MB | Nodes | onnxfix | onnxsim | onnxslim | Speed | Memory |\n" + "|---" * 8 + "|")
    counts, in_runtime = [], []
    for name in options.names:
        source = FOLDER / f"{name}.onnx"
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            ours = with_onnxfix(source, Path(scratch, "out.onnx"), options.rounds)
            in_runtime.append(f"| {name} | {describe_runs(source, Path(scratch, 'out.onnx'), options.python)} |")
        peers = [with_peer(options.python.with_name(program), source) for program in PEERS]
        counts.append([one.nodes for one in (ours, *peers)])
        gain = describe_gain(ours.cost, [peer.cost for peer in peers])
        before = f"{source.stat().st_size / 1e6:.0f} | {ask('nodes', source):,}"
        print(f"| {name} | {before} | {ours} | {peers[0]} | {peers[1]} | {gain} |", flush=True)
    means = " | ".join(f"{statistics.geometric_mean(column):.0f}" for column in zip(*counts, strict=True))
    print(f"| Geometric mean | | | {means} | | |\n")
    print("| Model | File size | Difference | Time | Fused attention | Fusions lost |\n" + "|---" * 6 + "|")
    print(*in_runtime, sep="\n")


if __name__ == "__main__":
    main()
