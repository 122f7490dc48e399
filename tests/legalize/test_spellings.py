"""Every spelling and lowering of small nodes, held to onnxruntime on ordinary and extreme inputs."""

import functools
import itertools
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from program import ONNXFIX, session

RNG = np.random.default_rng(0)


@dataclass(frozen=True)
class Fed:
    """An input of the model. A size that is written as a string is dynamic."""

    dims: tuple
    dtype: str = "f4"
    values: tuple = ()


def fed(*dims, dtype="f4", values=()):
    return Fed(dims, dtype, values)


def weights(*shape, dtype="f4"):
    return ordinary(shape, np.dtype(dtype), RNG)


def ints(*numbers):
    return np.array(numbers, "i8")


def ordinary(shape, dtype, rng):
    if dtype.kind == "f":
        return np.asarray(rng.normal(size=shape), dtype)
    if dtype.itemsize == 1 and dtype.kind != "b":
        return np.asarray(rng.integers(0, 256, shape)).astype(dtype)
    return np.asarray(rng.integers(-3 if dtype.kind == "i" else 0, 2 if dtype.kind == "b" else 4, shape), dtype)


def extremes(dtype, level):
    if dtype.kind == "b":
        return [False, True]
    if dtype.kind != "f":
        limits = np.iinfo(dtype)
        return [limits.min, limits.min + 1, limits.max - 1, limits.max, 0, 1, 2, 3]
    if level == "large":
        return [-200, -30, 0, 1e-4, 30, 200]
    limits = np.finfo(dtype)
    return [-np.inf, limits.min, -1, -0.0, 0, limits.tiny, 1, limits.max, np.inf, *([np.nan] * (level == "nan"))]


class Case:
    """`extreme` says how far the op has one right answer: for "large" numbers, infinities ("inf"), or "nan" too.

    `like` computes the right results of a node that onnxruntime can't run.
    """

    def __init__(self, op, *inputs, opset=13, outputs=1, extreme="large", tolerance=1e-5, like=None, **attributes):
        self.op, self.inputs, self.opset, self.outputs, self.attributes = op, inputs, opset, outputs, attributes
        self.extreme, self.tolerance, self.like = extreme, tolerance, like

    def model(self):
        names = ["" if x is None else f"x{i}" for i, x in enumerate(self.inputs)]
        results = [f"y{i}" for i in range(self.outputs)]
        domain, _, op = self.op.rpartition(".")
        declared, stored = [], []
        for name, x in zip(names, self.inputs, strict=True):
            if isinstance(x, Fed):
                dims = [f"n{dim}" if isinstance(dim, str) else dim for dim in x.dims]
                element = helper.np_dtype_to_tensor_dtype(np.dtype(x.dtype))
                declared.append(helper.make_tensor_value_info(name, element, dims))
            elif x is not None:
                stored.append(numpy_helper.from_array(np.asarray(x), name))
        node = helper.make_node(op, names, results, domain=domain, **self.attributes)
        graph = helper.make_graph([node], op, declared, [onnx.ValueInfoProto(name=y) for y in results], stored)
        opsets = [helper.make_opsetid("", self.opset), helper.make_opsetid("ai.onnx.ml", 1)]
        return helper.make_model(graph, ir_version=8, opset_imports=opsets)

    def feed(self, seed):
        rng, feed = np.random.default_rng(seed), {}
        for i, x in enumerate(self.inputs):
            if not isinstance(x, Fed):
                continue
            shape, dtype = [int(dim) for dim in x.dims], np.dtype(x.dtype)
            pool = x.values or (extremes(dtype, self.extreme) if seed > 1 and self.extreme else ())
            feed[f"x{i}"] = (
                np.asarray(rng.choice(np.array(pool, dtype), shape)) if pool else ordinary(shape, dtype, rng)
            )
        return feed

    def reference(self):
        return self.like or functools.partial(session(self.model(), optimizes=False).run, None)


def recurrent(op, direction="forward", full=True, batch=2, lengths=None, **options):
    gates, ways = {"RNN": 1, "GRU": 3, "LSTM": 4}[op], 2 if direction == "bidirectional" else 1
    inputs = [fed(4, batch, 3), weights(ways, gates * 5, 3), weights(ways, gates * 5, 5) / 2]
    if full:
        inputs += [weights(ways, gates * 10), lengths, fed(ways, batch, 5, values=(-1, 0.25, 0.5))]
        inputs += [weights(ways, 2, 5), weights(ways, 15)] if op == "LSTM" else []
    options = {"hidden_size": 5, "direction": direction, "tolerance": 1e-4, **options}
    return Case(op, *inputs, outputs=3 if op == "LSTM" else 2, **options)


