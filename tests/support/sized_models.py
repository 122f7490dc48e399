"""Small models as an exporter would trace them at the size n. The same model traced at another size is the judge.

Each entry gives the shape of the input `x` and the nodes that compute `y`. A list or a number in the place of an
operand becomes a constant, and `w(2, 3)` a seeded weight of that shape.
"""

import itertools
import json
import re

import numpy as np
import onnx
from program import model_from

END = 2**63 - 1
FLAT_POOL = "p = AveragePool<kernel_shape = [{0}, {0}]>(x) f = Reshape(p, [1, 2])"

# The graph leaves one reading.
SETTLED = {
    "pixels become tokens": lambda n: (
        [1, 2, n, n],
        f"""f = Reshape(x, [1, 2, {n * n}]) s = Softmax(f) t = Transpose<perm = [0, 2, 1]>(s) m = MatMul(t, w(2, 3))
        b = Transpose<perm = [0, 2, 1]>(m) y = Reshape(b, [1, 3, {n}, {n}])""",
    ),
    "a minus one in front": lambda n: ([1, 2, n, n], f"f = Reshape(x, [-1, 2, {n * n}]) y = Softmax(f)"),
    "attention": lambda n: (
        [1, n, 128],
        f"""h = Reshape(x, [1, {n}, 2, 64]) q = Transpose<perm = [0, 2, 1, 3]>(h) k = Transpose<perm = [0, 2, 3, 1]>(h)
        s = MatMul(q, k) d = Div(s, 8.0) p = Softmax(d) o = MatMul(p, q) t = Transpose<perm = [0, 2, 1, 3]>(o)
        y = Reshape(t, [1, {n}, 128])""",
    ),
    "a mask at the image's size": lambda n: (
        [1, 2, n, n],
        f"""c = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, w(3, 2, 3, 3))
        y = Resize<mode = "linear">(c, , , [1, 3, {n}, {n}])""",
    ),
    "a transposed convolution": lambda n: (
        [1, 2, n, n],
        f"y = ConvTranspose<strides = [2, 2], output_shape = [{2 * n}, {2 * n + 1}]>(x, w(2, 3, 3, 3))",
    ),
    "a skip connection": lambda n: (
        [1, 2, n, n],
        f"""a = MaxPool<kernel_shape = [2, 2], strides = [2, 2]>(x) b = Conv<strides = [2, 2]>(a, w(2, 2, 1, 1))
        u = Resize(b, , , [1, 2, {n // 2}, {n // 2}]) y = Concat<axis = 1>(a, u)""",
    ),
    "a pool before a classifier": lambda n: ([1, 2, n, n], f"{FLAT_POOL.format(n)} y = Gemm(f, w(2, 3))"),
    "a maximum before a classifier": lambda n: (
        [1, 2, n, n],
        f"p = MaxPool<kernel_shape = [{n}, {n}]>(x) f = Flatten(p) y = Gemm(f, w(2, 3))",
    ),
    "an LpPool before a classifier": lambda n: (
        [1, 2, n, n],
        f"p = LpPool<kernel_shape = [{n}, {n}]>(x) f = Flatten(p) y = Gemm(f, w(2, 3))",
    ),
    "cells before a classifier": lambda n: (
        [1, 2, n, n],
        f"""p = MaxPool<kernel_shape = [{n // 2}, {n // 2}], strides = [{n // 2}, {n // 2}]>(x) f = Flatten(p)
        y = Gemm(f, w(8, 3))""",
    ),
    "a gate from a pool": lambda n: ([1, 2, n, n], f"p = AveragePool<kernel_shape = [{n}, {n}]>(x) y = Mul(x, p)"),
    "an expanded mean": lambda n: (
        [1, 2, n, n],
        f"m = GlobalAveragePool(x) e = Expand(m, [1, 2, {n}, {n}]) y = Concat<axis = 1>(x, e)",
    ),
    "a tiled row": lambda n: ([1, n, 3], f"t = Tile(w(1, 1, 3), [1, {n}, 1]) y = Concat<axis = 2>(x, t)"),
    "position ids": lambda n: ([1, n, 3], f"p = Gather(w(40, 3), {list(range(n))}) y = Add(x, p)"),
    "position ids from Range": lambda n: ([1, n, 3], f"i = Range(0, {n}, 1) p = Gather(w(40, 3), i) y = Add(x, p)"),
    "the first rows of a table": lambda n: ([1, n, 3], f"p = Slice(w(40, 3), [0], [{n}]) y = Add(x, p)"),
    "a causal mask": lambda n: (
        [1, n, 3],
        f"""m = Identity({np.triu(np.full((n, n), -99.0), 1).tolist()})
        k = Transpose<perm = [0, 2, 1]>(x) s = MatMul(x, k) a = Add(s, m) p = Softmax(a) y = MatMul(p, x)""",
    ),
    "an identity matrix": lambda n: ([1, n, n], f"y = Add(x, {np.eye(n).tolist()})"),
    "relative positions": lambda n: (
        [1, n, n],
        f"y = Add(x, {np.subtract.outer(np.arange(n), np.arange(n) * 1.0).tolist()})",
    ),
    "rotary angles": lambda n: (
        [1, n, 3],
        f'a = Einsum<equation = "i,j->ij">({[float(i) for i in range(n)]}, w(3)) c = Cos(a) y = Mul(x, c)',
    ),
    "a detector's grid": lambda n: (
        [1, n, n, 2],
        f"y = Add(x, {(np.stack(np.meshgrid(range(n), range(n)), -1) - 0.5).tolist()})",
    ),
    "an assignment to some features": lambda n: (
        [1, n, 4],
        f"""s = Slice(x, [0], [2], [2]) v = Neg(s)
        y = ScatterND(x, {[[[[0, i, 2], [0, i, 3]] for i in range(n)]]}, v)""",
    ),
    "a shift by one": lambda n: (
        [1, n, 3],
        f"a = Slice(x, [1], [{END}], [1]) b = Slice(x, [0], [{n - 1}], [1]) y = Sub(a, b)",
    ),
    "a flip that is added": lambda n: ([1, n, 3], f"r = Slice(x, [-1], [{-n - 1}], [1], [-1]) y = Add(x, r)"),
    "halves that are multiplied": lambda n: (
        [1, n, 3],
        f"a, b = Split<axis = 1>(x, [{n // 2}, {n // 2}]) y = Mul(a, b)",
    ),
    "a token that is split off again": lambda n: (
        [1, n, 3],
        f"c = Concat<axis = 1>(w(1, 1, 3), x) s = Softmax<axis = 1>(c) t, y = Split<axis = 1>(s, [1, {n}])",
    ),
    "a class token is taken": lambda n: ([1, n, 3], "s = Softmax<axis = 1>(x) y = Gather<axis = 1>(s, 0)"),
    "a pool that halves": lambda n: ([1, 2, n, n], "y = AveragePool<kernel_shape = [2, 2], strides = [2, 2]>(x)"),
}

