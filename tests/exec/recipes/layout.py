"""Ops that move, pick and make elements."""

import numpy as np
from onnx import numpy_helper
from single_op import recipe


@recipe("Constant ConstantOfShape")
def constant(d):
    value = d.tensor(None if d.op == "Constant" else [1], d.pick("f", "e", "d", *("i8", "?") * (d.version >= 9)))
    return d.case(input=d.shape(), value=numpy_helper.from_array(value))


@recipe("EyeLike")
def eye_like(d):
    return d.case(d.tensor(d.shape(2, 2)), k=d.maybe(d.int(-4, 4)), dtype=d.maybe(1, 7, 11))


@recipe("Range")
def arange(d):
    step = d.tensor([], low=0.25, high=3) * d.pick(1, -1)
    return d.case(d.tensor([]), d.tensor([]), np.asarray(step, d.type))


@recipe("Shape")
def shape(d):
    return d.case(d.tensor(), start=d.maybe(d.int(-5, 5)), end=d.maybe(d.int(-5, 5)))


@recipe("Reshape")
def reshape(d):
    x, allow_zero = d.tensor(), d.flag()
    shape = d.random.sample([*x.shape, 1], x.ndim + 1)
    if not allow_zero:
        shape = [0 if x.shape[i : i + 1] == (dim,) and d.flag() else dim for i, dim in enumerate(shape)]
    if x.size and d.flag():
        shape[d.int(0, x.ndim)] = -1
    return d.case(x, shape=shape, allowzero=allow_zero)


@recipe("Flatten")
def flatten(d):
    x = d.tensor()
    return d.case(x, axis=d.int(-x.ndim if d.version >= 11 else 0, x.ndim))


@recipe("Squeeze")
def squeeze(d):
    x = d.tensor([d.pick(1, d.dim()) for _ in range(d.int(0, 4))])
    return d.case(x, axes=d.maybe([axis for axis in d.axes(x.ndim) if x.shape[axis] == 1] or None))


@recipe("Unsqueeze")
def unsqueeze(d):
    rank = d.int(1, 4)
    axes = d.axes(rank)
    return d.case(d.tensor(d.shape(rank - len(axes), rank - len(axes))), axes=axes)


@recipe("Transpose")
def transpose(d):
    x = d.tensor()
    return d.case(x, perm=d.maybe(d.random.sample(range(x.ndim), x.ndim) or None))


@recipe("Expand")
def expand(d):
    shape = d.shape()
    return d.case(d.tensor(d.broadcastable(shape)), shape=d.broadcastable(shape))


@recipe("Tile")
def tile(d):
    x = d.tensor()
    return d.case(x, repeats=d.ints(x.ndim, 0, 3))


def with_dim(shape, axis, dim):
    shape = list(shape)
    shape[axis] = dim
    return shape


@recipe("Concat")
def concat(d):
    shape = d.shape(1)
    axis = d.axis(len(shape))
    return d.case(*(d.tensor(with_dim(shape, axis, d.dim())) for _ in range(d.int(1, 3))), axis=axis)


@recipe("Split SplitToSequence")
def split(d):
    shape, count, equal = d.shape(1), d.int(1, 3), d.flag()
    axis = d.axis(len(shape))
    sizes = [d.int(1, 3)] * count if equal else d.ints(count, 0, 3)
    x = d.tensor(with_dim(shape, axis, sum(sizes) + (d.int(0, 1) if equal and d.version >= 18 else 0)))
    if d.op == "SplitToSequence":
        return d.case(x, axis=axis, split=d.maybe(2, sizes), keepdims=d.flag())
    return d.case(x, outputs=count, axis=axis, split=None if equal else sizes, num_outputs=count if equal else None)


@recipe("Slice")
def slice_(d):
    x = d.tensor(d.shape(1))
    axes = d.maybe(d.axes(x.ndim))
    count = len(axes) if axes else x.ndim
    starts, ends = ([d.pick(d.int(-5, 5), d.int(-5, 5), 1000, -(2**63)) for _ in range(count)] for _ in range(2))
    return d.case(x, starts=starts, ends=ends, axes=axes, steps=d.maybe([d.pick(-2, -1, 1, 3) for _ in range(count)]))