def batch_first(op):
    """onnxruntime has no layout 1, so it runs the same node on transposed inputs."""
    plain = recurrent(op, "bidirectional", opset=14)
    inputs = [fed(2, 4, 3), *plain.inputs[1:]]
    if op == "LSTM":
        inputs[6] = inputs[6].swapaxes(0, 1)

    def like(feed):
        y, *states = plain.reference()({name: x.swapaxes(0, 1) for name, x in feed.items()})
        return [y.transpose(2, 0, 1, 3), *(state.swapaxes(0, 1) for state in states)]

    return Case(op, *inputs, opset=14, outputs=plain.outputs, tolerance=1e-4, like=like, layout=1, **plain.attributes)


def recurrent_cases():
    for op in "RNN", "GRU", "LSTM":
        yield recurrent(op, full=False, opset=7)
        yield recurrent(op, full=False, batch="2")
        yield recurrent(op, "reverse", lengths=np.array([4, 4], "i4"))
        yield recurrent(op, "bidirectional", clip=0.7, opset=9)
        yield recurrent(op, "bidirectional", lengths=np.array([2, 4], "i4"))
        yield recurrent(op, "bidirectional", lengths=fed(2, dtype="i4", values=(1, 3, 4)))
        yield batch_first(op)
    yield recurrent("GRU", linear_before_reset=1, lengths=np.array([0, 3], "i4"))
    yield recurrent("LSTM", input_forget=1)
    yield recurrent("RNN", activations=["LeakyRelu"], activation_alpha=[0.3])
    parameters = {"activation_alpha": [0.3, 0.8], "activation_beta": [0.4, 0.6]}
    yield recurrent("LSTM", activations=["HardSigmoid", "ScaledTanh", "Softsign"], **parameters)


def logic_cases():
    yield Case("Not", fed(2, 3, dtype="?"))
    for op in "And", "Or", "Xor":
        yield Case(op, fed(4, 1, 3, dtype="?"), fed(5, 1, dtype="?"))
    for op, dtype in itertools.product(["Equal", "Less", "Greater"], ["f4", "f8", "f2", "i4", "i8"]):
        yield Case(op, fed(30, 1, dtype=dtype), fed(30, dtype=dtype), extreme="nan")
    yield Case("Equal", fed(40), np.float32(1), extreme="nan")
    yield Case("Equal", fed(9, dtype="?"), fed(9, dtype="?"))
    yield Case("Less", fed(40), np.float32(np.inf), extreme="nan", opset=9)
    yield Case("IsNaN", fed(40), extreme="nan")
    for dtype in "f4", "i8", "i4":
        yield Case("Where", fed(4, 1, 3, dtype="?"), fed(5, 1, dtype=dtype), fed(3, dtype=dtype), extreme="nan")
    yield Case("Where", fed(4, 3, dtype="?"), np.float32(-3e38), weights(3))
    yield Case("Where", weights(4, 3, dtype="?"), np.float32(-np.inf), fed(2, 4, 3), extreme="nan")
    for axis in 0, 1, -1:
        indices = fed("2", 6, dtype="i8", values=(-5, -4, -1, 0, 2, 3, 4))
        yield Case("OneHot", indices, np.int64(4), np.array([-np.inf, 3], "f4"), axis=axis)
    yield Case("OneHot", fed(6, values=(0, 1, 2)), fed(1, values=(3,)), fed(2), opset=9)
    yield Case("Trilu", fed(2, 3, 4), np.int64(1), opset=14, extreme="nan")
    yield Case("GatherND", fed(3, 4, 2), fed(5, 2, dtype="i8", values=(-3, 0, 2)), extreme="nan")


