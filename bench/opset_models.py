"""Takes real models to opsets 11 and 23, and has onnxruntime confirm the outputs and count the nodes that it runs.

The models are those that bench/models.py makes.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
from opset_conversion import CACHE, ROOT, Array

MODELS = ("bert-base", "gpt2", "resnet-50", "minilm")
OPSETS = (11, 23)
SIZES = {"batch": 2, "batch_size": 2, "past_sequence_length": 3, "past_sequence_length + sequence_length": 10}
SEQUENCE = 7


def made_up_input(declared: onnxruntime.NodeArg) -> Array:
    shape = [dim if isinstance(dim, int) else SIZES.get(dim, SEQUENCE) for dim in declared.shape]
    random = np.random.default_rng(0)
    if "float" in declared.type:
        return random.normal(size=shape).astype(np.float32)
    return random.integers(0, 1000, shape) if declared.name == "input_ids" else np.ones(shape, np.int64)


def run(path: Path, scratch: Path) -> tuple[list[Array], int]:
    """The outputs, and the number of nodes after onnxruntime's fusions."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    options.optimized_model_filepath = str(scratch / "fused.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "fused.data")
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    outputs = session.run(None, {declared.name: made_up_input(declared) for declared in session.get_inputs()})
    return outputs, len(onnx.load(scratch / "fused.onnx", load_external_data=False).graph.node)


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("models", nargs="*", default=MODELS)
    parser.add_argument("--onnxfix", default=str(ROOT / "build/bin/onnxfix"))
    options = parser.parse_args(arguments)

    print("| Model | Opset | Seconds | Largest difference | Nodes in onnxruntime |\n|---|---|---|---|---|")
    all_agree = True
    for name in options.models:
        with tempfile.TemporaryDirectory() as folder:
            source, result = CACHE / "models" / f"{name}.onnx", Path(folder, "out.onnx")
            wanted, nodes_before = run(source, Path(folder))
            for opset in OPSETS:
                start = time.perf_counter()
                subprocess.run([options.onnxfix, source, result, "--opset", str(opset), "--quiet"], check=True)
                seconds = time.perf_counter() - start
                outputs, nodes = run(result, Path(folder))
                difference = max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(outputs, wanted, strict=True))
                all_agree &= bool(difference < 1e-4)
                print(f"| {name} | {opset} | {seconds:.1f} | {difference:.1e} | {nodes}, from {nodes_before} |")
    return 0 if all_agree else 1


if __name__ == "__main__":
    sys.exit(main())
