"""Each change between two versions of an op, and each lowering that an older opset needs, judged by onnxruntime."""

import re

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

SCAN_BODY = "body = b (float[2] s, float[2] v) => (float[2] t, float[2] o) { t = Add(s, v) o = Neg(t) }"

# A name, the model's opset, those that it goes to, its inputs and constants, and its nodes, which give y (and z).
CASES = [
    ("softmax_flattens", 11, [7, 13, 21], "(float[N,3,4] x)", "y = Softmax(x)"),
    ("softmax_of_channels", 11, [13], "(float[N,3,1,1] x)", "y = LogSoftmax(x)"),
    ("softmax_on_one_axis", 13, [7, 11], "(float[N,3,4] x)", "y = Softmax<axis=-2>(x) z = Hardmax(x)"),
    ("reduce_axes", 18, [9, 13], "(float[N,3,4] x) <int64[2] a={-1,0}>", "y = ReduceL2(x, a) z = ReduceSum(x, a)"),
    ("reduce_nothing", 18, [11], "(float[N,3] x)", "y = ReduceSum<noop_with_empty_axes=1>(x)"),
    ("squeeze_axes", 11, [8, 13], "(float[N,1] x)", "y = Unsqueeze<axes=[-1,0]>(x) z = Squeeze<axes=[-1]>(x)"),
    ("slice", 9, [13], "(float[N,4] x)", "y = Slice<starts=[1], ends=[-1], axes=[1]>(x)"),
    ("slice_down", 13, [7], "(float[N,4] x) <int64[1] a={-1}, int64[1] b={1}>", "y = Slice(x, b, a, a, b)"),
    ("pad", 7, [11, 19], "(float[N,4] x)", "y = Pad<pads=[0,1,2,0], value=1.5>(x)"),
    ("pad_axes", 18, [7], "(float[N,4] x) <int64[2] p={1,2}, float v={3}, int64[1] a={-1}>", "y = Pad(x, p, v, a)"),
    ("pad_wraps", 19, [10], "(float[N,4] x) <int64[4] p={1,2,0,3}>", 'y = Pad<mode="wrap">(x, p)'),
    ("clip", 7, [13], "(float[N,4] x)", "y = Clip<min=-0.5>(x)"),
    ("clip_dynamic", 13, [7, 10], "(float[N,4] x, float top)", 'y = Clip(x, "", top)'),
    ("integer_types", 14, [9, 11], "(int64[N,4] x, int8[4] s) <int64 t={2}>", "y = Clip(x, t) z = Mul(s, s)"),
    ("top_k", 9, [13], "(float[N,4] x)", "y, z = TopK<k=2>(x)"),
    ("top_k_smallest", 11, [7], "(float[N,4] x) <int64[1] k={2}>", "y, z = TopK<largest=0>(x, k)"),
    ("split_evenly", 7, [13, 18], "(float[N,4] x)", "y, z = Split<axis=1>(x)"),
    ("split_unevenly", 18, [10, 13], "(float[N,4] x)", "y, z = Split<num_outputs=2>(x)"),
    ("gather_from_end", 13, [7], "(float[N,4] x) <int64[2] i={-1,0}>", "y = Gather(x, i)"),
    ("gather_elements", 13, [9], "(float[N,2] x) <int64[1,2] i={-1,0}>", "y = GatherElements(x, i)"),
    ("gather_nd", 13, [9], "(float[2,N,2] x) <int64[2,1] i={-1,0}>", "y = GatherND<batch_dims=1>(x, i)"),
    ("scatter", 9, [13], "(float[N] x, float[1] u) <int64[1] i={1}>", "y = Scatter(x, i, u)"),
    ("scatter_down", 13, [9], "(float[N] x, float[1] u) <int64[1] i={-1}>", "y = ScatterElements(x, i, u)"),
    ("one_hot", 11, [9], "(float[2] v) <int64[2] i={-1,1}, int64 d={3}>", "y = OneHot(i, d, v)"),
    ("shape_range", 15, [7], "(float[N,3,4] x)", "y = Shape<start=-3, end=2>(x)"),
    ("reshape_zero", 14, [13], "(float[N,0] x, float[0,N] t)", "s = Shape(t) y = Reshape<allowzero=1>(x, s)"),
    ("constant_forms", 13, [7], "(float[2] x)", "c = Constant<value_floats=[1.0,2.0]>() y = Add(x, c)"),
    ("arg_of_last", 13, [7], "(float[N,4] x)", "f = Floor(x) y = ArgMax<axis=-1, select_last_index=1>(f)"),
    ("gemm", 13, [7], "(float[N,4] x)", "y = Gemm<transB=1>(x, x)"),
    ("max_broadcasts", 13, [7], "(float[N,1] x, float[4] t)", "y = Max(x, t)"),
    ("depth_to_space", 13, [7], "(float[N,8,1,2] x)", 'y = DepthToSpace<blocksize=2, mode="CRD">(x)'),
    ("ceil_mode", 12, [7], "(float[1,1,N,6] x)", "y = MaxPool<kernel_shape=[2,3], strides=[2,2], ceil_mode=1>(x)"),
    (
        "dilated_average",
        19,
        [9],
        "(float[N,2,7] x)",
        "y = AveragePool<kernel_shape=[2], dilations=[2], strides=[2], pads=[1,0], ceil_mode=1>(x)",
    ),
    ("dropout", 7, [13], "(float[N] x)", "y, mask = Dropout<ratio=0.2>(x)"),
    ("dropout_down", 13, [7], "(float[N] x) <float r={0.2}>", "y, z = Dropout(x, r)"),
    ("upsample", 7, [10, 11, 19], "(float[1,1,N,3] x)", "y = Upsample<scales=[1.0,1.0,2.0,1.5]>(x)"),
    ("resize_both_ways", 10, [11, 13], "(float[1,1,N,7] x) <float[4] s={1,1,1.7,0.6}>", "y = Resize(x, s)"),
    ("resize_repeats", 13, [7, 10], "(float[1,1,N,3] x) <float[4] s={1,1,2,3}>", 'y = Resize(x, "", s)'),
    ("resize_linear", 13, [9], "(float[N,1,2,3] x) <float[4] s={1,1,2,3}>", 'y = Resize<mode="linear">(x, "", s)'),
    ("resize_axes", 18, [11], "(float[N,1,2,3] x) <int64[2] s={5,4}>", 'y = Resize<axes=[3,2]>(x, "", "", s)'),
    (
        "resize_tensorflow",
        11,
        [13],
        "(float[1,1,N,3] x) <float[0] r={}, float[4] s={1,1,2,1.5}>",
        'y = Resize<coordinate_transformation_mode="tf_half_pixel_for_nn", nearest_mode="floor">(x, r, s)',
    ),
    (
        "roi_align",
        10,
        [16],
        "(float[1,1,6,6] x) <float[1,4] r={1,1,4,5}, int64[1] b={0}>",
        "y = RoiAlign<output_height=2>(x, r, b)",
    ),
    ("grid_sample", 16, [9, 20], "(float[N,2,3,4] x, float[N,2,2,2] g)", "y = GridSample(x, g)"),
    ("dft", 17, [9, 20], "(float[N,4,3,1] x)", "y = DFT(x)"),
    ("norms", 23, [9], "(float[N,4,2] x, float[4,2] s)", "y = LayerNormalization<axis=1>(x, s) z = Gelu(x)"),
    ("group_norm", 21, [7, 18], "(float[N,4,2] x, float[4] s)", "y = GroupNormalization<num_groups=2>(x, s, s)"),
    ("attention", 23, [11], "(float[1,2,N,4] x)", "y = Attention<is_causal=1>(x, x, x)"),
    ("trilu", 14, [9], "(float[N,4] x) <int64 k={1}>", "y = Trilu(x, k) z = Trilu<upper=0>(x)"),
    ("cumulative_sum", 14, [10], "(float[N,5] x) <int64 a={-1}>", "y = CumSum<exclusive=1, reverse=1>(x, a)"),
    ("round", 11, [7], "(int64[N,9] i) <float h={0.5}>", "x = Cast<to=1>(i) m = Mul(x, h) y = Round(m) z = Sign(m)"),
    ("special_values", 13, [7], "(float[N,9] x)", "f = Floor(x) l = Log(f) y = IsInf(l) z = Equal(l, l)"),
    ("mod", 13, [9], "(int64[N,9] x) <int64[2,1,1] d={3,-4}>", "y = Mod(x, d)"),
    ("bitwise", 18, [10], "(int64[N,1] a, int64[4] b)", "y = BitwiseXor(a, b) z = BitwiseNot(a)"),
    (
        "quantize_per_axis",
        13,
        [10],
        "(float[N,2] x) <float[2] s={0.01,0.5}, int8[2] p={3,-4}>",
        "y = QuantizeLinear(x, s, p) z = DequantizeLinear(y, s, p)",
    ),
    (
        "scan_of_batch",
        8,
        [13],
        "(float[1,2] i, float[1,N,2] x)",
        f'y, z = Scan<num_scan_inputs=1, {SCAN_BODY}>("", i, x)',
    ),
    ("scan", 16, [8], "(float[2] i, float[N,2] x)", f"y, z = Scan<num_scan_inputs=1, {SCAN_BODY}>(i, x)"),
]

