"""Conversions of nodes on which onnxruntime and the standard disagree, judged by onnxruntime."""

import numpy as np
import onnx
import pytest
from onnx.reference import ReferenceEvaluator
from program import model_from, onnxfix, session

LARGE = np.array([3_000_000_000, 5, -3_000_000_000, 2**31, 2**32 + 7, 2**32 + 2**31, -1, 2**53 + 1, -(2**63), 0])
POOL = "kernel_shape=[3], strides=[2], pads=[1,1], ceil_mode=1, count_include_pad=1"
QKV = "float[1,2,S,4] q, float[1,2,T,4] k, float[1,2,T,4] v"
SOFTCAP = f"g ({QKV}, float[S,T] m) => (float[1,2,S,4] y) {{ y = Attention<softcap=1.5>(q, k, v, m) }}"


def model_at(opset, text):
    model = model_from(text, opset, ir_version=11)
    for domain in {node.domain for node in model.graph.node} - {""}:
        model.opset_import.add(domain=domain, version=1)
    return model


def convert(model, folder, *args):
    onnx.save(model, folder / "in.onnx")
    return onnxfix(folder / "in.onnx", folder / "out.onnx", *args)


def converted(model, folder, *args):
    outcome = convert(model, folder, *args)
    assert outcome.code == 0, outcome.printed
    onnx.checker.check_model(folder / "out.onnx", full_check=True)
    return session(folder / "out.onnx")


def inputs_for(model, **sizes):
    rng = np.random.default_rng(0)
    inputs = {}
    for value in model.graph.input:
        tensor = value.type.tensor_type
        numbers = rng.normal(size=[dim.dim_value or sizes[dim.dim_param] for dim in tensor.shape.dim]) * 2
        dtype = onnx.helper.tensor_dtype_to_np_dtype(tensor.elem_type)
        inputs[value.name] = numbers > -2 if dtype == np.bool_ else numbers.astype(dtype)
    return inputs


def assert_same(got, expected):
    for ours, theirs in zip(got, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-4, atol=1e-5, strict=True)


def pool(attributes, length="N"):
    return f"g (float[1,2,{length}] x) => (float[1,2,M] y) {{ y = AveragePool<{attributes}>(x) }}"


def resize(attributes, scales):
    return f"""g (float[N,1,4,7] x) => (float[N,1,H,W] y) <float[4] s={{1,1,{scales}}}> {{
        y = Resize<{attributes}>(x, "", s) }}"""


def causal(more_inputs="", operands="", outputs=""):
    return f"""g ({QKV}{more_inputs}) => (float[1,2,S,4] y) {{
        y{outputs} = Attention<is_causal=1>(q, k, v{operands}) }}"""


UNBIND = """g (float[N,3,4] x) => (float[N,4] y) <int64 one={1}> {
    parts = SplitToSequence<axis=1, keepdims=0>(x, one) part = SequenceAt(parts, one) y = Softmax<axis=1>(part) }"""
ONE_HOT = "g (int64[N,9] x) => (float[N,9,2] y) <int64 d={2}, float[2] v={0,1}> { y = OneHot(x, d, v) }"
QUANTIZED = """g (float[N,2] x) => (float[N,2] y)
    <int8[2,2] w={100,-3,50,7}, float[2] s={1,0.001}, int8[2] z={0,0}, float xs={0.0473},
     float ys={0.001}, int8 o={0}> {
    xq = QuantizeLinear(x, xs, o) xd = DequantizeLinear(xq, xs, o) wd = DequantizeLinear<axis=1>(w, s, z)
    product = Gemm(xd, wd) yq = QuantizeLinear(product, ys, o) y = DequantizeLinear(yq, ys, o) }"""
POOL_IN_FUNCTION = """g (float[1,2,N] x) => (float[1,2,M] y) { y = local.Pool<up=1>(x) }
    <domain: "local", opset_import: ["": 13]> Pool <up> (x) => (y) {
    y = AveragePool<kernel_shape=[3], strides=[2], ceil_mode: int = @up, count_include_pad=1>(x) }"""