def arithmetic_cases():
    for shapes in [(3,), (3,)], [(2, 1, 3), (4, 1)], [(), ()], [(2, 3), ()], [("2", "3", 4), (4,)]:
        yield Case("Sub", *(fed(*shape) for shape in shapes), extreme="nan")
    yield Case("Div", weights(3, 1), fed(2, 1, 4), extreme="nan")
    yield Case("PRelu", fed(2, 3, 4), weights(3, 1))
    yield Case("Max", fed(3), fed(2, 1), fed(1), extreme="inf")
    yield Case("Add", fed(9, dtype="i4"), fed(9, dtype="i4"))
    for op in "Neg", "Abs", "Reciprocal", "Ceil", "Floor", "Identity":
        yield Case(op, fed(40), extreme="nan")
    yield Case("Min", fed(20, 1), fed(20), extreme="nan")
    for exponent in 1, 2, 3, -1:
        yield Case("Pow", fed(40), np.float32(exponent), extreme="nan")
    yield Case("Cast", fed(40, values=(-2.7, -1, -0.5, 0, 0.5, 1.5, 1e9)), to=onnx.TensorProto.INT32)
    yield Case("Cast", fed(40), to=onnx.TensorProto.BOOL, extreme="nan")
    for op in "ReduceMax", "ReduceMin", "ReduceMean", "ReduceProd":
        yield Case(op, fed(2, 3, 4), axes=[0, -1], keepdims=0)
        yield Case(op, fed(2, 3, 4), ints(1), opset=18)
        yield Case(op, fed(2, 3), opset=9)
    yield Case("ReduceSum", fed(2, 3, 4), ints(0, 1), keepdims=0)
    yield Case("ArgMin", fed(2, 5, 4), axis=1, keepdims=0, select_last_index=1, extreme="inf")
    yield Case("ArgMax", fed(2, 5, 4), extreme="inf")
    yield Case("Transpose", fed(3, 4, dtype="u1"))
    for source, target in ("u1", "f4"), ("?", "i8"), ("i2", "u1"), ("f2", "f8"), ("i1", "?"):
        yield Case("Cast", fed(20, dtype=source), to=helper.np_dtype_to_tensor_dtype(np.dtype(target)))
    for left, right in [
        ((4,), (4, 3)),
        ((2, 3, 4), (4,)),
        ((4,), (4,)),
        ((4,), (2, 4, 3)),
        ((3, 4), (4, 5)),
        (("2", 3, 4), (4, 5)),
        ((2, 1, 3, 4), (3, 4, 2)),
        ((3, 4), (2, 4, 5)),
    ]:
        yield Case("MatMul", fed(*left), fed(*right))
        yield Case("MatMul", fed(*left), weights(*right), opset=9)
    for op, opset in itertools.product(["Softmax", "LogSoftmax"], [7, 11, 13]):
        for batch in 2, "2":
            yield Case(op, fed(batch, 3, 4), opset=opset, axis=1 if opset < 11 else -2)
    for op, opset in itertools.product(["ReduceL1", "ReduceL2", "ReduceSumSquare"], [7, 13]):
        yield Case(op, fed(2, 3, 4), opset=opset, axes=[0, -1 if opset > 7 else 2], keepdims=0)
        yield Case(op, fed(2, 3, dtype="i4"), opset=opset, extreme=None)
    yield Case("ReduceLogSum", fed(2, 3, values=(0, 1e-9, 2, 1e9)), axes=[1])
    yield Case("ReduceMax", fed(2, 3), ints(-1), opset=18)
    yield Case("Concat", fed(2, 3), fed(2, 1), axis=-1)
    variances = fed(3, values=(0, 1e-6, 2, 1e6))
    yield Case("BatchNormalization", fed("2", 3, 4, 2), fed(3), fed(3), fed(3), variances, epsilon=1e-3)
    yield Case("BatchNormalization", fed(2, 3), *[weights(3)] * 3, weights(3) ** 2, opset=7)


def movement_cases():
    move = functools.partial(Case, extreme="nan")
    yield move("Slice", fed(5, 6), ints(-1, 1), ints(-(2**63), 2**63 - 1), ints(0, -1), ints(-2, 3))
    yield move("Slice", fed("2", 6), ints(-4), ints(-1), ints(1))
    yield move("Slice", fed(5, 6), starts=[1, -3], ends=[99, -1], opset=9)
    yield move("Concat", weights(2, 1, 3), fed(2, 0, 3), fed(2, 4, 3), axis=1)
    yield move("Transpose", fed(2, 3, 1, 4, 5), perm=[3, 0, 4, 2, 1])
    yield move("Transpose", fed(2, 3, 4))
    yield move("Resize", fed(1, 2, 3, 4), None, np.array([1, 1, 2, 1.5], "f4"))
    yield move("Upsample", fed(1, 2, 3, 4), np.array([1, 1, 2, 3], "f4"), opset=9)
    yield move("SpaceToDepth", fed("2", 3, 4, 6), blocksize=2)
    for mode in "DCR", "CRD":
        yield move("DepthToSpace", fed("2", 12, 2, 3), blocksize=2, mode=mode)
    yield move("Tile", fed(2, 3), ints(2, 3))
    for mode in "reflect", "edge", "constant":
        yield move("Pad", fed(3, 4), ints(1, 2, 2, 0), mode=mode)
    yield move("Pad", fed(3, 4), ints(-1, 2, 2, -1), fed())
    yield move("Pad", fed(3, 4), pads=[0, 1, 2, 0], value=1.5, opset=9)
    yield move("Expand", fed(3, 1), ints(2, 1, 4))
    yield move("Expand", fed(3, 1, dtype="?"), ints(3, 2))
    yield move("Flatten", fed("2", 3, 4))
    yield move("Reshape", fed(2, 3, 4), ints(0, -1, 2))
    yield move("Reshape", fed(1, 1), ints())
    yield move("Unsqueeze", fed(dtype="i8"), ints(0, 1))
    yield move("Squeeze", fed(1, 1))
    yield move("Unsqueeze", fed(2, 3), axes=[-1, 0], opset=11)
    yield move("Gather", fed("2", 4, 3), np.int64(-1), axis=1)
    yield move("Gather", fed(2, 4), ints(0, 1, -1, 2).reshape(2, 2), axis=-1)
    yield move("Gather", fed(4, 3), fed(2, 2, dtype="i4", values=(-4, -1, 0, 3)))