# No runtime takes these, so NumPy says what they mean.
LEGACY = [
    (6, "(float[3,3,3] x, float[3] b)", "y = Mul<broadcast=1, axis=1>(x, b)", lambda x, b: x * b[:, None]),
    (6, "(float[1,3,3] x, float[3] s)", "y = PRelu(x, s)", lambda x, s: np.where(x < 0, x * s[:, None], x)),
    (1, "(float[2,3] x)", "y = Concat(x, x)", lambda x: np.hstack([x, x])),
    (1, "(float[2,3] x)", "y = Reshape<shape=[3,2], consumed_inputs=[0]>(x)", lambda x: x.reshape(3, 2)),
    (1, "(float[2,3] x)", "y = Pad<paddings=[0,1,0,2]>(x)", lambda x: np.pad(x, [(0, 0), (1, 2)])),
    (1, "(float[2,3] x)", 'y = Cast<to="DOUBLE">(x)', lambda x: x.astype(np.float64)),
    (6, "(float[2,3] x)", "y, mask = Dropout<is_test=1>(x)", lambda x: x),
    (
        1,
        "(float[1,1,2,2] x)",
        "y = Upsample<height_scale=2.0, width_scale=3.0>(x)",
        lambda x: x.repeat(2, axis=2).repeat(3, axis=3),
    ),
    # Repairs whose original has no meaning to compare with.
    (18, "(float[8] x)", "a, b, y = Split(x)", lambda x: x[6:]),
    (
        13,
        "(float[1,2] x) <float[2] s={1,1.5}>",
        'y = Resize<mode="linear", coordinate_transformation_mode="align_corners">(x, s)',
        lambda x: np.array([[x[0, 0], x.mean(), x[0, 1]]]),
    ),
]