QUANTIZED_POOL = f"""g (int8[1,2,N] x) => (int8[1,2,M] y) <float s={{1}}, float t={{0.13}}, int8 z={{0}}> {{
    y = com.microsoft.QLinearAveragePool<{POOL}>(x, s, z, t, z) }}"""
ALIGNED = 'coordinate_transformation_mode="align_corners"'
PAST = ", float[1,2,2,4] pk, float[1,2,2,4] pv"

# The model's opset, its text, and the options.
KEPT = {
    "pool_up": (13, pool(POOL), "--opset 19"),
    "pool_down": (19, pool(POOL), "--opset 18"),
    "pool_without_ceil_mode": (13, pool(POOL), "--opset 9"),
    "pool_lowered": (13, pool(POOL, 6), "--without AveragePool"),
    "pool_shifted": (13, pool('kernel_shape=[2], strides=[6], auto_pad="SAME_UPPER"'), "--opset 7"),
    "pool_in_a_function": (13, POOL_IN_FUNCTION, "--opset 19"),
    "quantized_pool": (13, QUANTIZED_POOL, "--target onnx"),
    "quantized_pool_at_19": (19, QUANTIZED_POOL, "--target onnx"),
    "causal": (23, causal(), "--opset 17"),
    "causal_at_11": (23, causal(), "--opset 11"),
    "causal_with_float_mask": (24, causal(", float[S,T] m", ", m"), "--without Attention"),
    "causal_with_bool_mask": (23, causal(", bool[S,T] m", ", m"), "--opset 21"),
    "causal_with_past": (23, causal(PAST, ', "", pk, pv', ", nk, nv"), "--opset 21"),
    "softcap_stays_an_op": (23, SOFTCAP, "--opset 24"),
    "corners_linear": (13, resize(f'mode="linear", {ALIGNED}', "1.7,1.5"), "--opset 10"),
    "corners_nearest": (13, resize(ALIGNED, "1.7,0.5"), "--without Resize"),
    "resize_copies": (13, resize('mode="linear"', "1.2,1.1"), "--without Resize"),
    "antialias_copies_an_axis": (18, resize('mode="linear", antialias=1', "1.2,0.6"), "--opset 17"),
    "one_hot_up": (9, ONE_HOT, "--opset 11"),
    "one_hot_down": (11, ONE_HOT, "--opset 9"),
    "scales_for_each_channel": (13, QUANTIZED, "--opset 11"),
    "half_scales": (
        21,
        """g (int8[N,40] a, int8[40,300] b) => (int8[N,300] y) <float16 s={11878}, float16 t={7777}, int8 z={1}> {
           y = QLinearMatMul(a, s, z, b, s, z, t, z) }""",
        "--opset 17",
    ),
    "unbind": (11, UNBIND, "--opset 13"),
    "unbind_portable": (13, UNBIND, "--target portable"),
    "unbind_unrolled_as_it_is": (13, UNBIND, "--target portable --skip unbind-with-split"),
    "range_of_a_partly_known_shape": (
        13,
        """g (float[N,5] x) => (float[5] y) <int64 zero={0}, int64 one={1}, int64[1] a={1}, int64[1] b={2}> {
           shape = Shape(x) last = Slice(shape, a, b) n = Squeeze(last) r = Range(zero, n, one) y = Cast<to=1>(r) }""",
        "--without int64",
    ),
}


@pytest.mark.parametrize("name", KEPT)
def test_conversion_keeps_what_onnxruntime_computes(name, tmp_path):
    opset, text, options = KEPT[name]
    model = model_at(opset, text)
    before, after = session(model), converted(model, tmp_path, *options.split())
    for sizes in ({"N": 6, "S": 1, "T": 3}, {"N": 11, "S": 3, "T": 4}):
        inputs = inputs_for(model, **sizes)
        assert_same(after.run(None, inputs), before.run(None, inputs))


