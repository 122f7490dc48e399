"""With test data from the source framework, the unsafe fixes that make the outputs match are found and kept."""

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

X = np.random.default_rng(0).normal(size=(2, 3, 3, 3)).astype("f4")
SLOPE, MEAN, VARIANCE = (np.array(v, "f4").reshape(3, 1, 1) for v in ([0.1, 0.5, 2], [1, 0, -1], [1, 2, 3]))
WEIGHTS = """float[3] slope = {0.1, 0.5, 2}, float[3] mean = {1, 0, -1}, float[3] variance = {1, 2, 3},
    float[3] ones = {1, 1, 1}, float[3] zeros = {0, 0, 0},
    float root = {1.4142135}, float one = {1}, float half = {0.5}"""

PRELU = "{0} = PRelu({1}, slope)\n"
TRAINING = "{0}, {0}_mean, {0}_var = BatchNormalization<training_mode = 1>({1}, ones, zeros, mean, variance)\n"
GELU = "d = Div({1}, root) e = Erf(d) a = Add(e, one) m = Mul({1}, a) {0} = Mul(m, half)\n"


def prelu(x, slope=SLOPE):
    return np.where(x < 0, slope * x, x)


def normalized(x):
    return (x - MEAN) / np.sqrt(VARIANCE + np.float32(1e-5))


def repair(tmp_path, nodes, graph="g", **expected):
    outputs = ", ".join(f"float[2,3,3,3] {name}" for name in expected)
    model = model_from(f"{graph} (float[2,3,3,3] x) => ({outputs}) <{WEIGHTS}> {{ {nodes} }}", opset=15)
    onnx.save(model, tmp_path / "in.onnx")
    np.savez(tmp_path / "data.npz", x=X, **expected)
    return onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--test-data", tmp_path / "data.npz")


def assert_repaired(tmp_path, nodes, rules, y, graph="g"):
    outcome = repair(tmp_path, nodes, graph, y=y)
    assert (outcome.code, outcome.verdict) == (0, "matches-test-data"), outcome.printed
    assert [finding["rule"] for finding in outcome.report["findings"] if finding["fixed"]] == rules
    np.testing.assert_allclose(session(tmp_path / "out.onnx").run(None, {"x": X})[0], y, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("alpha", [1, 0.25, 0.7])
def test_finds_the_alpha_of_an_elu(tmp_path, alpha):
    elu = np.where(X < 0, alpha * np.expm1(X), X)
    assert_repaired(tmp_path, GELU.format("y", "x"), ["elu-exported-as-gelu"], elu, graph="mxnet_converted_model")


def test_finds_the_axis_of_a_slope(tmp_path):
    assert_repaired(tmp_path, PRELU.format("y", "x"), ["prelu-slope"], prelu(X))


def test_finds_a_training_flag(tmp_path):
    assert_repaired(tmp_path, TRAINING.format("y", "x"), ["training-mode"], normalized(X))


def test_finds_the_axis_of_a_square_quantized_weight(tmp_path):
    nodes = "q = Constant<value = int8[3,3] {1, 2, 3, 4, 5, 6, 7, 8, 9}>() w = DequantizeLinear(q, slope) y = Mul(x, w)"
    weight = np.arange(1, 10, dtype="f4").reshape(3, 3) * SLOPE.reshape(3, 1)
    assert_repaired(tmp_path, nodes, ["qdq-axis"], X * weight)


def test_finds_two_defects_at_once(tmp_path):
    nodes = TRAINING.format("n", "x") + PRELU.format("y", "n")
    assert_repaired(tmp_path, nodes, ["training-mode", "prelu-slope"], prelu(normalized(X)))


def test_keeps_the_smallest_set(tmp_path):
    # Nothing is negative at the PRelu, so fixing it too would match as well.
    nodes = TRAINING.format("n", "x") + "a = Abs(n)\n" + PRELU.format("y", "a")
    assert_repaired(tmp_path, nodes, ["training-mode"], np.abs(normalized(X)))


def test_fixes_one_of_two_alike(tmp_path):
    nodes = PRELU.format("p", "x") + PRELU.format("y", "p")
    assert_repaired(tmp_path, nodes, ["prelu-slope"], prelu(prelu(X), SLOPE.ravel()))


def test_leaves_a_model_that_matches(tmp_path):
    assert_repaired(tmp_path, PRELU.format("y", "x"), [], prelu(X, SLOPE.ravel()))
    assert (tmp_path / "out.onnx").read_bytes() == (tmp_path / "in.onnx").read_bytes()


def test_says_how_far_off_each_output_is(tmp_path):
    nodes = PRELU.format("y", "x") + "z = Neg(x) right = Abs(x)"
    outcome = repair(tmp_path, nodes, y=prelu(X, SLOPE.ravel()) + 2, z=0.5 - X, right=np.abs(X))
    assert (outcome.code, outcome.verdict) == (1, "differs")
    assert "output 'y': 54 of 54 elements differ by up to 2;" in outcome.printed
    assert "output 'z': 54 of 54 elements differ by up to 0.5;" in outcome.printed
    assert "'right'" not in outcome.printed
    assert not (tmp_path / "out.onnx").exists()
