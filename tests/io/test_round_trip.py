"""Reading and writing lose nothing, and a file that is no model is named for what it is."""

import io
import pickle
import zipfile

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper
from program import call, model_from, onnxfix, session

DEFECT = "y = Slice(x, s, e)"
GRAPH = f"""g (float[n] x) => (float[m] y, float[n] z) <int64[1] s = {{1}}, int64[1] e = {{9223372036854775807}}> {{
  {DEFECT}
  z = local.Scale<factor = 2.5>(x)
}}
<domain: "local", opset_import: ["": 13]>
Scale <factor> (a) => (b) {{ k = Constant<value_float: float = @factor>() b = Mul(a, k) }}
"""
UNKNOWN_FIELD = b"\xc2\x3e\x06future"  # Field 1000.


def rich_model():
    """One defect, among everything that a careless writer would drop."""
    model = model_from(GRAPH, ir_version=10)
    model.opset_import.add(domain="local", version=1)
    graph = model.graph
    graph.initializer.append(numpy_helper.from_array(np.arange(5000, dtype=np.float32), "raw"))
    graph.initializer.append(helper.make_tensor("packed", TensorProto.FLOAT, [5000], range(5000)))
    graph.initializer.append(helper.make_tensor("words", TensorProto.STRING, [2], [b"\xff", b""]))
    values = helper.make_tensor("sparse", TensorProto.FLOAT, [1], [7])
    graph.sparse_initializer.append(helper.make_sparse_tensor(values, numpy_helper.from_array(np.array([2])), [4]))
    graph.value_info.append(helper.make_tensor_value_info("raw", TensorProto.FLOAT, [5000]))
    graph.input[0].type.denotation = "TENSOR"
    graph.input[0].type.tensor_type.shape.dim[0].denotation = "DATA_BATCH"
    helper.set_model_props(model, {"author": "someone"})
    for message in (model, graph, *graph.node, graph.initializer[2], *graph.input, *graph.output, *model.functions):
        message.doc_string = "about " + type(message).__name__
        message.MergeFromString(UNKNOWN_FIELD)
    return model


def without_defect(model):
    """Also without empty strings, which mean the same as absent ones."""
    for node in [*model.graph.node, *model.functions[0].node]:
        for field in ("domain", "name", "overload"):
            if not getattr(node, field):
                node.ClearField(field)
    model.graph.node[0].input[2] = ""
    kept = [tensor for tensor in model.graph.initializer if tensor.name in ("s", "raw", "packed", "words")]
    model.graph.ClearField("initializer")
    model.graph.initializer.extend(kept)
    return model.SerializeToString(deterministic=True)


def test_only_the_finding_changes(tmp_path):
    onnx.save(rich_model(), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--select", "slice-int64-bound")
    assert (outcome.code, outcome.rules) == (0, ["slice-int64-bound"]), outcome.printed
    assert without_defect(onnx.load(tmp_path / "out.onnx")) == without_defect(rich_model())


def test_a_clean_model_comes_out_byte_for_byte(tmp_path):
    content = UNKNOWN_FIELD + model_from("g (float[n] x) => (float[n] y) { y = Relu(x) }").SerializeToString()
    (tmp_path / "in.onnx").write_bytes(content)
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx").verdict == "unchanged"
    assert (tmp_path / "out.onnx").read_bytes() == content


def weighted_model():
    model = model_from("""g (float[n,64] x) => (float[m,64] y) <int64[1] s = {1}, int64[1] e = {9223372036854775807}> {
      product = MatMul(x, w)
      y = Slice(product, s, e)
    }""")
    model.graph.initializer.append(numpy_helper.from_array(np.eye(64, dtype=np.float32) * 2, "w"))
    return model


@pytest.mark.parametrize("external", [False, True])
@pytest.mark.parametrize("target", ["in.onnx", "out.onnx", "elsewhere/out.onnx"])
def test_weights_arrive(tmp_path, external, target):
    onnx.save(weighted_model(), tmp_path / "in.onnx", save_as_external_data=external, location="weights.bin")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / target).verdict == "equal"
    x = np.ones((3, 64), np.float32)
    np.testing.assert_array_equal(session(tmp_path / target).run(None, {"x": x})[0], 2 * x[1:])
    assert not list(tmp_path.rglob(".*"))


def zipped(name):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr(name, "content")
    return buffer.getvalue()


@pytest.mark.parametrize(
    ("says", "content"),
    [
        ("empty", b""),
        ("Git LFS pointer to 1234 bytes", b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 1234\n"),
        ("truncated", weighted_model().SerializeToString()[:9000]),
        ("HTML page", b"\n<!DOCTYPE html>\n<html></html>"),
        ("zip archive", zipped("model.onnx")),
        ("PyTorch checkpoint", zipped("archive/data.pkl")),
        ("pickle", pickle.dumps({"weight": 1})),
        ("zeros", bytes(4096)),
        ("without an ONNX graph", b"\x08\x07"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_file_that_is_no_model(tmp_path, says, content):
    (tmp_path / "in.onnx").write_bytes(content)
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx")
    assert (outcome.code, outcome.report["status"]) == (2, "error")
    assert says in outcome.printed
    assert not (tmp_path / "out.onnx").exists()


def test_wrong_usage_is_exit_2(tmp_path):
    onnx.save(weighted_model(), tmp_path / "in.onnx")
    assert call(tmp_path / "in.onnx").returncode == 2
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--skip", "slice-int46-bound")
    assert outcome.code == 2
    assert "did you mean 'slice-int64-bound'" in outcome.printed
