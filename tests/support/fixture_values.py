"""Inputs for the fixtures of testdata/, and the comparison of what onnxruntime and NumPy make of them."""

import math
import re

import numpy as np
import onnx
from google.protobuf import text_format


def read_model(path):
    text = re.sub(r"^#.*\n", "", path.read_text(), flags=re.M)
    return text_format.Parse(text, onnx.ModelProto()) if path.suffix == ".textproto" else onnx.parser.parse_model(text)


def dtype_of(port):
    element = re.search(r"tensor\((\w+)\)", port.type).group(1)
    return onnx.helper.tensor_dtype_to_np_dtype(onnx.TensorProto.DataType.Value(element.upper()))


def make_feed(session, sizes, given, integers, seed):
    """Integers lie within `integers`, and a boolean scalar takes each value in turn."""
    random = np.random.default_rng(seed)
    feed = {}
    for port in session.get_inputs():
        shape = [dim if isinstance(dim, int) else int(sizes.get(dim, 3)) for dim in port.shape]
        dtype = dtype_of(port)
        if dtype.kind == "b":
            values = random.random(shape) < 0.5 if shape else seed % 2
        elif dtype.kind in "iu":
            values = random.integers(*integers, shape)
        else:
            values = random.normal(0, 2, shape)
        feed[port.name] = np.asarray(given.get(port.name, values)).astype(dtype)
    return feed


def outputs_of(session, feed):
    """A conversion may have changed the types of the inputs."""
    return session.run(None, {port.name: feed[port.name].astype(dtype_of(port)) for port in session.get_inputs()})


def softmax(x, axes):
    powers = np.exp(x - x.max(axes, keepdims=True))
    return powers / powers.sum(axes, keepdims=True)


def from_numpy(expression, fixture, feed):
    """The expression sees the inputs and the weights of a text model, with floats as doubles."""
    weights = read_model(fixture).graph.initializer if fixture.suffix == ".onnxtxt" else []
    tensors = {weight.name: onnx.numpy_helper.to_array(weight) for weight in weights} | feed
    names = {name: array.astype(np.float64) if array.dtype.kind == "f" else array for name, array in tensors.items()}
    tools = {"np": np, "softmax": softmax, "erf": np.vectorize(math.erf), "folder": fixture.parent}
    values = eval(expression, tools | names)
    return list(values) if isinstance(values, tuple) else [values]


def assert_agree(actual, expected, rounds_to_half):
    """`actual` may have more outputs, which --add-output puts last."""
    assert len(actual) >= len(expected)
    for got, wanted in zip(actual, expected, strict=False):
        if isinstance(wanted, list):
            assert len(got) == len(wanted)
            assert_agree(got, wanted, rounds_to_half)
        elif isinstance(wanted, dict):
            assert got == wanted
        elif isinstance(got, list):
            np.testing.assert_allclose([list(row.values()) for row in got], wanted, rtol=1e-5)
        else:
            assert np.shape(got) == np.shape(wanted)
            if got.dtype.kind != "f":
                np.testing.assert_array_equal(got, wanted)
                continue
            tolerance = 5e-3 if rounds_to_half else 1e-5
            np.testing.assert_allclose(got, wanted, rtol=tolerance, atol=tolerance)
