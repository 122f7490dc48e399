"""What onnx and onnxruntime say of a simplified model, as JSON.

simplifying_judge.py nodes MODEL            its nodes, also those in subgraphs, but no Constants
simplifying_judge.py runs ORIGINAL RESULT   how the two compare in onnxruntime, with all optimizations and one thread
"""

import json
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

import onnx
import onnxruntime
from conversions import Feed, error, make_batch

# Other fusions, such as that of a Transpose into a MatMul, come and go with the nodes that they save.
FUSIONS = ("Attention", "Gelu", "LayerNormalization")


def count_nodes(graph: Any) -> int:
    inner = [attribute.g for node in graph.node for attribute in node.attribute if attribute.HasField("g")]
    return sum(node.op_type != "Constant" for node in graph.node) + sum(map(count_nodes, inner))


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
            self.feed = self.make_feed()
            self.outputs = self.session.run(None, self.feed)
            events = json.loads(Path(self.session.end_profiling()).read_text())
        ops = [event["args"]["op_name"] for event in events if event["name"].endswith("_kernel_time")]
        self.fused = Counter(kind for op in ops for kind in FUSIONS if op.endswith(kind))

    def make_feed(self) -> Feed:
        batch = make_batch(self.session)
        first_dim = self.session.get_inputs()[0].shape[0]
        return {name: data[-(first_dim if isinstance(first_dim, int) else 1) :] for name, data in batch.items()}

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
        "attention": f"{original.fused['Attention']} to {result.fused['Attention']}",
        "lost": original.fused - result.fused,
    }


def main() -> None:
    question, *files = sys.argv[1:]
    print(json.dumps(count_nodes(onnx.load(files[0]).graph) if question == "nodes" else compare_runs(*files)))


if __name__ == "__main__":
    main()
