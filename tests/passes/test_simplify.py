"""--simplify on whole models, judged by onnxruntime. Random graphs are in tests/verify/test_random_conversions.py."""

from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import pytest
from fixture_values import assert_agree, make_feed
from onnx import numpy_helper
from program import call, model_from, onnxfix, session

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
CLASSIC_TYPES = range(onnx.TensorProto.FLOAT, onnx.TensorProto.UINT64 + 1)
# Random ops, repeats of other tests, and the inverse real DFT, which onnxruntime takes for another transform.
LEFT_OUT = ["bernoulli", "training_dropout", "_expanded", "dft_irfft"]


def with_weights(text, opset=13, **weights):
    model = model_from(text, opset)
    model.graph.initializer.extend(numpy_helper.from_array(array, name) for name, array in weights.items())
    return model


def numbers(*shape, dtype=np.float32):
    return np.random.default_rng(shape).normal(0, 3, shape).astype(dtype)


def ops_of(model):
    return Counter(node.op_type for node in model.graph.node)


def simplified(model, folder, *options, sizes=({},)):
    """The result, once onnxruntime has given the same outputs for it at each set of sizes."""
    source, output = folder / "in.onnx", folder / "out.onnx"
    onnx.save(model, source)
    outcome = onnxfix(source, output, "--simplify", *options)
    assert outcome.code == 0, outcome.printed
    original, result = session(source), session(output)
    for one in sizes:
        feed = make_feed(result, one, {}, (0, 3), seed=0)
        assert_agree(result.run(None, feed), original.run(None, feed), rounds_to_half=False)
    assert onnxfix(output, "--dry-run", "--simplify", *options).report["status"] == "clean"
    return onnx.load(output)


def with_stored_inputs(folder):
    """A node test whose inputs are weights. None unless it has only classic tensors."""
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    if any(port.type.tensor_type.elem_type not in CLASSIC_TYPES for port in [*graph.input, *graph.output]):
        return None
    for index, port in enumerate(graph.input):
        graph.initializer.append(onnx.load_tensor(folder / f"test_data_set_0/input_{index}.pb"))
        graph.initializer[-1].name = port.name
    del graph.input[:]
    model.ir_version = max(model.ir_version, 4)
    return model


def outputs_or_none(model):
    try:
        return session(model).run(None, {})
    except Exception:  # Its errors have no common base.
        return None


def test_every_op_is_folded_to_what_onnxruntime_computes(tmp_path):
    (tmp_path / "in").mkdir()
    expected = {}
    for folder in sorted(NODE_TESTS.iterdir()):
        model = None if any(word in folder.name for word in LEFT_OUT) else with_stored_inputs(folder)
        if model and (outputs := outputs_or_none(model)):
            expected[f"{folder.name}.onnx"] = outputs
            onnx.save(model, tmp_path / f"in/{folder.name}.onnx")
    done = call(tmp_path / "in", tmp_path / "out", "--simplify")
    assert done.returncode == 0, done.stdout

    folded = 0
    for name, outputs in expected.items():
        result = onnx.load(tmp_path / "out" / name)
        folded += set(ops_of(result)) <= {"Identity", "Constant"}
        for got, wanted in zip(session(result).run(None, {}), outputs, strict=True):
            assert (got.shape, got.dtype) == (wanted.shape, wanted.dtype), name
            if got.dtype.kind == "f":
                tolerance = 5e-3 if got.dtype == np.float16 else 1e-4
                # Where Attention shows its masked scores, onnxruntime has the lowest float in place of -inf.
                ours, theirs = (np.nan_to_num(one, nan=np.nan) for one in (got, wanted))
                largest = np.abs(theirs[np.abs(theirs) < 1e4]).max(initial=1)
                np.testing.assert_allclose(ours, theirs, rtol=tolerance, atol=tolerance * largest, err_msg=name)
            else:
                np.testing.assert_array_equal(got, wanted, err_msg=name)
    assert len(expected) > 900
    assert folded > 0.9 * len(expected)


@pytest.mark.parametrize("width", [3, 64])
@pytest.mark.parametrize(
    ("dtype", "widening"),
    [
        (np.float16, "f = Cast<to=1>(w)"),
        (np.float16, "t = Transpose(w) f = Cast<to=1>(t)"),
        (np.uint16, "f = Cast<to=1>(w)"),
        (np.int8, "f = CastLike(w, x)"),
        (np.int8, "i = Cast<to=6>(w) f = Cast<to=1>(i)"),
    ],
)
def test_a_weight_stays_in_its_narrow_type(dtype, width, widening, tmp_path):
    text = f"g (float[N,{width}] x) => (float[N,{width}] y) {{ {widening} y = MatMul(x, f) }}"
    result = simplified(with_weights(text, 15, w=np.abs(numbers(width, width)).astype(dtype)), tmp_path)
    assert [numpy_helper.to_array(weight).dtype for weight in result.graph.initializer] == [dtype]


