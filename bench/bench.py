"""Measures onnxfix beside what users run today, and prints the table of docs/performance.md.

Models and peers (from PyPI) are set up in the cache folder on first use.
"""

import argparse
import os
import statistics
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from measure import Command, Cost, measure, side_by_side
from sizes import SIZES

HERE = Path(__file__).resolve().parent
ONNXFIX = HERE.parent / "build/bin/onnxfix"
CACHE = Path(os.environ["ONNXFIX_CACHE"])
PEERS = CACHE / "peers"
PEER_PACKAGES = ["torch", "torchvision", "transformers==4.51.3", "onnx", "onnxruntime"]
PEER_PACKAGES += ["onnxslim", "onnxsim", "polygraphy", "onnx-graphsurgeon"]
PEER_PACKAGES += ["onnxscript", "timm", "onnxconverter-common", "scikit-image", "sentencepiece"]
SCRATCH = CACHE / "scratch"
OUT = SCRATCH / "out.onnx"
BASELINE: Command = [sys.executable, HERE / "baseline.py"]

# The dynamic inputs of each model, for the peers that must be told their shapes. onnxsim takes no empty cache.
CACHE_SHAPES = {f"past_key_values.{layer}.{part}": "1,12,1,64" for layer in range(12) for part in ("key", "value")}
TOKENS = {"input_ids": "1,128", "attention_mask": "1,128"}
MODELS = {
    "resnet-50": {},
    "swin-t": {},
    "bert-base": TOKENS,
    "gpt2": TOKENS | {"input_ids": "1,127"} | CACHE_SHAPES,
    "mobilenet-v3": {},
}
DIMS = {"bert-base": ["batch", "sequence"], "gpt2": ["batch_size", "sequence_length", "past_sequence_length"]}


def peer(program: str) -> Path:
    if not (PEERS / ".complete").exists():
        subprocess.run([sys.executable, "-m", "venv", PEERS], check=True)
        subprocess.run([PEERS / "bin/pip", "install", "--quiet", *PEER_PACKAGES], check=True)
        (PEERS / ".complete").touch()
    return PEERS / "bin" / program


def source(name: str) -> Path:
    path = CACHE / "inputs" / (name if name == "zoo" else f"{name}.onnx")
    if not path.exists():
        if name in MODELS and not (CACHE / "models" / path.name).exists():
            subprocess.run([peer("python"), HERE / "models.py", CACHE / "models"], check=True)
        path.parent.mkdir(exist_ok=True)
        subprocess.run([sys.executable, HERE / "inputs.py", name, path, CACHE / "models"], check=True)
    return path


def pinned(name: str) -> list[str]:
    return [f"--test-dim={dim}={SIZES[dim]}" for dim in DIMS.get(name, [])]


def row(work: str, ours: Cost, beside: str, theirs: Cost | None, result: str, goal: str) -> None:
    print(f"| {work} | {ours} | {beside} | {theirs or ''} | {result} | {goal} |", flush=True)


def as_fast(ours: Cost, theirs: Cost) -> str:
    return f"{theirs.seconds / ours.seconds:.1f}× as fast"


def main_job(models: list[str], rounds: int) -> None:
    for name in models:
        files = [source(name), OUT]
        ours, script = side_by_side([[ONNXFIX, *files, *pinned(name)], [*BASELINE, *files]], SCRATCH, rounds)
        assert "the whole model ran" in ours.printed, ours.printed
        result = f"{as_fast(ours, script)}, {ours.mebibytes / script.mebibytes:.0%} of the memory"
        goal = "10×, 25%" if source(name).stat().st_size > 100e6 else "5×"
        row(f"Repair, verify, write: {name}", ours, "the script", script, result, goal)


def optimizers(models: list[str], rounds: int) -> None:
    for name in models:
        files = [source(name), OUT]
        shapes = [f"{port}:{shape}" for port, shape in MODELS[name].items()]
        slim: Command = [
            peer("onnxslim"),
            *files,
            "--model-check",
            *(["--model-check-inputs", *shapes] if shapes else []),
        ]
        sim: Command = [peer("onnxsim"), *files, "1", *(["--test-input-shape", *shapes] if shapes else [])]
        ours, *others = side_by_side([[ONNXFIX, *files, *pinned(name)], slim, sim], SCRATCH, min(rounds, 1))
        for label, cost in zip(["onnxslim --model-check", "onnxsim, one check"], others, strict=True):
            row(f"Repair, verify, write: {name}", ours, label, cost, as_fast(ours, cost), "10×")