# A constant may follow the size or not, and here it does.
DOUBTFUL = {
    "a mean over the area": lambda n: ([1, 2, n, n], f"s = ReduceSum(x, [2, 3]) y = Div(s, {n * n}.0)"),
    "a mean by a factor": lambda n: ([1, n, 3], f"s = ReduceSum(x, [1]) y = Mul(s, {1 / n})"),
    "a mean after a layer": lambda n: ([1, n, 3], f"s = ReduceSum(x, [1]) m = MatMul(s, w(3, 2)) y = Div(m, {n}.0)"),
    "a mean that divides first": lambda n: ([1, n, 3], f"d = Div(x, {n}.0) r = Relu(d) y = ReduceSum(r, [1])"),
    "a mean over a quarter": lambda n: (
        [1, 2, n],
        f"c = Conv<strides = [4]>(x, w(2, 2, 1)) s = ReduceSum(c, [2]) y = Div(s, {n // 4}.0)",
    ),
    "an unbiased variance": lambda n: ([1, n, 3], f"s = ReduceSumSquare<axes = [1]>(x) y = Div(s, {n - 1}.0)"),
    "a sum over a root": lambda n: ([1, n, 3], f"s = ReduceSum(x, [1]) y = Div(s, {n**0.5})"),
    "a mean with an epsilon": lambda n: ([1, n, 3], f"s = ReduceSum(x, [1]) y = Div(s, {n + 1e-5})"),
    "half a mean": lambda n: ([1, n, 3], f"s = ReduceSum(x, [1]) y = Div(s, {2 * n}.0)"),
    "the logarithm of a mean": lambda n: ([1, n, 3], f"s = ReduceLogSumExp<axes = [1]>(x) y = Sub(s, {np.log(n)})"),
    "the root of the length": lambda n: ([1, n, 3], f"y = Div(x, {n**0.5})"),
    "a pad up to a size": lambda n: ([1, n], f"y = Pad(x, [0, 0, 0, {32 - n}])"),
    "a pad in front": lambda n: ([1, n], f"y = Pad(x, [0, {32 - n}, 0, 0])"),
    "a pad by half": lambda n: ([1, n], f"y = Pad(x, [0, {n // 2}, 0, {n // 2}])"),
    "a center crop": lambda n: ([1, n, 3], f"y = Slice(x, [{n // 2 - 1}], [{n // 2 + 1}], [1])"),
    "the first quarter": lambda n: ([1, n, 3], f"y = Slice(x, [0], [{n // 4}], [1])"),
    "the middle position": lambda n: ([1, n, 3], f"y = Gather<axis = 1>(x, {n // 2})"),
    "the larger half": lambda n: ([1, 3, n], f"y, i = TopK(x, [{n // 2}])"),
    "half as large again": lambda n: ([1, 2, n], f"y = Resize(x, , , [1, 2, {3 * n // 2}])"),
    "a column from an index": lambda n: (
        [1, 3, n, n],
        f"f = Reshape(x, [1, 3, {n * n}]) i = ArgMax<axis = 2>(f) y = Mod(i, {n})",
    ),
    "a position from the end": lambda n: ([1, n, 3], f"i = ArgMax<axis = 1>(x) y = Sub({n - 1}, i)"),
    "positions from 0 to 1": lambda n: (
        [1, 3, n],
        f"i = Range(0.0, {n}.0, 1.0) p = Div(i, {n}.0) y = Add(x, p)",
    ),
    "a pool at the end": lambda n: ([1, 2, n, n], f"{FLAT_POOL.format(n)} y = Relu(f)"),
    "cells at the end": lambda n: ([1, 2, n], f"y = MaxPool<kernel_shape = [{n // 2}], strides = [{n // 2}]>(x)"),
    "all but the first": lambda n: ([1, n, 3], f"y = Slice(x, [1], [{n}], [1])"),
    "all but the last two": lambda n: ([1, n, 3], f"y = Slice(x, [0], [{n - 2}], [1])"),
    "the first half": lambda n: ([1, n, 3], f"y = Slice(x, [0], [{n // 2}], [1])"),
    "halves that are sliced": lambda n: (
        [1, n, 3],
        f"a = Slice(x, [0], [{n // 2}], [1]) b = Slice(x, [{n // 2}], [{END}], [1]) y = Add(a, b)",
    ),
    "a flip from the last position": lambda n: ([1, n, 3], f"y = Slice(x, [{n - 1}], [{-END}], [1], [-1])"),
    "the last position": lambda n: ([1, n, 3], f"y = Gather<axis = 1>(x, {n - 1})"),
    "halves that are swapped": lambda n: (
        [1, n, 3],
        f"a, b = Split<axis = 1>(x, [{n // 2}, {n // 2}]) y = Concat<axis = 1>(b, a)",
    ),
    "a sort": lambda n: ([1, 3, n], f"y, i = TopK(x, [{n}])"),
    "twice the size": lambda n: ([1, 2, n, n], f"y = Resize(x, , , [1, 2, {2 * n}, {2 * n}])"),
    "a fixed number of parts": lambda n: (
        [1, n, 3],
        f"r = Reshape(x, [1, 2, {n // 2}, 3]) y = ReduceMax<axes = [2]>(r)",
    ),
    "an expanded output": lambda n: ([1, n, 3], f"m = ReduceMean<axes = [1]>(x) y = Expand(m, [1, {n}, 3])"),
    "an expanded value in a layer": lambda n: (
        [1, 2, n],
        f"m = GlobalMaxPool(x) e = Expand(m, [1, 2, {n}]) y = Conv<pads = [1, 1]>(e, w(2, 2, 3))",
    ),
    "as many zeros again": lambda n: ([1, n], f"z = ConstantOfShape([1, {n}]) y = Concat<axis = 1>(x, z)"),
}