def test_a_weight_that_is_cast_to_a_narrower_type_is_stored_in_that(tmp_path):
    text = "g (float[N,64] x) => (float[N,64] y) { f = Cast<to=1>(w) y = MatMul(x, f) }"
    result = simplified(with_weights(text, w=numbers(64, 64, dtype=np.float64)), tmp_path)
    assert ops_of(result) == {"MatMul": 1}


def test_float16_weights_stay_float16_in_one_run_with_their_conversion(tmp_path):
    text = "g (float[N,64] x) => (float[N,64] y) { t = Transpose(w) h = MatMul(x, t) y = Tanh(h) }"
    onnx.save(with_weights(text, w=numbers(64, 64) / 64), tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--simplify", "--precision=fp16").code == 0
    result = onnx.load(tmp_path / "out.onnx")
    assert "Transpose" not in ops_of(result)
    assert [weight.data_type for weight in result.graph.initializer] == [onnx.TensorProto.FLOAT16]


@pytest.mark.parametrize(
    "node", ["ConstantOfShape<value=float[1] {2}>(shape)", "Expand(row, shape)", "Tile(row, repeats)"]
)
def test_what_would_make_the_file_grow_stays(node, tmp_path):
    text = f"""g (float[256,256] x) => (float[256,256] y) <int64[2] shape = {{256, 256}}, int64[2] repeats = {{256, 1}}>
        {{ row = Neg(w) large = {node} y = Add(x, large) }}"""
    result = simplified(with_weights(text, w=numbers(1, 256)), tmp_path)
    assert len(result.graph.node) == 2
    assert result.ByteSize() < 2000


def test_a_tied_weight_is_not_stored_twice(tmp_path):
    text = "g (int64[N] ids) => (float[N,256] y) { h = Gather(w, ids) t = Transpose(w) y = MatMul(h, t) }"
    assert len(simplified(with_weights(text, w=numbers(256, 64) / 8), tmp_path).graph.initializer) == 1


def test_folded_weights_take_the_place_of_external_ones(tmp_path):
    text = "g (float[N,512] x) => (float[N,512] y) { t = Transpose(a) h = MatMul(x, t) y = MatMul(h, b) }"
    model = with_weights(text, a=numbers(256, 512) / 64, b=numbers(256, 512) / 32)
    feed = {"x": numbers(2, 512)}
    expected = session(model).run(None, feed)
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="weights.bin")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out/model.onnx", "--simplify")
    assert outcome.code == 0, outcome.printed
    assert_agree(session(tmp_path / "out/model.onnx").run(None, feed), expected, rounds_to_half=False)
    assert (tmp_path / "out/model.onnx").stat().st_size < 1000
    assert (tmp_path / "out" / outcome.report["data_files"][0]).stat().st_size < 1.1 * 2 * 256 * 512 * 4


ATTENTION = """g (float[batch,seq,8] x) => (float[batch,seq,8] y)
    <int64 i0 = {0}, int64 i1 = {1}, int64[1] zero = {0}, int64[1] one = {1}, int64[2] heads = {2, 4},
     int64[1] width = {8}> {
  shape = Shape(x)  b = Gather(shape, i0)  s = Gather(shape, i1)  bs = Unsqueeze(b, zero)  ss = Unsqueeze(s, zero)
  counted = Range(i0, s, i1)  positions = Cast<to=1>(counted)  column = Unsqueeze(positions, one)
  placed = Add(x, column)
  t = Transpose(w)  q = MatMul(placed, t)
  target = Concat<axis=0>(bs, ss, heads)  split = Reshape(q, target)
  left = Transpose<perm=[0,2,1,3]>(split)  right = Transpose<perm=[0,1,3,2]>(left)
  scores = MatMul(left, right)  weights = Softmax(scores)  mixed = MatMul(weights, left)
  back = Transpose<perm=[0,2,1,3]>(mixed)
  again = Shape(back)  outer = Slice(again, zero, heads_start)  whole = Concat<axis=0>(outer, width)
  joined = Reshape(back, whole)
  is_single = Equal(s, i1)
  y = If(is_single) <then_branch = a () => (float[batch,seq,8] p) { p = Neg(joined) },
                     else_branch = b () => (float[batch,seq,8] r) { r = Relu(joined) }>
}"""