def window_cases():
    windows = [
        {"pads": [1, 0, 2, 1], "strides": [2, 1]},
        {"auto_pad": "SAME_LOWER", "strides": [2, 2]},
        {"auto_pad": "SAME_UPPER"},
        {"auto_pad": "VALID", "strides": [1, 3]},
    ]
    for window in [*windows, {"dilations": [2, 3], "pads": [1, 1, 0, 1]}]:
        yield Case("Conv", fed("2", 4, 7, 6), weights(6, 2, 3, 2), weights(6), group=2, **window)
        yield Case("Conv", fed(1, 2, 7, 6), fed(3, 2, 3, 2), **window)
        yield Case("ConvTranspose", fed("2", 4, 3, 4), fed(4, 3, 3, 3), fed(6), group=2, **window)
        yield Case("ConvTranspose", fed("2", 4, 3, 4), weights(4, 3, 3, 3), fed(6), group=2, **window)
        yield Case("MaxPool", fed("2", 2, 7, 6), kernel_shape=[3, 2], **window)
    for window in [*windows, {"ceil_mode": 1, "strides": [2, 3], "pads": [1, 0, 0, 1]}]:
        yield Case("LpPool", fed(1, 2, 7, 6), kernel_shape=[3, 2], opset=18, **window)
        for counts in 0, 1:
            yield Case(
                "AveragePool", fed(1, 2, 7, 6), kernel_shape=[3, 2], count_include_pad=counts, opset=19, **window
            )
    yield Case("MaxPool", fed(1, 2, 7, 6), kernel_shape=[2, 3], strides=[2, 2], ceil_mode=1)
    yield Case("MaxPool", fed(1, 2, "7", "6"), kernel_shape=[2, 3], strides=[2, 2], pads=[1, 1, 1, 1])
    some_nans = fed(1, 2, 7, 6, values=(np.nan, -np.inf, *range(-9, 9)))
    yield Case("MaxPool", some_nans, kernel_shape=[3, 3], dilations=[2, 1], pads=[1, 1, 1, 1], extreme="nan")
    yield Case("MaxPool", fed(1, 2, 7, dtype="i1"), kernel_shape=[3], pads=[2, 1])
    yield Case("MaxPool", fed(1, 2, 7), kernel_shape=[3], strides=[2], pads=[1, 1], opset=8)
    yield Case("AveragePool", fed(1, 2, 7), kernel_shape=[3], strides=[2], pads=[1, 1], opset=7)
    yield Case("Conv", fed(2, 2, 7), weights(3, 2, 3), weights(3), strides=[2], pads=[2, 0], opset=9)
    yield Case("Conv", fed(1, 2, 3, 4, 5), weights(3, 2, 2, 2, 3), pads=[1, 0, 1, 0, 1, 1])
    yield Case("ConvTranspose", fed(1, 2, 4), weights(2, 3, 3), strides=[3], output_padding=[2], pads=[3, 1])
    yield Case("ConvTranspose", fed(1, 2, 3, 3), weights(2, 1, 3, 3), strides=[2, 2], output_shape=[6, 5])