# The constant equals the old size of 8, and is meant for any size.
COINCIDENCES = {
    "a divisor": lambda n: ([1, n, 3], "s = ReduceSum(x, [1]) y = Div(s, 8.0)"),
    "a cut": lambda n: ([1, n, 3], "y = Slice(x, [0], [8], [1])"),
    "a window": lambda n: ([1, 2, n], "y = AveragePool<kernel_shape = [8]>(x)"),
    "the largest few": lambda n: ([1, 3, n], "y, i = TopK(x, [8])"),
    "a pad": lambda n: ([1, n], "y = Pad(x, [0, 0, 0, 24])"),
    "a thumbnail": lambda n: ([1, 2, n, n], "y = Resize(x, , , [1, 2, 4, 4])"),
    "one of two": lambda n: (
        [1, n, 3],
        f"""c = Slice(x, [0], [8], [1]) a = ReduceMax<axes = [1]>(c)
        s = ReduceSum(x, [1]) m = Div(s, {n}.0) y = Add(a, m)""",
    ),
}

# No rewrite is on offer, and the model must not be written as if it were right. With what the message says.
REFUSED = {
    "position embeddings": ("'weight0' is a table", lambda n: ([1, n, 3], f"y = Add(x, w(1, {n}, 3))")),
    "a flattened map": ("'weight0' is a matrix", lambda n: ([1, 2, n], f"f = Flatten(x) y = Gemm(f, w({2 * n}, 3))")),
    "a flattened map behind a minus one": (
        "'weight0' is a matrix",
        lambda n: ([1, 2, n], f"f = Reshape(x, [-1, {2 * n}]) y = Gemm(f, w({2 * n}, 3))"),
    ),
    "the weights of a mean": ("table", lambda n: ([1, 3, n], f"m = Mul(x, {[1 / n] * n}) y = ReduceSum(m, [2])")),
    "positions that count down": ("table", lambda n: ([1, 3, n], f"y = Add(x, {[n - 1.0 - i for i in range(n)]})")),
    "every other position": (
        "fixed positions",
        lambda n: ([1, n, 3], f"y = Gather<axis = 1>(x, {list(range(0, n, 2))})"),
    ),
    "a reversed sequence": (
        "fixed positions",
        lambda n: ([1, n, 3], f"y = ReverseSequence<batch_axis = 0, time_axis = 1>(x, [{n}])"),
    ),
    "a class for each position": (
        "OneHot has 8",
        lambda n: ([1, n, 3], f"i = ArgMax<axis = 1>(x) y = OneHot(i, {n}, [0.0, 1.0])"),
    ),
    "a grid of the image's size": (
        "fixed positions",
        lambda n: (
            [1, 2, n, n],
            f"m = ReduceMax<axes = [1, 2, 3]>(x) g = Mul(m, w(1, {n}, {n}, 2)) y = GridSample(x, g)",
        ),
    ),
    "a shape as the output": ("is always", lambda n: ([1, n], f"y = Identity([1, {n}])")),
    "a scale from two sizes": (
        "has the scale",
        lambda n: (
            [1, 1, n],
            f"c = Conv(x, w(1, 1, 2)) y = Resize(c, , [1.0, 1.0, {n / (n - 1) + 1e-6}])",
        ),
    ),
}