REFUSED = {
    "softcap": (23, SOFTCAP, "--opset 21", "Caps the mask too"),
    "softcap_lowered": (23, SOFTCAP, "--without Attention", "Caps the mask too"),
    "dilated": (19, pool('kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER"', 9), "--opset 18", "undilated"),
    "shifted": (13, pool('kernel_shape=[2], strides=[6], auto_pad="SAME_UPPER"'), "--without AveragePool", "negative"),
    "unknown_length": (13, pool(POOL.replace("[3]", "[2]")), "--opset 19", "beyond the pads"),
    "between_cells": (
        19,
        resize('coordinate_transformation_mode="half_pixel_symmetric", nearest_mode="floor"', "1,0.8"),
        "--opset 18",
        "the other cell",
    ),
    "half_quantizer": (
        19,
        "g (float16[N] x) => (int8[N] y) <float16 s={12288}, int8 z={0}> { y = QuantizeLinear(x, s, z) }",
        "--without float16",
        "toward zero",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_refusal_names_the_difference_and_unsafe_overrides_it(name, tmp_path):
    opset, text, options, difference = REFUSED[name]
    outcome = convert(model_at(opset, text), tmp_path, *options.split())
    assert outcome.code == 1 and difference in outcome.printed, outcome.printed
    assert not (tmp_path / "out.onnx").exists()
    converted(model_at(opset, text), tmp_path, *options.split(), "--unsafe")


@pytest.mark.parametrize(("runtime", "code"), [(ReferenceEvaluator, 0), (session, 1)])
def test_stored_outputs_choose(runtime, code, tmp_path):
    model = model_at(23, SOFTCAP)
    inputs = inputs_for(model, S=3, T=4)
    np.savez(tmp_path / "data.npz", **inputs, y=runtime(model).run(None, inputs)[0])
    assert convert(model, tmp_path, "--opset", 21, "--test-data", tmp_path / "data.npz").code == code


def test_forms_on_which_both_agree_are_still_compared(tmp_path):
    for opset, text in [(23, causal().replace("T", "S")), (13, pool(POOL, 7))]:
        assert convert(model_at(opset, text), tmp_path, "--opset", 21).verdict == "equal"


def test_rows_in_which_every_key_is_hidden(tmp_path):
    text = """g (float[1,4,6] x, int32[1,4] mask) => (float[1,4,6] y) {
        y = com.microsoft.MultiHeadAttention<num_heads=3, unidirectional=1, mask_filter_value=-3.4028235e38>(
            x, x, x, "", mask) }"""
    model = model_at(17, text)
    inputs = inputs_for(model) | {"mask": np.array([[0, 0, 1, 1]], "int32")}
    assert_same(converted(model, tmp_path, "--target", "onnx").run(None, inputs), session(model).run(None, inputs))


@pytest.mark.parametrize(
    ("dtype", "nodes", "options", "expected"),
    [
        ("int64", "y = Relu(x)", "", lambda x: np.maximum(x, 0)),
        ("int64", "y = Clip(x, five)", "--without Clip", lambda x: np.maximum(x, 5)),
        ("uint32", "y = ReduceMax<axes=[1]>(x)", "", lambda x: x.max(1, keepdims=True)),
        ("uint32", "y = ReduceMin<axes=[1]>(x)", "", lambda x: x.min(1, keepdims=True)),
        ("uint32", "y = Min(x, five)", "--without uint32", lambda x: np.minimum(x, 5)),
        ("uint32", "y = Sign(x)", "--without uint32", np.sign),
    ],
)
def test_no_rewrite_orders_large_int64_in_onnxruntime(dtype, nodes, options, expected, tmp_path):
    model = model_at(14, f"g ({dtype}[N,9] x) => ({dtype}[N,M] y) <{dtype} five={{5}}> {{ {nodes} }}")
    x = np.random.default_rng(0).choice(LARGE, (50, 9)).astype(dtype)
    after = converted(model, tmp_path, *options.split())
    [y] = after.run(None, {"x": x.astype("int64") if "uint32" in options else x})
    np.testing.assert_array_equal(y, expected(x))


def test_repair_keeps_quantizers(tmp_path):
    broken, twin = model_at(11, QUANTIZED), model_at(13, QUANTIZED)
    inputs = inputs_for(twin, N=5)
    assert_same(converted(broken, tmp_path).run(None, inputs), session(twin).run(None, inputs))
    ops = [node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node]
    assert ops == [node.op_type for node in twin.graph.node]
