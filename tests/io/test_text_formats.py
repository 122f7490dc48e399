"""Models as .onnxtxt, .textproto and .json: the onnx package reads them, and every bit comes back."""

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from program import call, model_from

FORMATS = ["onnxtxt", "textproto", "json"]
pytestmark = pytest.mark.filterwarnings("ignore:The onnxtxt format is experimental")


def random_bits(dtype, count=300):
    """Any finite pattern, and the special ones."""
    numbers = np.frombuffer(np.random.default_rng(0).bytes(count * np.dtype(dtype).itemsize), dtype)
    if numbers.dtype.kind != "f":
        return numbers
    limits = np.finfo(dtype)
    special = np.array([-0.0, np.inf, -np.inf, np.nan, limits.max, limits.smallest_subnormal, 0.1], dtype)
    return np.concatenate([numbers[np.isfinite(numbers)], special])


def model_with(tensors):
    model = model_from("g (float[n] x) => (float[n] y) { y = Elu<alpha = 0.33333334>(x) }", opset=21, ir_version=10)
    model.graph.node[0].name = "/layer.0/Elu"
    model.graph.initializer.extend(tensors)
    return model


def contents(model):
    return {t.name: (t.data_type, list(t.dims), numpy_helper.to_array(t).tobytes()) for t in model.graph.initializer}


@pytest.mark.parametrize("extension", FORMATS)
@pytest.mark.parametrize("dtypes", [["f4", "f2", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], ["f4", "f8"]])
def test_every_bit_comes_back(tmp_path, extension, dtypes):
    tensors = [numpy_helper.from_array(random_bits(dtype), f"w.{dtype}") for dtype in dtypes]
    tensors += [
        numpy_helper.from_array(np.array([True, False]), "b"),
        helper.make_tensor("q", TensorProto.INT4, [3], [1, -2, 7]),
    ]
    model = model_with(tensors)
    onnx.save(model, tmp_path / "in.onnx")
    for source, target in [("in.onnx", f"text.{extension}"), (f"text.{extension}", "out.onnx")]:
        done = call(tmp_path / source, tmp_path / target)
        assert done.returncode == 0, done.stdout
        result = onnx.load(tmp_path / target)
        assert contents(result) == contents(model)
        assert result.graph.node[0].attribute[0].f == model.graph.node[0].attribute[0].f


@pytest.mark.parametrize("extension", FORMATS)
def test_a_file_from_a_windows_editor(tmp_path, extension):
    path = tmp_path / f"model.{extension.upper()}"
    onnx.save(model_with([]), path, format=extension)
    path.write_bytes(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n"))
    assert call(path, tmp_path / "out.onnx").returncode == 0
    assert onnx.load(tmp_path / "out.onnx").graph.node[0].op_type == "Elu"


def test_what_a_format_cannot_hold_is_refused(tmp_path):
    model = model_with([])
    model.graph.node[0].doc_string = "kept"
    onnx.save(model, tmp_path / "in.onnx")
    done = call(tmp_path / "in.onnx", tmp_path / "out.onnxtxt")
    assert done.returncode == 2
    assert "it would lose graph.node[0].doc_string" in done.stdout
    assert not (tmp_path / "out.onnxtxt").exists()


def test_a_whole_number_stays_a_float(tmp_path):
    onnx.save(model_from("g (float[2] x) => (float[2] y) { y = Elu<alpha = 2.0>(x) }"), tmp_path / "in.onnx")
    assert call(tmp_path / "in.onnx", tmp_path / "out.onnxtxt").returncode == 0
    assert "alpha: float = 2.0" in (tmp_path / "out.onnxtxt").read_text()


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "in.onnxtxt").write_text("g (" + "seq(" * 100_000)
    done = call(tmp_path / "in.onnxtxt", "--dry-run")
    assert done.returncode == 2
    assert "nest more than" in done.stdout
