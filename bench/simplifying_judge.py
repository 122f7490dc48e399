"""What onnx and onnxruntime say of a simplified model, as JSON.

simplifying_judge.py nodes MODEL            its nodes, also those in subgraphs, but no Constants
simplifying_judge.py runs ORIGINAL RESULT   how the two compare in onnxruntime, with all optimizations and one thread
simplifying_judge.py attention MODEL        how many Attention nodes onnxruntime's optimizer for BERT makes of it
"""

import json
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from sizes import SIZES

# Other fusions, such as that of a Transpose into a MatMul, come and go with the nodes that they save.
FUSIONS = ("Attention", "Gelu", "LayerNormalization")


def count_nodes(graph: Any) -> int:
    inner = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return len([node for node in graph.node if node.op_type != "Constant"]) + sum(map(count_nodes, inner))


def make_feed(session: Any) -> dict[str, Any]:
    random = np.random.default_rng(0)
    feed: dict[str, Any] = {}
    for port in session.get_inputs():
        shape = [SIZES.get(dim, dim) for dim in port.shape]
        if "mask" in port.name:
            feed[port.name] = np.ones(shape, np.int64)
            feed[port.name][:, -5:] = 0
        elif "int64" in port.type:
            feed[port.name] = random.integers(2 if "type" in port.name else 1000, size=shape)
        else:
            feed[port.name] = random.random(shape, np.float32)
    return feed


def error(got: list[Any], expected: list[Any]) -> float:
    """The largest difference in any output, as a share of that output's largest value."""
    return max(float(np.abs(a - b).max() / np.abs(b).max()) for a, b in zip(got, expected, strict=True))


class Loaded:
    """A model that has run once. The profile of that run shows what onnxruntime has fused."""

    def __init__(self, path: str) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        options.log_severity_level = 3
        options.enable_profiling = True
        with tempfile.TemporaryDirectory() as scratch:
            options.profile_file_prefix = f"{scratch}/profile"
            self.session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
            self.feed = make_feed(self.session)
            self.outputs = self.session.run(None, self.feed)
            events = json.loads(Path(self.session.end_profiling()).read_text())
        ops = [event["args"]["op_name"] for event in events if event["name"].endswith("_kernel_time")]
        self.fused = Counter(kind for op in ops for kind in FUSIONS if op.endswith(kind))

    def cpu_seconds(self) -> float:
        start = time.process_time()
        self.session.run(None, self.feed)
        return time.process_time() - start


def compare_runs(original_path: str, result_path: str) -> dict[str, Any]:
    original, result = Loaded(original_path), Loaded(result_path)
    before: list[float] = []
    after: list[float] = []
    while len(before) < 5 or sum(before) < 1:
        before.append(original.cpu_seconds())
        after.append(result.cpu_seconds())
    return {
        "error": error(result.outputs, original.outputs),
        "time": min(after) / min(before),
        "lost": original.fused - result.fused,
    }


def count_fused_attention(path: str) -> Any:
    from onnxruntime.transformers.optimizer import optimize_model  # It needs packages that only the peers have.

    return optimize_model(path, "bert", opt_level=0).get_fused_operator_statistics()["Attention"]


QUESTIONS: dict[str, Callable[..., Any]] = {
    "nodes": lambda path: count_nodes(onnx.load(path).graph),
    "runs": compare_runs,
    "attention": count_fused_attention,
}


def main() -> None:
    question, *files = sys.argv[1:]
    print(json.dumps(QUESTIONS[question](*files)))


if __name__ == "__main__":
    main()
