"""Takes the real models to opsets 11 and 23. onnxruntime confirms the outputs, and counts the nodes that it runs."""

import argparse
import sys
import tempfile
from pathlib import Path

import onnx
import onnxruntime
from conversions import MODELS, convert, error, load, make_batch, run_singly
from opset_conversion import CACHE, ROOT


def fused_nodes(path: Path, scratch: Path) -> int:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.optimized_model_filepath = str(scratch / "fused.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "fused.data")
    onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    return len(onnx.load(scratch / "fused.onnx", load_external_data=False).graph.node)


def compare_opsets(program: str, source: Path, scratch: Path) -> bool:
    original, result = load(source), scratch / "out.onnx"
    feed = make_batch(original)
    expected, nodes_before = run_singly(original, feed), fused_nodes(source, scratch)
    errors = []
    for opset in ("11", "23"):
        cost = convert(program, source, result, "--opset", opset)
        errors.append(error(run_singly(load(result), feed), expected))
        nodes = f"{fused_nodes(result, scratch)}, from {nodes_before}"
        print(f"| {source.stem} | {opset} | {cost} | {errors[-1]:.1g} | {nodes} |", flush=True)
    return bool(max(errors) < 1e-4)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--onnxfix", default=str(ROOT / "build/bin/onnxfix"))
    options = parser.parse_args(arguments)

    print("| Model | Opset | Cost | Largest difference | Nodes in onnxruntime |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        sources = [CACHE / "models" / f"{name}.onnx" for name in options.models]
        agreed = [compare_opsets(options.onnxfix, source, Path(scratch)) for source in sources]
    return 0 if all(agreed) else 1


if __name__ == "__main__":
    sys.exit(main())
