"""A model on disk whose weights show whether they are its own."""

import numpy as np
import onnx
from onnx import numpy_helper
from onnx.external_data_helper import set_external_data
from program import model_from, session

WIDTH = 256


def save(path, factor, location=None, width=WIDTH):
    """A model with one defect that multiplies by `factor`."""
    model = model_from(f"""g (float[n,{width}] x) => (float[m,{width}] y)
      <int64[1] s = {{1}}, int64[1] e = {{9223372036854775807}}> {{ p = MatMul(x, w) y = Slice(p, s, e) }}""")
    model.graph.initializer.append(numpy_helper.from_array(np.eye(width, dtype=np.float32) * factor, "w"))
    path.parent.mkdir(parents=True, exist_ok=True)
    # The weight's offset differs too, so that one model with the other's data file is no model at all.
    if location and not (path.parent / location).exists():
        (path.parent / location).write_bytes(bytes(64 * factor))
    if location:
        set_external_data(model.graph.initializer[-1], location)
    onnx.save(model, path)
    return path


def factor_of(path):
    onnx.checker.check_model(path, full_check=True)
    (y,) = session(path).run(None, {"x": np.ones((2, WIDTH), np.float32)})
    assert y.min() == y.max()
    return y.max()


def listing(folder):
    return {path.relative_to(folder): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
