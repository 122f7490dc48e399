"""Ops of PyTorch and TensorFlow have no meaning that onnxfix could verify against, so NumPy says what they compute."""

import math

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

X = np.random.default_rng(0).normal(size=(2, 4, 3, 2)).astype(np.float32)
W, B = np.array([0.5, -2], np.float32), np.array([3, -1], np.float32)
CONSTANTS = """<float[2] w = {0.5, -2}, float[2] b = {3, -1}, float[4] c = {1, 2, 3, 4}, float[2] holes = {0, 2},
    float eps = {0.25}, float five = {5}, float tiny = {1e-7}, int64 one = {1}, int64 last = {-1}, int64 two = {2},
    int64[1] width = {2}, int32[2] picks = {3, 0}, int32[3] dims = {2, 1, 2}, bool no = {0}, string how = {"tanh"}>"""
erfc = np.vectorize(math.erfc)
D = X.astype(np.float64)


def normalized(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 0.25)


def aten(name, inputs, attributes=""):
    return f'y = ATen<operator = "{name}"{", " if attributes else ""}{attributes}>({inputs})'


CHANNELS = np.arange(1, 5).reshape(4, 1, 1)
CASES = [
    (aten("cumsum", "x", "dim = -1"), X.cumsum(-1)),
    (aten("cumsum", "x, one"), X.cumsum(1)),
    ("m = Greater(x, eps) " + aten("cumsum", "m", "dim = 1"), (X > 0.25).cumsum(1)),
    (aten("layer_norm", "x, w, b", "normalized_shape = [2], eps = 0.25, cudnn_enable = 1"), normalized(D, 3) * W + B),
    (aten("layer_norm", "x, width, w, b, eps, no"), normalized(D, 3) * W + B),
    (aten("layer_norm", "x", "normalized_shape = [3, 2], eps = 0.25"), normalized(D, (2, 3))),
    (
        aten("group_norm", "x, c, c", "num_groups = 2, eps = 0.25"),
        (normalized(D.reshape(2, 2, -1), 2).reshape(X.shape) + 1) * CHANNELS,
    ),
    (aten("tril", "x, last"), np.tril(X, -1)),
    (aten("triu", "x", "diagonal = 1"), np.triu(X, 1)),
    (aten("gelu", "x"), D * erfc(-D / math.sqrt(2)) / 2),
    (aten("gelu", "x, how"), D * (1 + np.tanh(math.sqrt(2 / math.pi) * (D + 0.044715 * D**3))) / 2),
    (aten("silu", "x"), D / (1 + np.exp(-D))),
    (aten("embedding", "c, picks, last, no, no"), np.array([4.0, 1.0])),
    (aten("index_select", "x, one, picks"), X[:, [3, 0]]),
    (aten("flip", "x", "dims = [1, -1]"), X[:, ::-1, :, ::-1]),
    (aten("pixel_shuffle", "x, two"), X.reshape(2, 1, 2, 2, 3, 2).transpose(0, 1, 4, 2, 5, 3).reshape(2, 1, 6, 4)),
    (aten("fmod", "x, w"), np.fmod(X, W)),
    ("y = org.pytorch.aten.square(x)", X * X),
    ("z = Mul(x, five) a = Abs(z) s = Sqrt(a) y = Erfc(s)", erfc(np.sqrt(np.abs(5 * D)))),
    ("y = Erfc(x)", erfc(D)),
    ("z = Mul(x, tiny) y = Expm1(z)", np.expm1(D * 1e-7)),
    ("z = Mul(x, tiny) y = Log1p(z)", np.log1p(D * 1e-7)),
    ("z = Abs(x) y = Log1p(z)", np.log1p(np.abs(D))),
    ("z = Abs(x) y = Rsqrt(z)", np.abs(D) ** -0.5),
    ("y = SquaredDifference(x, w)", (X - W) ** 2),
    ("z = Mul(x, five) y = Relu6(z)", np.clip(X * 5, 0, 6)),
    ('y = BiasAdd<data_format = "NCHW">(x, c)', X + CHANNELS),
    ("y = FloorDiv(x, w)", np.floor(X / W)),
    ("y = FloorMod(x, w)", np.mod(X, W)),
    ("z = Mul(x, five) i = Cast<to = 7>(z) y = FloorDiv(i, two)", (X * 5).astype(np.int64) // 2),
    ("y = DivNoNan(x, holes)", X * [0, 0.5]),
    ("z = Div(x, holes) y = IsFinite(z)", np.broadcast_to([False, True], X.shape)),
    ("y = LessEqual(x, w)", X <= W),
    ("y = NotEqual(w, w)", np.zeros(2, bool)),
    ("y = OnesLike(x)", np.ones_like(X)),
    ("y = Fill(dims, five)", np.full((2, 1, 2), 5.0)),
    ("y = ExpandDims(x, last)", X[..., None]),
    ("y = BatchMatMulV2<adj_y = 1>(x, x)", D @ D.swapaxes(2, 3)),
]


@pytest.mark.parametrize("opset", [9, 17])
@pytest.mark.parametrize(("nodes", "expected"), CASES, ids=[nodes for nodes, _ in CASES])
def test_computes_what_the_framework_does(tmp_path, opset, nodes, expected):
    element = {"f": "float", "i": "int64", "b": "bool"}[expected.dtype.kind]
    signature = f"(float[N,4,3,2] x) => ({element}[{','.join('?' * expected.ndim)}] y)"
    model = model_from(f"g {signature} {CONSTANTS} {{ {nodes} }}", f'{opset}, "org.pytorch.aten": 1')
    onnx.save(model, tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx")
    assert outcome.verdict == "runs", outcome.printed
    [y] = session(tmp_path / "out.onnx").run(None, {"x": X})
    # The functions that exist for their tiny results get no absolute tolerance.
    exact_near_zero = any(op in nodes for op in ("Erfc", "Expm1", "Log1p"))
    np.testing.assert_allclose(y, expected, rtol=1e-5, atol=0 if exact_near_zero else 1e-5)


@pytest.mark.parametrize("opset", [9, 17])
def test_group_norm_takes_an_empty_batch(tmp_path, opset):
    nodes = aten("group_norm", "x, c, c", "num_groups = 2, eps = 0.25")
    model = model_from(f"g (float[N,4,3,2] x) => (float[N,4,3,2] y) {CONSTANTS} {{ {nodes} }}", opset)
    onnx.save(model, tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx").code == 0
    assert session(tmp_path / "out.onnx").run(None, {"x": X[:0]})[0].shape == (0, 4, 3, 2)