def build(opset, signature, nodes):
    """The outputs are left without a type, which onnxfix fills in and onnxruntime doesn't need."""
    inputs, _, constants = signature.partition(" <")
    model = model_from(f"g {inputs} => () {constants and '<' + constants} {{ {nodes} }}", opset, ir_version=10)
    model.graph.output.extend(onnx.ValueInfoProto(name=name) for name in sorted(set(re.findall(r"\b[yz]\b", nodes))))
    return model


def made_up_inputs(model):
    random = np.random.default_rng(0)
    inputs = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        shape = [5 if dim.dim_param else dim.dim_value for dim in tensor.shape.dim]
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        inputs[value.name] = np.asarray(random.normal(scale=1 if dtype.kind == "f" else 30, size=shape)).astype(dtype)
    return inputs


def converted(model, opset, folder):
    onnx.save(model, folder / "in.onnx")
    outcome = onnxfix(folder / "in.onnx", folder / "out.onnx", "--opset", opset)
    assert outcome.code == 0, outcome.printed
    result = onnx.load(folder / "out.onnx")
    assert [entry.version for entry in result.opset_import] == [opset]
    return result


@pytest.mark.parametrize(
    "source, target, signature, nodes",
    [
        pytest.param(source, target, signature, nodes, id=f"{name}-{source}-to-{target}")
        for name, source, targets, signature, nodes in CASES
        for target in targets
    ],
)
def test_onnxruntime_gives_the_same(source, target, signature, nodes, tmp_path):
    model = build(source, signature, nodes)
    inputs = made_up_inputs(model)
    results = session(converted(model, target, tmp_path)).run(None, inputs)
    for got, wanted in zip(results, session(model).run(None, inputs), strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-5, strict=True)


@pytest.mark.parametrize("source, signature, nodes, meaning", LEGACY, ids=[case[2] for case in LEGACY])
def test_numpy_gives_the_same(source, signature, nodes, meaning, tmp_path):
    model = build(source, signature, nodes)
    inputs = made_up_inputs(model)
    [got] = session(converted(model, 18, tmp_path)).run(None, inputs)
    np.testing.assert_allclose(got, meaning(*inputs.values()), rtol=1e-6, strict=True)