def quantized_cases():
    scale, zero = np.float32(0.02), np.uint8(131)
    image, filters = fed(1, 2, 5, 5, dtype="u1"), weights(3, 2, 3, 3, dtype="u1")
    yield Case("ConvInteger", image, filters, zero, np.uint8(7), pads=[1, 1, 1, 1], tolerance=0)
    yield Case(
        "MatMulInteger", fed(2, 3, 4, dtype="u1"), fed(4, 5, dtype="u1"), zero, weights(5, dtype="u1"), tolerance=0
    )
    yield Case("MatMulInteger", fed(2, 2000, dtype="u1"), weights(2000, 3, dtype="u1"), tolerance=0)
    scales, zeros = np.array([0.011, 0.023, 0.007], "f4"), np.full(3, 120, "u1")
    bias = np.array([-900, 0, 4000], "i4")
    yield Case("QLinearConv", image, scale, zero, filters, scales, zeros, np.float32(0.13), zero, bias, tolerance=0)
    matrix = weights(4, 3, dtype="u1")
    yield Case("QLinearMatMul", fed(5, 4, dtype="u1"), scale, zero, matrix, scales, zeros, np.float32(0.07), zero)
    yield Case("QuantizeLinear", fed(40), scale, zero, extreme="inf")
    yield Case("DequantizeLinear", fed(2, 3, dtype="u1"), scales, zeros)


def ml_cases():
    def linear(count):
        return {"coefficients": weights(count * 4).tolist(), "intercepts": weights(count).tolist()}

    for transform, count in itertools.product(["NONE", "SOFTMAX", "LOGISTIC"], [1, 3]):
        options = {"post_transform": transform, **linear(count)}
        labels = [7, 3, 5][: max(count, 2)]
        yield Case("ai.onnx.ml.LinearClassifier", fed("6", 4), outputs=2, classlabels_ints=labels, **options)
        yield Case("ai.onnx.ml.LinearRegressor", fed("6", 4), targets=count, opset=7, **options)
    strings = {"classlabels_strings": ["a", "b"], **linear(2)}
    yield Case("ai.onnx.ml.LinearClassifier", fed(4, dtype="i8"), outputs=2, extreme=None, **strings)
    yield Case("ai.onnx.ml.Scaler", fed("2", 3), offset=[1.0, 2, 3], scale=[0.5, 0, -2], extreme="nan")
    yield Case("ai.onnx.ml.Scaler", fed(2, 3, dtype="i8"), offset=[1.0], scale=[0.5])
    for norm in "MAX", "L1", "L2":
        yield Case("ai.onnx.ml.Normalizer", fed("9", 2, values=(0, 0, -3, 1e-9, 1e9)), norm=norm)


FAMILIES = recurrent_cases, logic_cases, arithmetic_cases, movement_cases, window_cases, quantized_cases, ml_cases
CASES = [case for family in FAMILIES for case in family()]


@functools.cache
def spellings_of(case):
    """For each spelling of the op, what it is called, and the model that it makes or else None."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        onnx.save(case.model(), folder / "node.onnx")
        command = [Path(ONNXFIX).with_name("draw_spellings"), folder / "node.onnx", folder]
        lines = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
        files = [folder / f"{i}.onnx" for i in range(len(lines))]
        return [(line, onnx.load(file) if file.exists() else None) for line, file in zip(lines, files, strict=True)]


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.op)
def test_spellings_agree_with_onnxruntime(case):
    drawn = [(line, model) for line, model in spellings_of(case) if model]
    assert any("default attributes" not in line for line, _ in drawn), spellings_of(case)
    reference = case.reference()
    for line, model in drawn:
        if case.like and case.op in {node.op_type for node in model.graph.node}:
            continue
        respelled = session(model, optimizes=False)
        for feed in map(case.feed, range(5)):
            for actual, expected in zip(respelled.run(None, feed), reference(feed), strict=True):
                if expected.dtype.kind != "f":
                    np.testing.assert_array_equal(actual, expected, line, strict=True)
                    continue
                # An op that may meet infinities only moves or chooses numbers, or rounds once.
                largest = np.abs(expected[np.isfinite(expected)]).max(initial=0) if case.extreme == "large" else 0
                limits = {"rtol": case.tolerance, "atol": case.tolerance * largest}
                np.testing.assert_allclose(actual, expected, **limits, err_msg=line, strict=True)


def test_every_spelling_is_drawn():
    tried, drawn = set(), set()
    for case in CASES:
        for line, model in spellings_of(case):
            name = line.partition(": ")[0]
            tried.add(name)
            drawn.update([name] if model else [])
    # These two need more than one node, and tests/runtime has them.
    assert {name for name in tried - drawn if "constant" not in name} == set()