def attention():
    return with_weights(ATTENTION, w=numbers(8, 8) / 16, heads_start=np.array([2]))


def test_a_dynamic_model_still_takes_every_size(tmp_path):
    sizes = [{"batch": batch, "seq": seq} for batch, seq in [(1, 1), (2, 4), (4, 2), (3, 300)]]
    ops = ops_of(simplified(attention(), tmp_path, sizes=sizes))
    assert (ops["Shape"], ops["Concat"], ops["If"]) == (1, 0, 1)


def test_fixed_dims_leave_no_shape_arithmetic_and_every_shape_declared(tmp_path):
    result = simplified(attention(), tmp_path, "--set-dim=batch=2", "--set-dim=seq=300")
    assert not {"Shape", "Range", "If", "Concat", "Gather"} & set(ops_of(result))
    declared = {one.name: one.type.tensor_type.shape.dim for one in [*result.graph.value_info, *result.graph.output]}
    assert all(dim.dim_value > 0 for node in result.graph.node for dim in declared[node.output[0]])


def test_two_dims_of_one_name_may_still_differ(tmp_path):
    text = """g (float[N,seq] source, float[N,seq] target) => (float[?,?] y, float[?,?] z) {
        a = Shape(source) y = ConstantOfShape(a) b = Shape(target) z = ConstantOfShape(b) }"""
    feed = {"source": numbers(2, 3), "target": numbers(2, 5)}
    assert [one.shape for one in session(simplified(model_from(text), tmp_path)).run(None, feed)] == [(2, 3), (2, 5)]


def test_what_follows_from_a_bound_input_is_folded_without_the_option(tmp_path):
    text = """g (float[N,64] x, float[64,64] table, bool flips) => (float[N,64] y) {
        w = If(flips) <then_branch = a () => (float[64,64] t) { t = Transpose(table) },
                       else_branch = b () => (float[64,64] n) { n = Neg(table) }>
        y = MatMul(x, w) }"""
    onnx.save(model_from(text), tmp_path / "in.onnx")
    x, table = numbers(2, 64) / 64, numbers(64, 64)
    np.save(tmp_path / "table.npy", table)
    bindings = ["--bind=flips=true", f"--bind=table={tmp_path / 'table.npy'}"]
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", *bindings).code == 0
    assert ops_of(onnx.load(tmp_path / "out.onnx")) == {"MatMul": 1}
    assert_agree(session(tmp_path / "out.onnx").run(None, {"x": x}), [x @ table.T], rounds_to_half=False)


def test_the_report_sums_up_by_rule(tmp_path):
    chain = " ".join(f"v{i + 1} = Identity(v{i})" for i in range(50))
    onnx.save(model_from(f"g (float[N] v0) => (float[N] y) {{ {chain} y = Neg(v50) }}"), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--simplify")
    assert [(one["rule"], one["message"]) for one in outcome.report["findings"]] == [
        ("no-op", "50 places, 50 nodes fewer")
    ]
    before, after = outcome.report["model"], outcome.report["simplified"]
    assert (before["nodes"], after["nodes"]) == (51, 1)
    assert after["bytes"] == (tmp_path / "out.onnx").stat().st_size


def test_a_plain_repair_simplifies_nothing(tmp_path):
    onnx.save(attention(), tmp_path / "in.onnx")
    assert onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx").verdict == "unchanged"


def test_one_rule_can_be_selected(tmp_path):
    onnx.save(attention(), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--select=constant-expression")
    assert (outcome.code, outcome.rules) == (0, ["constant-expression"])


@pytest.mark.parametrize(
    "node",
    [
        'MaxPool<kernel_shape=[3], dilations=[2], auto_pad="SAME_UPPER">(x)',
        'ConvTranspose<strides=[3], auto_pad="SAME_UPPER">(x, w)',
    ],
)
def test_no_size_is_stored_where_onnxruntime_and_the_standard_disagree(node, tmp_path):
    text = f"""g (float[N,2,8] x) => (float[N,?] y) <int64[1] axis = {{1}}, int64[2] flat = {{0, -1}}>
        {{ t = {node} u = Unsqueeze(t, axis) y = Reshape(u, flat) }}"""
    simplified(with_weights(text, w=numbers(2, 2, 1)), tmp_path)
