"""The cases that the differential test leaves out. docs/operators.md says what each side does with them."""

import numpy as np

NOT_COMPARED = {
    "random": "Bernoulli Multinomial RandomNormal RandomNormalLike RandomUniform RandomUniformLike",
    "onnxruntime has no kernel": "Adagrad Adam CausalConvWithState FlexAttention Gradient LinearAttention Momentum",
    "we have no kernel": "ImageDecoder",
    "its input is a map, which no initializer can be: see test_run.py": "CastMap DictVectorizer",
}

REDUCTIONS = (
    "ReduceL1 ReduceL2 ReduceLogSum ReduceLogSumExp ReduceMax ReduceMean ReduceMin ReduceProd ReduceSum ReduceSumSquare"
)


def pads_to_same(case):
    return case.get("auto_pad", "").startswith("SAME")


def is_dilated(case):
    return max(case.get("dilations", [1])) > 1


def strides_past_kernel(case):
    reach = (np.array(case.get("kernel_shape")) - 1) * case.get("dilations", 1) + 1
    return any(reach + case.get("output_padding", 0) < case.get("strides", 1))


def wraps_twice(case):
    dims = [case.x.shape[axis] for axis in case.get("axes", range(case.x.ndim))]
    return case.get("mode") == "wrap" and any(case.get("pads") > dims * 2)


def reduces_nothing_oddly(case):
    """The forms in which onnxruntime's special path for empty inputs goes its own way."""
    negative_axis = min(case.get("axes", []), default=0) < 0
    return case.x.size == 0 and (negative_axis or case.get("noop_with_empty_axes") or case.x.dtype.kind != "f")


def resized_lengths(case):
    """Of the last two axes, before they are rounded down."""
    sizes, lengths = case.get("sizes"), case.x.shape[-2:]
    return np.multiply(lengths, case.get("scales", [1, 1])[-2:]) if sizes is None else sizes[-2:]


def keeps_a_length(case):
    stretches = case.get("keep_aspect_ratio_policy") is None
    if stretches or case.get("coordinate_transformation_mode") == "tf_crop_and_resize":
        return any(np.floor(resized_lengths(case)) == case.x.shape[-2:]) or not stretches
    ratios = resized_lengths(case) / case.x.shape[-2:]
    return any((np.round(ratio * np.array(case.x.shape[-2:])) == case.x.shape[-2:]).any() for ratio in ratios)


def aligns_fractional_corners(case):
    aligns = case.get("coordinate_transformation_mode") == "align_corners"
    return aligns and (any(resized_lengths(case) % 1) or case.get("keep_aspect_ratio_policy") is not None)


def is_odd_binary_classifier(case):
    if len(case.get("classlabels_strings") or case.get("classlabels_int64s")) != 2:
        return False
    is_probability = min(case.get("class_weights")) >= 0 and case.get("post_transform") is None
    return is_probability or max(case.get("class_ids")) == 1 or len(case.get("base_values", [])) == 2


DISAGREEMENTS = [
    ("ArgMax ArgMin ReduceMean", lambda c: c.x.size == 0),
    ("Attention", lambda c: c.get("softcap") and (c.get("is_causal") or c.get("attn_mask") is not None)),
    ("Attention", lambda c: c.get("is_causal") and c.x.shape[-2] == 1),
    ("AveragePool", lambda c: c.schema.since_version < 19 and c.get("ceil_mode") and c.get("count_include_pad")),
    ("AveragePool LpPool MaxPool", lambda c: pads_to_same(c) and strides_past_kernel(c)),
    ("AveragePool LpPool MaxPool", lambda c: pads_to_same(c) and is_dilated(c)),
    ("Col2Im", lambda c: len(c.get("image_shape")) != 2),
    ("ConvTranspose", lambda c: pads_to_same(c) and strides_past_kernel(c)),
    ("Gather", lambda c: c.x.dtype.kind == "O" and c.get("axis") not in (-1, c.x.ndim - 1)),
    ("Gemm MatMul MatMulInteger QLinearMatMul", lambda c: c.x.size == 0),
    ("MaxPool", lambda c: c.x.dtype == "uint8" and c.output_count == 2),
    ("NonZero", lambda c: c.x.ndim == 0),
    ("Pad", wraps_twice),
    ("QuantizeLinear", lambda c: c.x.dtype == "float16"),
    (REDUCTIONS, reduces_nothing_oddly),
    ("ReduceLogSum ReduceLogSumExp", lambda c: c.x.dtype.kind != "f"),
    ("Resize", aligns_fractional_corners),
    ("Resize", lambda c: c.get("nearest_mode") and c.get("coordinate_transformation_mode") == "half_pixel_symmetric"),
    ("Resize Upsample", keeps_a_length),
    ("ReverseSequence", lambda c: 0 in c.get("sequence_lens")),
    ("SplitToSequence", lambda c: c.get("split") is not None and c.get("keepdims") == 0),
    ("STFT", lambda c: c.x.shape[-1] == 2),
    ("TreeEnsemble", lambda c: c.get("post_transform") in (1, 2)),
    ("TreeEnsembleClassifier", is_odd_binary_classifier),
]
