"""`diff` on a model and its quantized or float16 form. The figures are held to NumPy on onnxruntime's values."""

import json
import re
import sys
import xml.etree.ElementTree as ET
from importlib import import_module
from unittest import mock

import jsonschema
import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import ROOT, call, model_from, onnxfix, session

# The quantizer imports a shape inference that needs sympy, and that it doesn't use here.
sys.modules["onnxruntime.quantization.shape_inference"] = mock.Mock()
quantization = import_module("onnxruntime.quantization")

RANDOM = np.random.default_rng(0)
X = RANDOM.normal(size=(2, 3, 12, 12)).astype(np.float32)


class Calibration(quantization.CalibrationDataReader):
    def __init__(self):
        self.feeds = iter([{"x": X}])

    def get_next(self):
        return next(self.feeds, None)


@pytest.fixture(autouse=True)
def beside_a_cnn(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = model_from("""g (float[n,3,12,12] x) => (float[n,10] y) {
      c1 = Conv(x, k1, b1)
      r1 = Relu(c1)
      left = Conv(r1, k2)
      right = Conv(r1, k3)
      sum = Add(left, right)
      pool = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(sum)
      flat = Flatten(pool)
      y = MatMul(flat, dense)
    }""")
    shapes = {"k1": (8, 3, 3, 3), "b1": (8,), "k2": (4, 8, 3, 3), "k3": (4, 8, 3, 3), "dense": (64, 10)}
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(RANDOM.normal(0, 0.2, shape).astype(np.float32), name))
    onnx.save(model, "float.onnx")
    np.save("x.npy", X)


def quantize(form):
    # Unsigned weights keep onnxruntime's kernels exact on every CPU.
    types = {"weight_type": quantization.QuantType.QUInt8}
    if form == "dynamic":
        return quantization.quantize_dynamic("float.onnx", "small.onnx", **types)
    types["activation_type"] = quantization.QuantType.QUInt8
    return quantization.quantize_static(
        "float.onnx", "small.onnx", Calibration(), quantization.QuantFormat[form], **types
    )


def layers(a="float.onnx", b="small.onnx"):
    report = onnxfix("diff", a, b, "--input=x=x.npy").report
    jsonschema.validate(report, json.loads((ROOT / "docs/report.schema.json").read_text()))
    return {layer["value"]: layer for layer in report["diff"]["numbers"]["layers"]}


def value_of(path, name):
    model = onnx.load(path)
    del model.graph.output[:]
    model.graph.output.add(name=name)
    return session(model).run(None, {"x": X})[0].astype(np.float64)


def dequantized(name):
    weights = {weight.name: numpy_helper.to_array(weight) for weight in onnx.load("small.onnx").graph.initializer}
    return (value_of("small.onnx", f"{name}_quantized") - weights[f"{name}_zero_point"]) * weights[f"{name}_scale"]


def assert_measured(layer, got):
    expected = value_of("float.onnx", layer["value"])
    norm = np.linalg.norm
    assert layer["relative_error"] == pytest.approx(norm(got - expected) / norm(expected), rel=0.02)
    assert 1 - layer["cosine"] == pytest.approx(1 - (got * expected).sum() / norm(got) / norm(expected), rel=0.04)


def test_qdq_counts_what_the_next_layer_reads():
    quantize("QDQ")
    found = layers()
    for name in ["x", "r1", "left", "right", "sum"]:
        assert_measured(found[name], value_of("small.onnx", f"{name}_DequantizeLinear_Output"))
    assert_measured(found["y"], value_of("small.onnx", "y"))
    assert max(layer["relative_error"] for layer in found.values()) < 0.05


def test_qoperator_is_read_with_its_scales():
    quantize("QOperator")
    found = layers()
    for name in ["left", "right", "sum"]:
        assert_measured(found[name], dequantized(name))
    assert {"r1", "pool", "y"} <= found.keys()
    assert max(layer["relative_error"] for layer in found.values()) < 0.05


def test_dynamic_quantization():
    quantize("dynamic")
    found = layers()
    assert list(found) == ["c1", "r1", "left", "right", "sum", "pool", "flat", "y"]
    for name, layer in found.items():
        assert_measured(layer, value_of("small.onnx", name))


@pytest.mark.parametrize("form", ["QDQ", "QOperator", "dynamic"])
def test_neither_names_nor_the_order_of_the_models_matter(form):
    quantize(form)
    model = onnx.load("small.onnx")
    names = {name: f"v{i}" for i, name in enumerate(name for node in model.graph.node for name in node.output)}
    del names["y"], model.graph.value_info[:]
    for node in model.graph.node:
        for values in (node.input, node.output):
            values[:] = [names.get(name, name) for name in values]
    onnx.save(model, "numbered.onnx")
    assert layers() == layers(b="numbered.onnx") == layers("small.onnx", "float.onnx")


def test_float16_is_read_through_its_casts():
    assert onnxfix("float.onnx", "small.onnx", "--precision=fp16").code == 0
    found = layers()
    assert {"c1", "r1", "left", "right", "sum", "y"} <= found.keys()
    assert all(1e-5 < layer["relative_error"] < 2e-3 for layer in found.values())


def test_the_worst_layer_comes_first_and_its_name_stays_text():
    nasty = "</title><img src=x>|\n`"
    model = onnx.load("float.onnx")
    model.graph.node[3].name = nasty
    onnx.save(model, "float.onnx")
    quantize("QDQ")
    model = onnx.load("small.onnx")
    scale = next(weight for weight in model.graph.initializer if weight.name == "k3_scale")
    scale.CopyFrom(numpy_helper.from_array(numpy_helper.to_array(scale) * 2, scale.name))
    onnx.save(model, "small.onnx")

    printed = call("diff", "float.onnx", "small.onnx", "--report=r.html", "--report=r.md").stdout.splitlines()
    heading = next(i for i, line in enumerate(printed) if "relative error" in line)
    assert "<img src=x>" in printed[heading + 1]
    with open("r.html") as html, open("r.md") as markdown:
        page, rows = html.read(), [line for line in markdown if line.startswith("|")]
    chart = ET.fromstring(re.search("<svg.*</svg>", page, re.S)[0])
    assert "<img" not in page and any("<img src=x>" in title.text for title in chart.iter("title"))
    assert all(len(line.get("points").split()) == len(layers()) for line in chart.iter("polyline"))
    assert {row.count("|") for row in rows} == {5}


def test_models_of_full_precision_have_no_layers():
    onnx.save(model_from("g (float[n,3,12,12] x) => (float[n,3,12,12] y) { y = Neg(x) }"), "other.onnx")
    assert "layers" not in onnxfix("diff", "float.onnx", "other.onnx").report["diff"]["numbers"]
