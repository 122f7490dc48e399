"""--precision on what float16 breaks. onnxruntime computes float16 in float32, so it can't show an overflow:
the results are run by onnx's NumPy evaluator as well."""

import numpy as np
import onnx
import onnx.reference
import pytest
from program import model_from, onnxfix, session

X = np.random.default_rng(0).normal(size=(3, 4)).astype("f4")
WEIGHTS = """float[4,4] w = {1, -2, 0.3, 4, 0.5, 1, -1, 2, 0.1, 3, 1, -1, 2, 0.7, -3, 1}, float big = {3000},
    float tiny = {1e-12}, float small = {1e-3}, float one = {1}, int64[2] same = {-1, 4}"""


def convert(tmp_path, nodes, *args):
    model = model_from(f"g (float[N,4] x) => (float[N,4] y) <{WEIGHTS}> {{ h = MatMul(x, w) {nodes} }}", opset=17)
    onnx.save(model, tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--precision", "fp16", *args)
    assert outcome.code == 0, outcome.printed
    again = onnxfix(tmp_path / "out.onnx", tmp_path / "again.onnx", "--precision", "fp16", *args)
    assert again.report["status"] == "clean", again.printed
    return model, onnx.shape_inference.infer_shapes(onnx.load(tmp_path / "out.onnx")), outcome


def half_values(model):
    return {
        value.name for value in model.graph.value_info if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
    }


def assert_close(model, result, x):
    expected = session(model).run(None, {"x": x})[0]
    for runner in session(result), onnx.reference.ReferenceEvaluator(result):
        np.testing.assert_allclose(runner.run(None, {"x": x})[0], expected, atol=1e-2 * np.abs(expected).max())


NORM = "q = Mul(h, h) v = ReduceMean<axes = [1]>(q) e = Add(v, tiny) r = Sqrt(e) n = Div(h, r) y = Neg(n)"


@pytest.mark.parametrize(
    ("nodes", "kept", "x"),
    [
        ("a = Mul(h, big) b = Mul(a, big) c = Div(b, big) d = Div(c, big) y = Neg(d)", "b", X),
        ("a = Mul(h, small) b = Mul(a, small) c = Mul(b, small) d = Div(c, b) y = Add(h, d)", "c", X),
        ("a = Add(h, big) b = Reshape(a, same) c = Sub(b, big) y = Neg(c)", "abc", X),
        (NORM, "qver", X * np.array([[0], [1], [300]], "f4")),
    ],
    ids=["overflow", "underflow", "cancellation", "norm of zeros and of large rows"],
)
def test_what_would_break_stays_in_float32(nodes, kept, x, tmp_path):
    model, result, outcome = convert(tmp_path, nodes)
    assert "h" in half_values(result)
    assert not half_values(result) & set(kept)
    assert outcome.report["verification"]["end_to_end_diff"] > 0
    assert_close(model, result, x)


def test_the_users_data_shows_an_overflow(tmp_path):
    nodes = "a = Add(h, h) y = Mul(a, small)"
    assert "a" in half_values(convert(tmp_path, nodes)[1])
    np.save(tmp_path / "x.npy", 30000 * X)
    model, result, _ = convert(tmp_path, nodes, "--input", f"x={tmp_path / 'x.npy'}")
    assert "a" not in half_values(result)
    assert_close(model, result, 30000 * X)


def test_errors_that_grow_keep_the_start_in_float32(tmp_path):
    # Each step doubles the angle whose cosine it is given.
    steps = " ".join(f"q{i} = Mul(s{i}, s{i}) m{i} = Add(q{i}, q{i}) s{i + 1} = Sub(m{i}, one)" for i in range(8))
    model, result, outcome = convert(tmp_path, f"s0 = Softsign(h) {steps} y = MatMul(s8, w)")
    assert "errors that grow" in outcome.printed
    assert "s1" not in half_values(result)
    assert half_values(result)
    assert_close(model, result, X)


def test_a_transposed_batch_loads_in_onnxruntime(tmp_path):
    nodes = """s = Constant<value_ints = [-1, 1, 4]>() r = Reshape(h, s) t = Transpose<perm = [1, 0, 2]>(r)
        m = MatMul(t, w) y = Reshape(m, same)"""
    model, result, _ = convert(tmp_path, nodes)
    assert "t" not in half_values(result)
    assert_close(model, result, X)


def test_sizes_stay_exact(tmp_path):
    nodes = "s = Shape<end = 1>(x) f = Cast<to = 1>(s) g = Mul(f, small) y = Mul(h, g)"
    model, result, _ = convert(tmp_path, nodes)
    assert not half_values(result) & {"f", "g"}
    assert_close(model, result, np.tile(X, (30000, 1)))


def test_external_weights_stay_in_their_file(tmp_path):
    model = model_from(
        "g (float[N,4] x) => (float[N,4] y) { h = MatMul(x, up) b = Add(h, far) c = Tanh(b) y = MatMul(c, down) }"
    )
    random = np.random.default_rng(0)
    for name, shape, scale in ("up", (4, 4096), 1), ("far", (4096,), 1e6), ("down", (4096, 4), 1):
        model.graph.initializer.append(
            onnx.numpy_helper.from_array(scale * random.normal(size=shape).astype("f4"), name)
        )
    expected = session(model).run(None, {"x": X})[0]
    onnx.save(model, tmp_path / "in.onnx", save_as_external_data=True, location="weights.bin")
    (tmp_path / "out").mkdir()
    for output in tmp_path / "out/out.onnx", tmp_path / "beside.onnx":
        assert onnxfix(tmp_path / "in.onnx", output, "--precision", "fp16").code == 0
        np.testing.assert_allclose(session(output).run(None, {"x": X})[0], expected, atol=0.2)
    assert (tmp_path / "out/weights.bin").stat().st_size == 2 * 4 * 4096 * 2 + 4096 * 4
    np.testing.assert_array_equal(session(tmp_path / "in.onnx").run(None, {"x": X})[0], expected)


def test_widening_a_model_that_overflows(tmp_path):
    text = """g (float16[N] x) => (float16[N] y) <float16 k = {27648}> {
        a = Mul(x, k) b = Mul(a, k) c = Div(b, k) y = Div(c, k) }"""  # k is 4096.
    onnx.save(model_from(text), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--precision", "fp32")
    assert (outcome.code, outcome.verdict) == (0, "equal"), outcome.printed
    x = X.ravel().astype("f2")
    np.testing.assert_array_equal(
        onnx.reference.ReferenceEvaluator(str(tmp_path / "out.onnx")).run(None, {"x": x})[0], x
    )


def test_widening_a_model_that_another_converter_broke(tmp_path):
    text = """g (float[N,2] x, int64[N,2] mask) => (float[N,2] y) <float16 k = {16384}, float16[N,2] m> {
        h = Cast<to = 10>(x) m = Cast<to = 1>(mask) a = Mul(m, k) b = Add(a, h) y = Cast<to = 1>(b) }"""  # k is 2.
    onnx.save(model_from(text), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--precision", "fp32")
    assert (outcome.code, outcome.rules) == (0, ["fp16-stale-cast", "precision"]), outcome.printed
    x, mask = X[:, :2], np.array([[0, 1]] * 3)
    np.testing.assert_allclose(session(tmp_path / "out.onnx").run(None, {"x": x, "mask": mask})[0], x + 2 * mask)
