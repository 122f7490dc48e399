"""Random applications of one op, and models made of them.

A recipe draws the inputs and attributes of an op in its newest form. What an older version lacks is dropped, and
what it takes as an attribute rather than as an input becomes one, so one recipe serves all versions.
"""

import random
from dataclasses import dataclass

import numpy as np
import onnx
from onnx import helper, numpy_helper

RECIPES = {}

NUMPY_TYPES = {
    f"tensor({name})": np.dtype({"float": "float32", "string": "object"}.get(name, name))
    for name in ["float", "double", "float16", "bool", "string"]
    + [f"{sign}int{bits}" for sign in ("", "u") for bits in (8, 16, 32, 64)]
}
WORDS = ["", "a", "B", "the", "Größe", "a b  c", " x,y,,z "]


def recipe(ops):
    def register(function):
        RECIPES.update(dict.fromkeys(ops.split(), function))
        return function

    return register


@dataclass
class Case:
    schema: onnx.defs.OpSchema
    inputs: list  # An array, a list of arrays for a sequence, or None.
    attributes: dict
    output_count: int

    @property
    def x(self):
        return self.inputs[0]

    def get(self, name, default=None):
        """An attribute or an input."""
        named = dict(zip((formal.name for formal in self.schema.inputs), self.inputs, strict=False)) | self.attributes
        return default if named.get(name) is None else named[name]

    def __str__(self):
        def brief(value):
            if not isinstance(value, np.ndarray):
                return str(value) if value is None else f"[{', '.join(map(brief, value))}]"
            return f"{value.dtype}{list(value.shape)}{value.ravel().tolist() if value.size <= 8 else ''}"

        attributes = {
            name: brief(numpy_helper.to_array(value)) if isinstance(value, onnx.TensorProto) else value
            for name, value in self.attributes.items()
            if not isinstance(value, onnx.GraphProto)
        }
        return f"{self.schema.name}-{self.schema.since_version}{brief(self.inputs)} {attributes}"


class Draw:
    """The random choices for one case."""

    def __init__(self, schema, seed):
        self.schema, self.op, self.version = schema, schema.name, schema.since_version
        self.random = random.Random(f"{schema.name}-{self.version}-{seed}")
        self.numpy = np.random.default_rng(self.random.getrandbits(64))
        self.type = self.type_for(0) if schema.inputs else np.dtype("float32")

    def type_for(self, index):
        allowed = {name.removeprefix("seq(").replace("))", ")") for name in self.schema.inputs[index].types}
        types = [dtype for name, dtype in NUMPY_TYPES.items() if name in allowed] or [np.dtype("float32")]
        return self.pick(types[0], self.pick(*types))

    def pick(self, *choices):
        return self.random.choice(choices)

    def maybe(self, *choices):
        return self.pick(None, self.pick(*choices))

    def flag(self):
        return self.pick(None, 0, 1, 1)

    def int(self, low, high):
        return self.random.randint(low, high)

    def ints(self, count, low, high):
        return [self.int(low, high) for _ in range(count)]

    def real(self, low=0.25, high=2.0):
        return round(self.random.uniform(low, high) * 16) / 16

    def reals(self, count, low=-2.0, high=2.0):
        return [self.real(low, high) for _ in range(count)]

    def dim(self):
        return 0 if self.random.random() < 0.05 else self.int(1, 4)

    def shape(self, lowest_rank=0, highest_rank=4):
        return [self.dim() for _ in range(self.int(lowest_rank, highest_rank))]

    def broadcastable(self, shape):
        return [self.pick(dim, dim, 1) for dim in shape[self.pick(0, self.int(0, len(shape))) :]]

    def spelled(self, axis, rank):
        """Axes may count from the end since opset 11."""
        return self.pick(axis, axis - rank) if self.version >= 11 else axis

    def axis(self, rank):
        return self.spelled(self.int(0, rank - 1), rank)

    def axes(self, rank, fewest=1):
        return [self.spelled(a, rank) for a in self.random.sample(range(rank), self.int(min(fewest, rank), rank))]

    def tensor(self, shape=None, dtype=None, low=-4, high=4):
        """Floats are multiples of 1/16, so that ties and zeros occur."""
        shape, dtype = self.shape() if shape is None else shape, np.dtype(dtype or self.type)
        if dtype.kind == "O":
            return np.asarray(self.numpy.choice(WORDS, shape)).astype(object)
        if dtype.kind == "f":
            return np.asarray(self.numpy.integers(low * 16, high * 16, shape, endpoint=True) / 16, dtype)
        low, high = (0, 1) if dtype.kind == "b" else (max(low, 0) if dtype.kind == "u" else low, high)
        return np.asarray(self.numpy.integers(np.ceil(low), high, shape, endpoint=True), dtype)

    def indices(self, shape, length, dtype="int64"):
        return self.tensor(shape, dtype, -length if self.version >= 11 else 0, max(length - 1, 0))

    def case(self, *inputs, outputs=1, **named):
        inputs, attributes = list(inputs), {}
        positions = {formal.name: index for index, formal in enumerate(self.schema.inputs)}
        for name, value in named.items():
            if value is not None and name in self.schema.attributes:
                attributes[name] = value.tolist() if isinstance(value, np.ndarray) else value
            elif value is not None and name in positions:
                inputs += [None] * (positions[name] + 1 - len(inputs))
                inputs[positions[name]] = value if isinstance(value, np.ndarray) else np.array(value, "int64")
        while inputs and inputs[-1] is None:
            inputs.pop()
        return Case(self.schema, inputs, attributes, min(outputs, self.schema.max_output))


def draw_case(schema, seed):
    return RECIPES[schema.name](Draw(schema, seed))


def make_model(cases):
    """The cases side by side, with their inputs as initializers. They share a domain and a version."""
    graph, schema = onnx.GraphProto(name="cases"), cases[0].schema

    def add(value, name):
        if isinstance(value, list):
            items = [add(item, f"{name}_{i}") for i, item in enumerate(value)]
            graph.node.append(helper.make_node("SequenceConstruct", items, [name]))
        elif value is not None:
            graph.initializer.append(numpy_helper.from_array(value, name))
        return "" if value is None else name

    for number, case in enumerate(cases):
        inputs = [add(value, f"x{number}_{i}") for i, value in enumerate(case.inputs)]
        outputs = [f"y{number}_{i}" for i in range(case.output_count)]
        node = helper.make_node(case.schema.name, inputs, outputs, f"case_{number}", domain=schema.domain)
        for name, value in case.attributes.items():
            node.attribute.append(helper.make_attribute(name, value, attr_type=int(case.schema.attributes[name].type)))
        graph.node.append(node)
        graph.output.extend(onnx.ValueInfoProto(name=name) for name in outputs)
    opsets = {"": 21, schema.domain: schema.since_version}
    return helper.make_model(graph, ir_version=10, opset_imports=[helper.make_opsetid(*o) for o in opsets.items()])