def split_operands(text):
    """At the commas that are not within brackets or parentheses."""
    operands, depth = [""], 0
    for letter in text:
        depth += (letter in "([") - (letter in ")]")
        if letter == "," and depth == 0:
            operands.append("")
        else:
            operands[-1] += letter
    return [operand.strip() for operand in operands]


def traced(entry, n, opset=17):
    shape, nodes = entry(n)
    weights = []
    counter = itertools.count()

    def name_of(text):
        if not text or text.isidentifier():
            return text
        if text.startswith("w("):
            size = [int(word) for word in re.findall(r"\d+", text)]
            name, array = f"weight{next(counter)}", np.random.default_rng(1).normal(size=size).astype("f4")
        else:
            numbers = np.array(json.loads(text))
            name, array = f"constant{len(weights)}", numbers.astype("f4" if numbers.dtype.kind == "f" else "i8")
        weights.append(onnx.numpy_helper.from_array(array, name))
        return name

    def with_names(call):
        return f"({', '.join(map(name_of, split_operands(call.group(1))))})"

    nodes = re.sub(r"\(((?:[^()]|\([^()]*\))*)\)", with_names, nodes)
    model = model_from(f"g (float{shape} x) => (y) {{ {nodes} }}", opset)
    model.graph.initializer.extend(weights)
    return onnx.shape_inference.infer_shapes(model, strict_mode=True, data_prop=True)
