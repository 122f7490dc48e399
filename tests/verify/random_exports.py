"""Random models full of what --simplify looks for, and of near misses: shape arithmetic, chains, no-ops and layers.

They have the inputs of random_models.py. Each value's shape is followed at several sizes of the inputs, so a dim is a
tuple with one number for each of those.
"""

import math
from dataclasses import dataclass

import numpy as np
from onnx import TensorProto, helper, numpy_helper

N, W = (2, 1, 5, 3), (3, 7, 1, 11)
END = 2**63 - 1


def fixed(number):
    return (number,) * len(N)


def is_fixed(dim):
    return len(set(dim)) == 1


def product(dims):
    return tuple(math.prod(dim[i] for dim in dims) for i in range(len(N)))


@dataclass
class Value:
    name: str
    dims: list


class Export:
    def __init__(self, rng):
        self.rng = rng
        self.numbers = np.random.default_rng(rng.getrandbits(32))
        self.opset = rng.choice([13, 15, 17, 18, 20])
        self.nodes, self.weights = [], []
        self.count = 0
        self.values = [Value("x", [N, fixed(4), W])]

    def name(self):
        self.count += 1
        return f"v{self.count}"

    def node(self, op, *inputs, **attributes):
        self.nodes.append(helper.make_node(op, inputs, [self.name()], **attributes))
        return self.nodes[-1].output[0]

    def stored(self, array):
        if self.rng.random() < 0.5:
            return self.node("Constant", value=numpy_helper.from_array(array))
        self.weights.append(numpy_helper.from_array(array, self.name()))
        return self.weights[-1].name

    def ints(self, numbers):
        return self.stored(np.array(numbers, np.int64))

    def number(self, number):
        return self.stored(np.array(number, np.float32))

    def weight(self, *shape):
        """Now and then it is computed from another."""
        array = (self.numbers.uniform(0.5, 1.5, shape) * self.numbers.choice([-1, 1], shape)).astype(np.float32)
        if self.rng.random() < 0.2:
            return self.node("Transpose", self.stored(array.T))
        return self.stored(array)

    def size(self, dim):
        """A list of one size, which is read from any value that has it. None if no value does."""
        places = [(value, axis) for value in self.values for axis, one in enumerate(value.dims) if one == dim]
        if is_fixed(dim) and (not places or self.rng.random() < 0.6):
            return self.ints([dim[0]])
        if not places:
            return None
        value, axis = self.rng.choice(places)
        shape = self.node("Shape", value.name)
        if self.rng.random() < 0.3:
            return self.node("Slice", shape, self.ints([axis]), self.ints([axis + 1]))
        size = self.node("Unsqueeze", self.node("Gather", shape, self.ints(axis)), self.ints([0]))
        if self.rng.random() < 0.2:
            return self.node("Cast", self.node("Cast", size, to=TensorProto.INT32), to=TensorProto.INT64)
        return size

    def reshaped(self, x, groups):
        """Each dim of the result is the product of a group of dims."""
        dims = [product(group) for group in groups]
        open_axis = self.rng.randrange(2 * len(dims))
        entries = []
        for axis, group in enumerate(groups):
            if axis == open_axis:
                entries.append(self.ints([-1]))
            elif x.dims[axis : axis + 1] == [dims[axis]] and self.rng.random() < 0.3:
                entries.append(self.ints([0]))
            else:
                sizes = [self.size(dim) for dim in group]
                entries.append(sizes[0] if len(sizes) == 1 else self.node("Mul", *sizes))
        return Value(self.node("Reshape", x.name, self.node("Concat", *entries, axis=0)), dims)

    def branches(self, condition, x):
        graphs = {}
        for side, op in [("then_branch", "Neg"), ("else_branch", "Identity")]:
            node = helper.make_node(op, [x.name], [self.name()])
            result = helper.make_tensor_value_info(node.output[0], TensorProto.FLOAT, None)
            graphs[side] = helper.make_graph([node], side, [], [result])
        return Value(self.node("If", condition, **graphs), x.dims)


def any_axis(e, x):
    return e.rng.randrange(len(x.dims))


def spelled(e, x, axis):
    return axis - len(x.dims) * e.rng.randrange(2)


def with_dim(x, axis, dim):
    return [*x.dims[:axis], dim, *x.dims[axis + 1 :]]


def transpose(e, x):
    order = e.rng.sample(range(len(x.dims)), len(x.dims))
    return Value(e.node("Transpose", x.name, perm=order), [x.dims[axis] for axis in order])


