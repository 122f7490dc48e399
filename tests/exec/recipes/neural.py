"""The layers of neural networks."""

import numpy as np
from single_op import recipe


@recipe("MatMul MatMulInteger QLinearMatMul")
def matmul(d):
    batch, m, k, n = d.shape(0, 2), d.dim(), d.dim(), d.dim()
    a = d.tensor(d.pick([k], *[d.broadcastable(batch) + [m, k]] * 3))
    b = d.tensor(d.pick([k], *[d.broadcastable(batch) + [k, n]] * 3))
    return d.case(*with_quantization(d, a, b))


def with_quantization(d, a, b):
    if d.op.endswith("Integer"):
        return a, b, d.maybe(d.tensor([])), d.maybe(d.tensor([]))
    if d.op.startswith("QLinear"):
        a_scale, b_scale, y_scale = (np.array(scale, "f") for scale in (0.5, 0.25, 0.379))
        return a, a_scale, d.tensor([]), b, b_scale, d.tensor([]), y_scale, d.tensor([])
    return a, b


@recipe("Gemm")
def gemm(d):
    m, k, n, flip_a, flip_b = d.dim(), d.dim(), d.dim(), d.flag(), d.flag()
    a, b = d.tensor([k, m] if flip_a else [m, k]), d.tensor([n, k] if flip_b else [k, n])
    c = d.tensor(d.broadcastable([m, n]))
    scales = {"alpha": d.maybe(d.real()), "beta": d.maybe(d.real())}
    return d.case(a, b, d.maybe(c) if d.version >= 11 else c, transA=flip_a, transB=flip_b, broadcast=1, **scales)


@recipe("Einsum")
def einsum(d):
    equation = d.pick("ij,jk", "ij,jk->ki", "ii", "ii->i", "...ij,...jk->...ik", "i,j,ij->", "ji", "a...->...", "iB,j")
    sizes = {letter: [d.int(1, 3)] for letter in "aBijk"} | {".": d.shape(0, 2)}
    terms = equation.split("->")[0].replace("...", ".").split(",")
    return d.case(*(d.tensor([dim for c in term for dim in sizes[c]]) for term in terms), equation=equation)


@recipe("Det")
def determinant(d):
    return d.case(d.tensor(d.shape(0, 2) + [d.int(1, 3)] * 2, low=-1, high=1))


def window(d, rank, dilates=True):
    """Spatial dims, and the attributes of a window that fits them."""
    kernel, auto_pad = d.ints(rank, 1, 3), d.pick(None, d.maybe("VALID", "SAME_UPPER", "SAME_LOWER"))
    dilations = d.maybe(d.ints(rank, 1, 2)) if dilates else None
    pads = None if auto_pad else d.maybe([d.int(0, size - 1) for size in kernel * 2])
    strides = d.maybe(d.ints(rank, 1, 3))
    attributes = {"kernel_shape": kernel, "auto_pad": auto_pad, "pads": pads, "strides": strides}
    return d.ints(rank, 5, 8), attributes | {"dilations": dilations}


@recipe("Conv ConvInteger QLinearConv ConvTranspose")
def convolution(d):
    rank, groups, inner, outer = d.int(1, 3), d.int(1, 2), d.int(1, 3), d.int(1, 3)
    spatial, attributes = window(d, rank)
    filters = [groups * inner, outer] if d.op == "ConvTranspose" else [groups * outer, inner]
    x = d.tensor([d.dim(), groups * inner, *spatial], low=-1, high=2)
    w = d.tensor(filters + attributes["kernel_shape"], low=-1, high=2)
    bias = d.maybe(d.tensor([groups * outer], "int32" if d.op == "QLinearConv" else None))
    extra = d.maybe([d.int(0, stride - 1) for stride in attributes["strides"] or [1] * rank])
    return d.case(*with_quantization(d, x, w), B=bias, group=groups, output_padding=extra, **attributes)