def copying(models: list[str], rounds: int) -> None:
    for name in models:
        files = [source(name), OUT]
        ours, copy = side_by_side([[ONNXFIX, *files, "--no-verify"], ["cp", *files]], SCRATCH, rounds)
        row(f"`--no-verify`: {name}", ours, "cp", copy, f"{ours.seconds:.3f} s", f"{1.5 * copy.seconds + 0.1:.3f} s")


def running(models: list[str], rounds: int) -> None:
    for name in models:
        commands: list[Command] = [[ONNXFIX, "run", source(name), *pinned(name)], [*BASELINE, source(name)]]
        ours, runtime = side_by_side(commands, SCRATCH, rounds)
        runtime.seconds = statistics.median(map(float, runtime.printed.split()))
        row(f"`onnxfix run`: {name}", ours, "onnxruntime: session and first run", runtime, as_fast(ours, runtime), "1×")


def zoo(_: list[str], rounds: int) -> None:
    folders = [source("zoo"), SCRATCH / "zoo"]
    ours, script = side_by_side([[ONNXFIX, *folders], [*BASELINE, *folders]], SCRATCH, min(rounds, 3))
    row("A zoo of 2,000 small models", ours, "the script, one process per core", script, as_fast(ours, script), "2×")


def scaling(_: list[str], rounds: int) -> None:
    commands: list[Command] = [[ONNXFIX, source(f"chain-{nodes}"), OUT] for nodes in (1_000_000, 100_000)]
    large, small = side_by_side(commands, SCRATCH, min(rounds, 3))
    result = f"{large.seconds / small.seconds:.1f}× the time, {large.mebibytes / small.mebibytes:.1f}× the memory"
    row("1,000,000 nodes, 100,000 findings", large, "a tenth of each", small, result, "12×")


def giant(_: list[str], rounds: int) -> None:
    (ours,) = side_by_side([[ONNXFIX, source("giant"), OUT]], SCRATCH, min(rounds, 1))
    assert "the whole model ran" in ours.printed, ours.printed
    row("5 GB with external data, verified", ours, "", None, f"{ours.mebibytes:.0f} MiB", "1,024 MiB")


def giant_simplified(_: list[str], rounds: int) -> None:
    (ours,) = side_by_side([[ONNXFIX, source("giant-unfolded"), OUT, "--simplify"]], SCRATCH, min(rounds, 1))
    assert "the whole model ran" in ours.printed and "constant-expression" in ours.printed, ours.printed
    row("5 GB, simplified and verified", ours, "", None, f"{ours.mebibytes:.0f} MiB", "1,024 MiB")


GROUPS: dict[str, Callable[[list[str], int], None]] = {
    group.__name__: group for group in (main_job, optimizers, copying, running, zoo, scaling, giant, giant_simplified)
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    every_group = [*GROUPS, "opsets", "float16", "resizing", "simplify"]
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"of {', '.join(every_group)} (default: all)")
    parser.add_argument("--models", nargs="+", choices=MODELS, default=list(MODELS))
    parser.add_argument("--rounds", type=int, default=5)
    parser.add_argument("--busy", action="store_true", help="keep one core busy meanwhile")
    options = parser.parse_args()
    groups = options.groups or every_group
    spinner = subprocess.Popen([sys.executable, "-c", "while True: pass"]) if options.busy else None
    try:
        if set(groups) & set(GROUPS):
            print("| Work | onnxfix | Beside | Its cost | Result | Goal |\n|---|---|---|---|---|---|")
        for name in groups:
            if name == "opsets":
                print("\n" + measure([sys.executable, HERE / "opset_conversion.py"]).printed)
            elif name == "float16":
                print(flush=True)
                subprocess.run([sys.executable, HERE / "halving.py", peer("python")], check=True)
            elif name == "resizing":
                print(flush=True)
                subprocess.run([peer("python"), HERE / "resizing_models.py", CACHE / "resizing"], check=True)
                subprocess.run([sys.executable, HERE / "resizing.py", ONNXFIX, CACHE / "resizing"], check=True)
            elif name == "simplify":
                print(flush=True)
                subprocess.run([sys.executable, HERE / "simplifying.py", peer("python")], check=True)
            else:
                GROUPS[name](options.models, options.rounds)
    finally:
        if spinner:
            spinner.kill()


if __name__ == "__main__":
    main()