def reshape(e, x):
    groups = [[dim] for dim in x.dims]
    axis, kind = any_axis(e, x), e.rng.random()
    if kind < 0.35 and axis > 0:
        groups[axis - 1 : axis + 1] = [x.dims[axis - 1 : axis + 1]]
    elif kind < 0.7 and is_fixed(x.dims[axis]) and x.dims[axis][0] % 2 == 0:
        groups[axis : axis + 1] = [[fixed(2)], [fixed(x.dims[axis][0] // 2)]]
    elif kind < 0.85:
        e.rng.shuffle(groups)
    return e.reshaped(x, groups)


def flatten(e, x):
    axis = any_axis(e, x)
    return Value(e.node("Flatten", x.name, axis=axis), [product(x.dims[:axis]), product(x.dims[axis:])])


def squeeze_or_unsqueeze(e, x):
    axis = any_axis(e, x)
    if x.dims[axis] == fixed(1) and len(x.dims) > 1:
        return Value(e.node("Squeeze", x.name, e.ints([spelled(e, x, axis)])), x.dims[:axis] + x.dims[axis + 1 :])
    return Value(e.node("Unsqueeze", x.name, e.ints([axis])), [*x.dims[:axis], fixed(1), *x.dims[axis:]])


def cut(e, x):
    axis = any_axis(e, x)
    bounds = e.rng.choice([(0, END, 1), (0, 4, 1), (0, END, 2), (-1, -END, -1), (-2, END, 1), (0, 1, 1), (0, 64, 1)])
    start, end, step = (e.ints([number]) for number in bounds)
    if bounds[0] == 0 and bounds[1] == END and e.rng.random() < 0.5:
        end = e.size(x.dims[axis])
    dim = tuple(len(range(length)[slice(*bounds)]) for length in x.dims[axis])
    return Value(e.node("Slice", x.name, start, end, e.ints([spelled(e, x, axis)]), step), with_dim(x, axis, dim))


def concat(e, x):
    axis = any_axis(e, x)
    fitting = [y for y in e.values if len(y.dims) == len(x.dims) and with_dim(y, axis, 0) == with_dim(x, axis, 0)]
    parts = [x, *e.rng.choices(fitting, k=e.rng.randrange(3))]
    e.rng.shuffle(parts)
    dim = tuple(map(sum, zip(*(part.dims[axis] for part in parts), strict=True)))
    return Value(e.node("Concat", *(part.name for part in parts), axis=spelled(e, x, axis)), with_dim(x, axis, dim))


def pad(e, x):
    rank = len(x.dims)
    pads = [e.rng.choice([0, 0, 1]) if axis % rank > 1 else 0 for axis in range(2 * rank)]
    dims = [tuple(size + pads[axis] + pads[axis + rank] for size in dim) for axis, dim in enumerate(x.dims)]
    filler = [e.number(e.rng.choice([0, 1]))] if e.rng.random() < 0.4 else []
    mode = e.rng.choice(["constant", "constant", "edge"])
    padded = Value(e.node("Pad", x.name, e.ints(pads), *filler, mode=mode), dims)
    return convolution(e, padded) or padded


def expand(e, x):
    dims = [e.rng.choice([dim, N, fixed(2)]) if dim == fixed(1) else dim for dim in x.dims]
    sizes = [e.size(dim) for dim in dims]
    return None if None in sizes else Value(e.node("Expand", x.name, e.node("Concat", *sizes, axis=0)), dims)


def casts(e, x):
    name = x.name
    for element in e.rng.choices([TensorProto.DOUBLE, TensorProto.FLOAT, TensorProto.BOOL], k=e.rng.randrange(3)):
        name = e.node("Cast", name, to=element)
    return Value(e.node("Cast", name, to=TensorProto.FLOAT), x.dims)


def arithmetic(e, x):
    """With a constant that may be neutral, lie along any axis, or add one."""
    axis = e.rng.choice([any_axis(e, x), min(1, len(x.dims) - 1), len(x.dims) - 1])
    along = [x.dims[axis][0] if is_fixed(x.dims[axis]) else 1] + [1] * (len(x.dims) - axis - 1)
    shape = e.rng.choice([[], along, along, [1] * (len(x.dims) + 1)])
    op = e.rng.choice(["Add", "Sub", "Mul", "Div"])
    neutral = e.stored(np.full(shape, op in ("Mul", "Div"), np.float32))
    operands = [x.name, neutral if e.rng.random() < 0.3 or not shape else e.weight(*shape)]
    if op != "Div":
        e.rng.shuffle(operands)
    return Value(e.node(op, *operands), [fixed(1)] * (len(shape) - len(x.dims)) + x.dims)


def elementwise(e, x):
    op = e.rng.choice(["Identity", "Dropout", "Relu", "Neg", "Sum"])
    if op == "Sum":
        return Value(e.node(op, x.name, e.rng.choice([y for y in e.values if y.dims == x.dims]).name), x.dims)
    return Value(e.node(op, x.name), x.dims)


def after_layer(e, x):
    for _ in range(e.rng.randrange(3)):
        if e.rng.random() < 0.4 and len(x.dims) > 1 and is_fixed(x.dims[1]):
            scale, bias, mean, root = (e.weight(x.dims[1][0]) for _ in range(4))
            variance = e.node("Mul", root, root)
            x = Value(e.node("BatchNormalization", x.name, scale, bias, mean, variance, epsilon=0.1), x.dims)
        else:
            x = arithmetic(e, x)
    return x


def convolution(e, x):
    if len(x.dims) not in (3, 4) or not is_fixed(x.dims[1]):
        return None
    channels, spatial = x.dims[1][0], len(x.dims) - 2
    group = e.rng.choice([1, 2]) if channels % 2 == 0 else 1
    op = e.rng.choice(["Conv", "Conv", "ConvTranspose"])
    weight = e.weight(*((4, channels // group) if op == "Conv" else (channels, 4 // group)), *[3] * spatial)
    bias = [e.weight(4)] if e.rng.random() < 0.5 else []
    padding = e.rng.choice([{"pads": [1] * 2 * spatial}, {"auto_pad": "SAME_UPPER"}])
    name = e.node(op, x.name, weight, *bias, group=group, **padding)
    return after_layer(e, Value(name, with_dim(x, 1, fixed(4))))


def linear(e, x):
    if len(x.dims) < 2 or not is_fixed(x.dims[-1]):
        return None
    width, dims = x.dims[-1][0], [*x.dims[:-1], fixed(4)]
    if len(dims) > 2 or e.rng.random() < 0.4:
        product_name = e.node("MatMul", x.name, e.weight(width, 4))
        return after_layer(e, Value(e.node("Add", product_name, e.weight(4)), dims))
    transposes = e.rng.randrange(2)
    bias = [e.weight(*e.rng.choice([[4], [1, 4], [1]]))] if e.rng.random() < 0.7 else []
    weight = e.weight(4, width) if transposes else e.weight(width, 4)
    return after_layer(e, Value(e.node("Gemm", x.name, weight, *bias, alpha=0.5, beta=2.0, transB=transposes), dims))


def gelu(e, x):
    gate = e.node("Add", e.node("Erf", e.node("Div", x.name, e.number(e.rng.choice([2**0.5, 1.4])))), e.number(1))
    return Value(e.node("Mul", e.node("Mul", x.name, gate), e.number(0.5)), x.dims)


def if_on_size(e, x):
    size = e.size(x.dims[any_axis(e, x)])
    return e.branches(e.node(e.rng.choice(["Equal", "Greater"]), size, e.ints([e.rng.choice([0, 1, 4])])), x)


def positions(e, x):
    length = e.node("Squeeze", e.size(x.dims[-1]))
    counted = e.node("Cast", e.node("Range", e.ints(0), length, e.ints(1)), to=TensorProto.FLOAT)
    return Value(e.node("Add", x.name, counted), x.dims)


STEPS = [transpose, reshape, reshape, flatten, squeeze_or_unsqueeze, cut, concat, pad, expand, casts, arithmetic]
STEPS += [elementwise, convolution, linear, linear, gelu, if_on_size, positions]


def random_export(rng):
    e = Export(rng)
    step = rng.choice(STEPS)
    for _ in range(rng.randint(3, 10)):
        step = step if rng.random() < 0.3 else rng.choice(STEPS)
        value = step(e, e.values[-1] if rng.random() < 0.85 else rng.choice(e.values))
        if value and len(value.dims) <= 6 and max(product(value.dims)) < 20_000:
            e.values.append(value)
    last = Value(e.node("Neg", e.values[-1].name), e.values[-1].dims)
    outputs = [value for value in e.values[1:] if rng.random() < 0.15] + [last]
    inputs = [
        helper.make_tensor_value_info("x", TensorProto.FLOAT, ["n", 4, "w"]),
        helper.make_tensor_value_info("k", TensorProto.INT64, ["n", 4, "w"]),
        helper.make_tensor_value_info("flag", TensorProto.BOOL, []),
    ]
    declared = [helper.make_tensor_value_info(y.name, TensorProto.FLOAT, [None] * len(y.dims)) for y in outputs]
    graph = helper.make_graph(e.nodes, "g", inputs, declared, e.weights)
    return helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", e.opset)])
