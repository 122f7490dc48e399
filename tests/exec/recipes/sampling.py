"""Ops that sample images and signals."""

import numpy as np
from single_op import recipe


@recipe("Resize Upsample")
def resize(d):
    mode = d.maybe("nearest", "linear", "linear", *["cubic"] * (d.version >= 11))
    x = d.tensor([*d.pick([], [1, 2]), *d.ints(2, 2, 6)], d.type if mode in (None, "nearest") else "f")
    axes = d.maybe([x.ndim - 2, x.ndim - 1]) if d.version >= 18 else None
    kept = [] if axes else list(x.shape[:-2])
    scales = np.array([1] * len(kept) + d.reals(2, 1 if d.op == "Upsample" else 0.5, 3), "f")
    if d.version < 11:
        return d.case(x, scales=scales, mode=mode, height_scale=scales[-2].item(), width_scale=scales[-1].item())
    transforms = ["pytorch_half_pixel", "align_corners", "asymmetric", "tf_crop_and_resize"]
    transform = d.maybe(*transforms, *["half_pixel_symmetric"] * (d.version >= 19))
    roi = [0] * len(kept) + d.reals(2, -0.25, 0.4) + [1] * len(kept) + d.reals(2, 0.6, 1.25)
    sizes, nothing = d.maybe(kept + d.ints(2, 1, 9)), np.array([], "f") if d.version == 11 else None
    return d.case(
        x,
        roi=np.array(roi, "f") if transform == "tf_crop_and_resize" else nothing,
        scales=nothing if sizes else scales,
        sizes=sizes,
        axes=axes,
        mode=mode,
        antialias=d.flag() if mode in ("linear", "cubic") else None,
        coordinate_transformation_mode=transform,
        cubic_coeff_a=d.maybe(-0.5),
        exclude_outside=d.flag() if mode == "cubic" else None,
        extrapolation_value=d.maybe(3.0),
        keep_aspect_ratio_policy=d.maybe("not_larger", "not_smaller") if sizes and not kept else None,
        nearest_mode=d.maybe("round_prefer_ceil", "floor", "ceil"),
    )


@recipe("GridSample")
def grid_sample(d):
    rank = d.int(2, 3) if d.version >= 20 else 2
    x, grid = d.tensor([2, 2, *d.ints(rank, 2, 4)]), d.tensor([2, *d.ints(rank, 1, 3), rank], low=-2, high=2)
    mode = d.maybe("nearest", "cubic" if d.version >= 20 else "bicubic")
    return d.case(x, grid, mode=mode, padding_mode=d.maybe("border", "reflection"), align_corners=d.flag())


@recipe("AffineGrid")
def affine_grid(d):
    rank = d.int(2, 3)
    return d.case(d.tensor([2, rank, rank + 1]), size=[2, 1, *d.ints(rank, 2, 4)], align_corners=d.flag())


def boxes(d, *shape):
    corners = d.tensor([*shape, 2], low=0, high=4)
    return np.concatenate([corners, corners + d.tensor([*shape, 2], low=0.25)], -1)


@recipe("RoiAlign")
def roi_align(d):
    count = d.dim()
    return d.case(
        d.tensor([2, 2, 6, 7]),
        boxes(d, count),
        batch_indices=d.ints(count, 0, 1),
        coordinate_transformation_mode=d.maybe("output_half_pixel"),
        mode=d.maybe("max"),
        output_height=d.maybe(2),
        output_width=d.maybe(3),
        sampling_ratio=d.maybe(2),
        spatial_scale=d.maybe(0.5),
    )


@recipe("MaxRoiPool")
def max_roi_pool(d):
    rois = np.concatenate([d.tensor([3, 1], low=0, high=1) // 1, boxes(d, 3)], 1)
    return d.case(d.tensor([2, 2, 6, 7]), rois, pooled_shape=d.ints(2, 1, 3), spatial_scale=d.maybe(0.5))


@recipe("NonMaxSuppression")
def non_max_suppression(d):
    count = d.int(0, 8)
    limits = np.array([d.int(0, 5)]), d.maybe(np.array([0.21], "f")), d.maybe(d.tensor([1]))
    return d.case(boxes(d, 2, count), d.tensor([2, d.int(1, 2), count]), *limits, center_point_box=d.flag())


@recipe("BlackmanWindow HammingWindow HannWindow")
def window(d):
    return d.case(d.tensor([], low=2, high=12), periodic=d.flag(), output_datatype=d.maybe(1, 11))


@recipe("DFT")
def dft(d):
    x, inverse = d.tensor([*d.ints(d.int(2, 3), 1, 6), d.int(1, 2)], low=-1, high=1), d.flag()
    onesided = d.flag() if x.shape[-1] == 1 and not inverse else None
    return d.case(x, dft_length=d.maybe(d.int(1, 9)), axis=d.int(1, x.ndim - 2), inverse=inverse, onesided=onesided)


@recipe("STFT")
def stft(d):
    x, length = d.tensor([2, d.int(8, 16), d.int(1, 2)], low=-1, high=1), d.int(2, 8)
    onesided, window = d.flag() if x.shape[-1] == 1 else 0, d.maybe(d.tensor([length], low=0, high=1))
    return d.case(x, frame_step=d.int(1, 4), window=window, frame_length=length, onesided=onesided)


@recipe("MelWeightMatrix")
def mel_weight_matrix(d):
    edges = np.array(d.int(0, 300), "f"), np.array(d.int(2000, 3900), "f")
    return d.case(*map(np.array, (d.int(1, 8), d.pick(16, 63), 8000)), *edges)
