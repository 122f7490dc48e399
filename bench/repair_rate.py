"""How many broken models each tool turns into one that passes the full ONNX checker and loads in onnxruntime.

repair_rate.py MODEL...   It needs the peers, so run it with the Python that `./dev bench` installs them in.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import onnx
import onnx.version_converter
import onnxruntime
import onnxsim
import onnxslim
from polygraphy.backend.onnx import fold_constants

ONNXFIX = os.environ.get("ONNXFIX", str(Path(__file__).resolve().parents[1] / "build/bin/onnxfix"))
Tool = Callable[[str, str], object]
TOOLS: dict[str, Tool] = {
    "onnxfix": lambda source, out: subprocess.run([ONNXFIX, source, out]),
    "onnxfix --target onnxruntime --unsafe": lambda source, out: subprocess.run(
        [ONNXFIX, source, out, "--target=onnxruntime", "--unsafe"]
    ),
    "onnxslim": lambda source, out: onnxslim.slim(source, out),
    "onnxsim": lambda source, out: onnx.save(onnxsim.simplify(source)[0], out),
    "Polygraphy, folding constants": lambda source, out: onnx.save(fold_constants(onnx.load(source)), out),
    "onnx.version_converter, to opset 17": lambda source, out: onnx.save(
        onnx.version_converter.convert_version(onnx.load(source), 17), out
    ),
}


def attempt(tool: Tool, source: str, out: str) -> None:
    for stream in (sys.stdout, sys.stderr):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    os.chdir(Path(out).parent)  # Some tools leave files in the working folder.
    tool(source, out)
    onnx.checker.check_model(out, full_check=True)
    onnxruntime.InferenceSession(out, providers=["CPUExecutionProvider"])


def repairs(tool: Tool, source: str) -> bool:
    """In a process of its own, since some of the tools crash or hang on a broken model."""
    with tempfile.TemporaryDirectory() as scratch:
        process = multiprocessing.get_context("fork").Process(target=attempt, args=(tool, source, f"{scratch}/m.onnx"))
        process.start()
        process.join(60)
        process.kill()
        return process.exitcode == 0


def main() -> None:
    models = [os.path.abspath(path) for path in sys.argv[1:]]
    print(f"| Tool | Valid and loading, of {len(models)} |\n|---|---|")
    for name, tool in TOOLS.items():
        print(f"| {name} | {sum(repairs(tool, model) for model in models)} |", flush=True)


if __name__ == "__main__":
    main()