@recipe("Pad")
def pad(d):
    x, mode = d.tensor(d.shape(1)), d.maybe("constant", "reflect", "edge", *["wrap"] * (d.version >= 19))
    axes = d.maybe(d.axes(x.ndim)) if d.version >= 18 else None
    dims = [x.shape[axis] for axis in axes] if axes else x.shape
    crops = mode in (None, "constant")
    pads = [d.int(-(dim // 2) * crops, max(dim - 1, 0) if mode == "reflect" or not dim else 5) for dim in [*dims] * 2]
    value = d.maybe(d.tensor([]))
    return d.case(x, pads=pads, paddings=pads, axes=axes, mode=mode, value=value, constant_value=value)


@recipe("CenterCropPad")
def center_crop_pad(d):
    x = d.tensor(d.shape(1))
    axes = d.maybe(d.axes(x.ndim))
    return d.case(x, shape=d.ints(len(axes) if axes else x.ndim, 1, 6), axes=axes)


@recipe("DepthToSpace SpaceToDepth")
def blocks(d):
    size = d.int(1, 3)
    factors = [1, size * size, 1, 1] if d.op == "DepthToSpace" else [1, 1, size, size]
    return d.case(d.tensor([d.dim() * factor for factor in factors]), blocksize=size, mode=d.maybe("DCR", "CRD"))


@recipe("Trilu")
def trilu(d):
    return d.case(d.tensor(d.shape(2)), k=d.maybe(d.int(-5, 5)), upper=d.flag())


@recipe("ReverseSequence")
def reverse_sequence(d):
    x, time = d.tensor(d.shape(2)), d.int(0, 1)
    return d.case(x, sequence_lens=d.ints(x.shape[1 - time], 0, x.shape[time]), time_axis=time, batch_axis=1 - time)


@recipe("Compress")
def compress(d):
    x = d.tensor(d.shape(1))
    axis = d.maybe(d.axis(x.ndim))
    return d.case(x, d.tensor([d.int(0, x.size if axis is None else x.shape[axis])], bool), axis=axis)


@recipe("OneHot")
def one_hot(d):
    depth = d.int(1, 4)
    indices = d.tensor(d.shape(1, 3), d.pick("i8", "f"), -5 if d.version >= 11 else 0, 5) // 1
    return d.case(indices, np.array(depth, indices.dtype), d.tensor([2], d.type_for(2)), axis=d.axis(indices.ndim + 1))


@recipe("Gather")
def gather(d):
    x = d.tensor(d.shape(1))
    axis = d.axis(x.ndim)
    return d.case(x, d.indices(d.shape(0, 2), x.shape[axis], d.type_for(1)), axis=axis)


def reduction(d):
    return d.maybe("add", "mul", *["min", "max"] * (d.version >= 18)) if d.type.kind in "fiu" else None


@recipe("GatherElements Scatter ScatterElements")
def elements(d):
    x = d.tensor(d.shape(1, 3))
    axis = d.axis(x.ndim)
    shape = [d.int(min(1, dim), dim) for dim in x.shape]
    # No two updates may meet in one element.
    order = np.argsort(d.numpy.random(with_dim(shape, axis, x.shape[axis])), axis)
    indices = order.take(range(shape[axis]), axis) - (x.shape[axis] if d.version >= 11 and d.flag() else 0)
    return d.case(x, indices.astype(d.type_for(1)), updates=d.tensor(shape), axis=axis, reduction=reduction(d))


@recipe("GatherND")
def gather_nd(d):
    x = d.tensor(d.shape(1))
    batch = d.int(0, x.ndim - 1) if d.version >= 12 else 0
    shape = [*x.shape[:batch], *d.shape(0, 2)]
    columns = [d.indices(shape, dim) for dim in x.shape[batch : d.int(batch + 1, x.ndim)]]
    return d.case(x, np.stack(columns, -1), batch_dims=batch)


@recipe("ScatterND")
def scatter_nd(d):
    x = d.tensor(d.shape(1))
    depth = d.int(1, x.ndim)
    places = list(np.ndindex(x.shape[:depth]))
    indices = np.array(d.random.sample(places, d.int(0, len(places))), "int64").reshape(-1, depth)
    return d.case(x, indices, d.tensor([len(indices), *x.shape[depth:]]), reduction=reduction(d))


@recipe("TensorScatter")
def tensor_scatter(d):
    cache, mode = d.tensor(d.ints(d.int(2, 4), 1, 4)), d.maybe("linear", "circular")
    axis = d.int(1, cache.ndim - 1)
    length = d.int(1, cache.shape[axis])
    starts = d.ints(len(cache), 0, 7 if mode == "circular" else cache.shape[axis] - length)
    return d.case(
        cache, d.tensor(with_dim(cache.shape, axis, length)), write_indices=d.maybe(starts), axis=axis, mode=mode
    )
