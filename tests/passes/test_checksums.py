"""Another file is adopted as external data only if its length and its checksum fit."""

import hashlib

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

OWN, OTHER = np.float32([2, 3]).tobytes(), np.float32([5, 7]).tobytes()


@pytest.mark.parametrize(
    ("content", "checksum_of", "adopted"),
    [(OWN, OWN, True), (OTHER, OWN, False), (OWN + OTHER, None, False), (OWN + OTHER, OWN + OTHER, True)],
    ids=["own", "other", "longer", "longer but proven"],
)
def test_file_of_the_same_name(tmp_path, content, checksum_of, adopted):
    model = model_from("g (float[2] x) => (float[2] y) { y = Mul(x, w) }")
    weight = model.graph.initializer.add(name="w", dims=[2], data_type=1, data_location=onnx.TensorProto.EXTERNAL)
    weight.external_data.add(key="location", value="export/w.bin")
    weight.external_data.add(key="length", value="8")
    if checksum_of:
        weight.external_data.add(key="checksum", value=hashlib.sha1(checksum_of).hexdigest())
    (tmp_path / "in.onnx").write_bytes(model.SerializeToString())
    (tmp_path / "w.bin").write_bytes(content)
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx").code == (0 if adopted else 1)
    if adopted:
        assert session(tmp_path / "out.onnx").run(None, {"x": np.float32([1, 1])})[0].tolist() == [2, 3]
