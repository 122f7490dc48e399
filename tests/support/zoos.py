"""Small models to fill a zoo with, and the reports on many of them."""

import json
from pathlib import Path

import numpy as np
import onnx
from program import call, model_from, session

GRAPHS = {
    "clean": "g (float[4] x) => (float[4] y) { y = Relu(x) }",
    "repaired": "g (float[4] x) => (float[4] y) { y = Relu(r)\n r = Neg(x) }",
    "failed": "g (float[4] x) => (float[4] y) { y = Add(x, nowhere) }",
}
WEIGHTS = np.linspace(-1, 1, 1024, dtype=np.float32)


def put(path, content):
    """A model that ends up with that status, or else these bytes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(model_from(GRAPHS[content]).SerializeToString() if content in GRAPHS else content)
    return path


def with_data(location, offset=0):
    """A model in need of repair, which takes 1,024 floats from a data file and subtracts its input from them."""
    model = model_from("g (float[1024] x) => (float[1024] y) { y = Add(r, w)\n r = Neg(x) }")
    weight = model.graph.initializer.add(name="w", data_type=1, dims=[1024], data_location=onnx.TensorProto.EXTERNAL)
    for key, value in {"location": location, "offset": offset, "length": WEIGHTS.nbytes}.items():
        weight.external_data.add(key=key, value=str(value))
    return model.SerializeToString()


def weights_of(path):
    """Those of a model from `with_data`, as onnxruntime finds them."""
    return session(path).run(None, {"x": np.zeros(1024, np.float32)})[0]


def files_in(folder):
    paths = (path for path in Path(folder).rglob("*") if path.is_file() and path.name != ".onnxfix-state")
    return sorted(str(path.relative_to(folder)) for path in paths)


class Run:
    def __init__(self, *args, **options):
        done = call(*args, "--format", "jsonl", **options)
        self.code, self.stderr = done.returncode, done.stderr
        self.results = {result["input"]: result for result in map(json.loads, done.stdout.splitlines())}
        self.statuses = {name: result["status"] for name, result in self.results.items()}

    def rules(self, name):
        return [finding["rule"] for finding in self.results[name]["findings"]]


def timeless(result):
    return {**result, "seconds": 0}