@recipe("DeformConv")
def deformable_convolution(d):
    groups, offset_groups, kernel, pad = d.int(1, 2), d.int(1, 2), d.ints(2, 1, 2), d.int(0, 1)
    places, taps = [5 + 2 * pad - size for size in kernel], offset_groups * kernel[0] * kernel[1]
    inputs = d.tensor([2, 4, 4, 4]), d.tensor([2, 4 // groups, *kernel]), d.tensor([2, 2 * taps, *places])
    optional = d.maybe(d.tensor([2])), d.maybe(d.tensor([2, taps, *places]))
    return d.case(*inputs, *optional, group=groups, offset_group=offset_groups, pads=[pad] * 4)


@recipe("AveragePool LpPool MaxPool")
def pool(d):
    spatial, attributes = window(d, d.int(1, 3))
    options = {name: d.flag() for name in ("ceil_mode", "count_include_pad", "storage_order")}
    return d.case(d.tensor([d.dim(), 2, *spatial]), outputs=d.int(1, 2), p=d.maybe(1, 3), **attributes, **options)


@recipe("GlobalAveragePool GlobalLpPool GlobalMaxPool")
def global_pool(d):
    return d.case(d.tensor([d.dim(), *d.ints(d.int(2, 4), 1, 4)]), p=d.maybe(1, 3))


@recipe("MaxUnpool")
def max_unpool(d):
    rank = d.int(1, 3)
    x, kernel = d.tensor(d.ints(2 + rank, 1, 3)), d.ints(rank, 1, 3)
    indices = d.numpy.permutation(x.size * np.prod(kernel))[: x.size].reshape(x.shape)
    return d.case(x, indices, kernel_shape=kernel, strides=kernel)


@recipe("Col2Im")
def column_to_image(d):
    image, attributes = window(d, d.int(1, 3))
    rank, block = len(image), np.array(attributes["kernel_shape"])
    pads = np.reshape(attributes["pads"] or [0] * 2 * rank, (2, rank)).sum(0)
    places = (image + pads - (block - 1) * (attributes["dilations"] or 1) - 1) // (attributes["strides"] or 1) + 1
    return d.case(
        d.tensor([d.int(1, 2), 2 * block.prod(), places.prod()]), image_shape=image, block_shape=block, **attributes
    )


@recipe("BatchNormalization InstanceNormalization GroupNormalization")
def channel_normalization(d):
    x, training = d.tensor([d.int(1, 3), 4, *d.ints(d.int(1, 3), 2, 3)]), d.flag() if d.version >= 14 else None
    count = 2 if (d.op, d.version) == ("GroupNormalization", 18) else 4
    parameters = [d.tensor([count], low=0.25) for _ in d.schema.inputs[1:]]
    options = {"epsilon": d.maybe(0.1), "momentum": d.maybe(0.5), "training_mode": training}
    return d.case(x, *parameters, outputs=3 if training else 1, num_groups=2, is_test=1, **options)


@recipe("LayerNormalization RMSNormalization")
def layer_normalization(d):
    x = d.tensor(d.ints(d.int(1, 4), 1, 4))
    axis = d.axis(x.ndim)
    scale, bias = d.tensor(x.shape[axis:]), d.maybe(d.tensor(x.shape[axis:]))
    return d.case(x, scale, B=bias, outputs=d.int(1, 3), axis=axis, epsilon=d.maybe(0.1))


@recipe("LRN MeanVarianceNormalization")
def local_normalization(d):
    coefficients = {name: d.maybe(d.real()) for name in ("alpha", "beta", "bias")}
    return d.case(d.tensor(d.ints(4, 2, 4)), size=d.pick(1, 3, 5), axes=d.maybe([1, 2], [0, 3]), **coefficients)


@recipe("NegativeLogLikelihoodLoss SoftmaxCrossEntropyLoss")
def loss(d):
    x = d.tensor([d.int(2, 4), 3, *d.ints(d.int(0, 2), 1, 3)])
    labels, weights = d.tensor([len(x), *x.shape[2:]], d.type_for(1), 0, 2), d.maybe(d.tensor([3], low=1))
    return d.case(x, labels, weights, outputs=d.int(1, 2), ignore_index=d.maybe(1), reduction=d.maybe("none", "sum"))


@recipe("GRU LSTM RNN")
def recurrent(d):
    gates, functions = {"RNN": (1, 1), "GRU": (3, 2), "LSTM": (4, 3)}[d.op]
    direction, (steps, batch, width, hidden) = d.maybe("reverse", "bidirectional"), d.ints(4, 1, 3)
    ways = 2 if direction == "bidirectional" else 1

    def small(*shape):
        return d.tensor(shape, low=-1, high=1)

    return d.case(
        small(steps, batch, width),
        small(ways, gates * hidden, width),
        small(ways, gates * hidden, hidden),
        B=d.maybe(small(ways, 2 * gates * hidden)),
        sequence_lens=d.maybe(d.tensor([batch], "int32", 1, steps)),
        initial_h=d.maybe(small(ways, batch, hidden)),
        initial_c=d.maybe(small(ways, batch, hidden)),
        P=d.maybe(small(ways, 3 * hidden)),
        outputs=3,
        activations=d.maybe([d.pick("Relu", "Sigmoid", "Softsign", "Tanh") for _ in range(ways * functions)]),
        clip=d.maybe(0.5),
        direction=direction,
        hidden_size=hidden,
        input_forget=d.flag(),
        linear_before_reset=d.flag(),
    )


@recipe("Attention")
def attention(d):
    batch, queries, keys, size, value_size, shared = d.ints(6, 1, 3)
    heads, past, flat = shared * d.int(1, 2), d.pick(0, 2), d.flag()

    def operand(count, length, width):
        return d.tensor([batch, length, count * width] if flat else [batch, count, length, width], low=-1, high=1)

    cache = [d.tensor([batch, shared, past, width]) if past else None for width in (size, value_size)]
    return d.case(
        operand(heads, queries, size),
        operand(shared, keys, size),
        operand(shared, keys, value_size),
        d.maybe(d.tensor([*d.pick([], [batch, 1], [batch, heads]), queries, past + keys])),
        *cache,
        outputs=d.int(3, 4) if past else 1,
        q_num_heads=heads if flat else None,
        kv_num_heads=shared if flat else None,
        is_causal=d.flag(),
        scale=d.maybe(d.real()),
        softcap=d.maybe(d.real()),
        qk_matmul_output_mode=d.maybe(0, 3),
    )


@recipe("RotaryEmbedding")
def rotary_embedding(d):
    (batch, heads, length), part, flat = d.ints(3, 1, 3), d.maybe(2, 4), d.flag()
    x = d.tensor([batch, length, heads * 4] if flat else [batch, heads, length, 4])
    positions = d.maybe(d.tensor([batch, length], "int64", 0, 4))
    cos, sin = (d.tensor([*([batch, length] if positions is None else [5]), (part or 4) // 2]) for _ in range(2))
    return d.case(x, cos, sin, positions, num_heads=heads, rotary_embedding_dim=part, interleaved=d.flag())
