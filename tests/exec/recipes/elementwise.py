"""Elementwise ops, reductions, casts and quantization."""

import numpy as np
from onnx import helper
from single_op import NUMPY_TYPES, recipe


@recipe(
    "Abs Acos Acosh Asin Asinh Atan Atanh BitwiseNot Ceil Celu Cos Cosh Elu Erf Exp Floor Gelu HardSigmoid HardSwish "
    "Identity LeakyRelu Log Mish Neg NonZero Not Reciprocal Relu Round Selu Shrink Sigmoid Sign Sin Sinh Size Softplus "
    "Softsign Sqrt Swish Tan Tanh ThresholdedRelu DynamicQuantizeLinear"
)
def unary(d):
    coefficients = {name: d.maybe(d.real()) for name in ("alpha", "beta", "gamma", "bias", "lambd")}
    return d.case(d.tensor(), outputs=3, approximate=d.maybe("none", "tanh"), **coefficients)


@recipe("IsInf IsNaN")
def classify(d):
    x = d.numpy.choice([np.nan, np.inf, -np.inf, 0, 1], d.shape())
    return d.case(np.asarray(x, d.type), detect_negative=d.flag(), detect_positive=d.flag())


def operands(d, count):
    shape = d.shape()
    broadcasts = d.version >= (8 if d.op in ("Max", "Mean", "Min", "Sum") else 7)
    return [d.tensor(d.broadcastable(shape) if broadcasts else shape) for _ in range(count)]


@recipe(
    "Add And BitwiseAnd BitwiseOr BitwiseXor BitShift Equal Greater GreaterOrEqual Less LessOrEqual Mul Or "
    "StringConcat Sub Xor"
)
def binary(d):
    return d.case(*operands(d, 2), direction=d.pick("LEFT", "RIGHT"))


@recipe("Div Mod")
def division(d):
    a, b = operands(d, 2)
    return d.case(a, np.where(b == 0, np.ones_like(b), b), fmod=1 if d.type.kind == "f" else d.flag())


@recipe("Pow")
def power(d):
    base, exponent = operands(d, 2)
    dtype = d.type_for(1) if d.version >= 12 else d.type
    return d.case(base, exponent.astype(d.type) if d.version < 12 else np.asarray(np.abs(exponent) // 1, dtype))


@recipe("Max Mean Min Sum")
def variadic(d):
    return d.case(*operands(d, d.int(1, 3)))


@recipe("PRelu")
def prelu(d):
    x = d.tensor()
    return d.case(x, d.tensor(d.broadcastable(x.shape) if d.version >= 7 else x.shape))


@recipe("Where")
def where(d):
    shape = d.shape()
    return d.case(*(d.tensor(d.broadcastable(shape), dtype) for dtype in (bool, *[d.type_for(1)] * 2)))


@recipe("Clip")
def clip(d):
    return d.case(d.tensor(), min=d.maybe(d.tensor([], high=1)), max=d.maybe(d.tensor([], low=-1)))


@recipe("Dropout")
def dropout(d):
    return d.case(d.tensor(), outputs=d.int(1, 2) if d.version >= 12 else 1, ratio=np.array(0.5, "f"), is_test=1)


@recipe("Cast CastLike")
def cast(d):
    target = d.pick(*(dtype for dtype in NUMPY_TYPES.values() if dtype.kind != "O" or d.type.kind in "iu"))
    x = d.tensor(dtype="int64" if d.type.kind == "O" else None, low=0 if target.kind == "u" else -100, high=100)
    x = x.astype(str).astype(object) if d.type.kind == "O" else x
    return d.case(x, target_type=d.tensor(dtype=target), to=helper.np_dtype_to_tensor_dtype(target))


@recipe("BitCast")
def bit_cast(d):
    target = d.pick(*(t for t in NUMPY_TYPES.values() if t.kind in "iu" and t.itemsize == d.type.itemsize))
    return d.case(d.tensor(), to=helper.np_dtype_to_tensor_dtype(target))


@recipe(
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
)
def reduce(d):
    x = d.tensor(low=1 if d.op == "ReduceLogSum" else -2, high=2)
    axes = d.maybe(d.axes(x.ndim, fewest=0 if len(d.schema.inputs) > 1 else 1)) if x.ndim else None
    return d.case(x, axes=axes, keepdims=d.flag(), noop_with_empty_axes=d.flag())


@recipe("ArgMax ArgMin Hardmax LogSoftmax Softmax LpNormalization")
def along_axis(d):
    x = d.tensor(d.shape(1), low=-1, high=1)
    axis = d.maybe(d.axis(x.ndim)) if x.ndim > 1 else d.axis(1)
    return d.case(x, axis=axis, keepdims=d.flag(), select_last_index=d.flag(), p=d.maybe(1, 2))


@recipe("CumProd CumSum")
def cumulative(d):
    x = d.tensor(d.shape(1))
    return d.case(x, np.array(d.axis(x.ndim), d.type_for(1)), exclusive=d.flag(), reverse=d.flag())


@recipe("TopK")
def top_k(d):
    x = d.tensor(d.shape(1))
    axis = d.axis(x.ndim)
    k = d.int(0, x.shape[axis])
    return d.case(x, outputs=2, K=[k], k=k, axis=axis, largest=d.flag())


@recipe("Unique")
def unique(d):
    x = d.tensor(d.shape(1, 3), low=0, high=1)
    return d.case(x, outputs=d.int(1, 4), axis=d.maybe(d.axis(x.ndim)), sorted=d.flag())


@recipe("DequantizeLinear QuantizeLinear")
def quantize(d):
    x = d.tensor(d.shape(1), low=-100, high=100)
    axis = d.axis(x.ndim)
    block = d.maybe(2, 3) if d.version >= 21 else None
    shape = d.pick([], [x.shape[axis]]) if d.version >= 13 else []
    if block:
        shape = list(x.shape)
        shape[axis] = -(-shape[axis] // block)
    wide = d.type_for(1) if d.op == "DequantizeLinear" else d.type if d.type.kind == "f" else "float32"
    narrow = d.type if d.op == "DequantizeLinear" else d.type_for(2)
    scale = np.asarray(2.0 ** d.tensor(shape, "int64", -2, 1), wide)
    zero = None if narrow == "int32" else d.maybe(d.tensor(shape, narrow))
    return d.case(x, scale, zero, axis=axis, block_size=block)


@recipe("RegexFullMatch")
def regex(d):
    return d.case(d.tensor(), pattern=d.pick("a.*", r"\pL+", "", "(?i)b|the"))


@recipe("StringSplit")
def string_split(d):
    return d.case(d.tensor(), outputs=2, delimiter=d.maybe(" ", ",", ",,", ""), maxsplit=d.maybe(0, 1, 2))


@recipe("StringNormalizer")
def string_normalizer(d):
    return d.case(
        d.tensor(d.pick([], [1]) + [d.int(1, 5)]),
        case_change_action=d.maybe("LOWER", "UPPER"),
        is_case_sensitive=d.flag(),
        stopwords=d.maybe(["b", "the"], ["GRÖßE"]),
        locale="C.UTF-8",
    )
