"""--precision fp16 is right on the inputs that a model is made for, without being given any.

onnxruntime computes float16 in float32 on a CPU, so the results run in onnx's NumPy evaluator, which doesn't.
"""

import numpy as np
import onnx
import onnx.reference
import pytest
from program import in_parallel, model_from, onnxfix, session

RANDOM = np.random.default_rng(0)


def normal(*shape, scale=1.0):
    return (scale * RANDOM.normal(size=shape)).astype("f4")


def model_with(text, **weights):
    model = model_from(text, opset=17)
    model.opset_import.append(onnx.helper.make_opsetid("ai.onnx.ml", 3))
    for name, numbers in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(numbers, "f4"), name))
    return model


def to_half(model, folder, *args):
    onnx.save(model, folder / "in.onnx")
    outcome = onnxfix(folder / "in.onnx", folder / "out.onnx", "--precision", "fp16", *args)
    assert outcome.code == 0, outcome.printed
    return onnx.load(folder / "out.onnx"), outcome


def error_in_true_half(model, result, x):
    expected, got = (onnx.reference.ReferenceEvaluator(one).run(None, {"x": x})[0] for one in (model, result))
    return np.abs(got - expected).max() / np.abs(expected).max()


def ops_in_half(result):
    inferred = onnx.shape_inference.infer_shapes(result).graph
    halves = {
        value.name for value in inferred.value_info if value.type.tensor_type.elem_type == onnx.TensorProto.FLOAT16
    }
    return {node.op_type for node in inferred.node if node.output[0] in halves} - {"Cast"}


CASES = {
    "ids given as floats": (
        "g (float[N,3] x) => (float[N,3,4] y) {"
        " a = Add(x, one) i = Cast<to = 7>(a) e = Gather(table, i) y = MatMul(e, w) }",
        {"one": 1, "table": normal(5000, 4), "w": normal(4, 4)},
        np.array([[2050, 3002, 4444]], "f4"),
    ),
    "a sum over a long axis": (
        "g (float[1,T,8] x) => (float[1,1,8] y) <int64[1] axes = {1}> {"
        " h = MatMul(x, w) a = Abs(h) y = ReduceSum(a, axes) }",
        {"w": normal(8, 8)},
        normal(1, 60000, 8),
    ),
    "a product over a long axis": (
        "g (float[T,8] x) => (float[8,8] y) { h = MatMul(x, w) t = Transpose(h) y = MatMul(t, h) }",
        {"w": normal(8, 8)},
        normal(30000, 8),
    ),
    "a white image": (
        "g (float[N,3,9,9] x) => (float[N,2,1,1] y) { c = Conv(x, w) y = Relu(c) }",
        {"w": 1.2 + normal(2, 3, 9, 9)},
        np.full((1, 3, 9, 9), 255, "f4"),
    ),
    "a whisper": (
        "g (float[N,32] x) => (float[N,4] y) { h = MatMul(x, w) p = Mul(h, h) m = MatMul(p, mel) y = Log(m) }",
        {"w": normal(32, 16, scale=0.2), "mel": np.abs(normal(16, 4))},
        normal(2, 32, scale=1e-4),
    ),
    "features far from 0": (
        "g (float[N,2] x) => (float[N,4] y) { c = Sub(x, mean) z = Div(c, spread) y = MatMul(z, w) }",
        {"mean": [52.52, 1999], "spread": [0.01, 3], "w": normal(2, 4)},
        np.array([[52.513, 2001.3], [52.531, 1995.6]], "f4"),
    ),
    "a BatchNormalization's running mean": (
        "g (float[N,2] x) => (float[N,4] y) { z = BatchNormalization(x, gain, bias, mean, variance) y = MatMul(z, w) }",
        {"gain": [1, 1], "bias": [0, 0], "mean": [3e5, 1013], "variance": [1e8, 0.25], "w": normal(2, 4)},
        np.array([[3.1e5, 1013.3], [2.9e5, 1012.6]], "f4"),
    ),
    "Fourier features of a timestep": (
        "g (float[N,2] x) => (float[N,4] y) { a = MatMul(x, frequencies) s = Sin(a) y = MatMul(s, w) }",
        {"frequencies": normal(2, 600), "w": normal(600, 4)},
        np.array([[999, 640]], "f4"),
    ),
    "a threshold": (
        "g (float[N,1] x) => (float[N,1] y) { h = MatMul(x, w) b = Greater(h, limit) y = Cast<to = 1>(b) }",
        {"w": [[1]], "limit": 1000.1},
        np.array([[1000.05], [1000.15]], "f4"),
    ),
}


@pytest.mark.parametrize(("text", "weights", "x"), CASES.values(), ids=CASES)
def test_real_inputs_are_unlike_noise(text, weights, x, tmp_path):
    model = model_with(text, **weights)
    assert error_in_true_half(model, to_half(model, tmp_path)[0], x) < 0.01


def layers(**more):
    text = "g (float[N,64] x) => (float[N,64] y) { [up] h = MatMul(x, v) r = Relu(h) [down] y = Gemm(r, w) }"
    return model_with(text, v=normal(64, 64, scale=0.2), w=normal(64, 64, scale=0.1), **more)


def test_a_stated_range_replaces_the_guess(tmp_path):
    model, x = layers(), RANDOM.uniform(0, 60000, (4, 64)).astype("f4")
    assert "MatMul" in ops_in_half(to_half(model, tmp_path)[0])
    result, outcome = to_half(model, tmp_path, "--input-range", "x=0:60000")
    assert error_in_true_half(model, result, x) < 0.01
    assert "x in 0:60000" in outcome.printed
    # The nodes stay in float32 now, but the file is half the size all the same.
    assert not ops_in_half(result)
    assert result.ByteSize() < 0.52 * model.ByteSize()
    again = onnxfix(tmp_path / "out.onnx", tmp_path / "again.onnx", "--precision", "fp16")
    assert again.report["status"] == "clean"


@pytest.mark.parametrize("name", ["x", "sound"])
def test_a_range_follows_a_renamed_input(name, tmp_path):
    _, outcome = to_half(layers(), tmp_path, "--rename", "x=sound", "--input-range", f"{name}=-9:9")
    assert "sound in -9:9" in outcome.printed


def test_the_range_comes_from_the_mean_and_the_divisor(tmp_path):
    text = """g (float[1,3,8,8] x) => (float[1,2,8,8] y) {
        a = Div(x, top) b = Sub(a, mean) c = Div(b, spread) y = Conv(c, w) }"""
    model = model_with(text, top=255, mean=np.full((3, 1, 1), 0.5), spread=0.2, w=normal(2, 3, 1, 1))
    result, outcome = to_half(model, tmp_path)
    low, high = outcome.report["verification"]["runs"][0].removeprefix("x in ").split(":")
    assert (float(low), float(high)) == pytest.approx((0, 255), abs=0.01)
    assert ops_in_half(result) == {"Conv"}


@pytest.mark.parametrize("name", ["Gemm", "down"])
def test_keep_fp32_keeps_a_node_and_its_weight(name, tmp_path):
    result, _ = to_half(layers(), tmp_path, "--keep-fp32", f"{name},Softmax")
    assert ops_in_half(result) == {"MatMul", "Relu"}
    assert {weight.name: weight.data_type for weight in result.graph.initializer} == {"v": 10, "w": 1}


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["--keep-fp32", "dowm"], "did you mean 'down'"),
        (["--input-range", "z=0:1"], "no input 'z'"),
        (["--input-range", "x=1:0"], "1:0"),
        (["--without", "float16"], "float16"),
    ],
)
def test_wrong_usage(args, message, tmp_path):
    onnx.save(layers(), tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--precision", "fp16", *args)
    assert outcome.code == 2
    assert message in outcome.printed and "internal error" not in outcome.printed


def test_the_seed_changes_nothing(tmp_path):
    model = layers()
    (first, one), (second, other) = (to_half(model, tmp_path, "--seed", seed) for seed in (0, 7))
    assert first == second
    assert one.report["verification"] == other.report["verification"]
    assert 0 < one.report["verification"]["end_to_end_share"] < 0.005


def test_nothing_before_a_tree_is_rounded(tmp_path):
    tree = """nodes_treeids = [0, 0, 0], nodes_nodeids = [0, 1, 2], nodes_featureids = [0, 0, 0],
        nodes_modes = ["BRANCH_LEQ", "LEAF", "LEAF"], nodes_values = [0.3, 0.0, 0.0], nodes_truenodeids = [1, 0, 0],
        nodes_falsenodeids = [2, 0, 0], target_treeids = [0, 0], target_nodeids = [1, 2], target_ids = [0, 0],
        target_weights = [1.0, 2.0], n_targets = 1"""
    text = f"g (float[N,64] x) => (float[N,1] y) {{ h = MatMul(x, w) y = ai.onnx.ml.TreeEnsembleRegressor<{tree}>(h) }}"
    model = model_with(text, w=normal(64, 64))
    result, outcome = to_half(model, tmp_path)
    assert result == model
    assert "nothing can be saved" in outcome.printed and "a tree's splits" in outcome.printed


def test_labels_that_rounding_would_flip(tmp_path):
    text = "g (float[N,8] x) => (int64[N,1] y) { h = MatMul(x, w) s = Add(h, offset) y = ArgMax<axis = 1>(s) }"
    model, x = model_with(text, w=normal(8, 8, scale=0.3), offset=4000), normal(500, 8)
    result, _ = to_half(model, tmp_path)
    labels = onnx.reference.ReferenceEvaluator(result).run(None, {"x": x})[0]
    assert np.mean(labels == session(model).run(None, {"x": x})[0]) > 0.99


def test_both_branches_of_a_switch_are_converted(tmp_path):
    branch = "{} () => (float[N,64] {{0}}) {{{{ {{0}} = MatMul(x, {}) }}}}"
    text = f"""g (float[N,64] x, bool[1] use_cache_branch) => (float[N,64] y) {{
        y = If(use_cache_branch) <then_branch = {branch.format("a", "v").format("p")},
                                  else_branch = {branch.format("b", "w").format("q")}> }}"""
    model = model_with(text, v=normal(64, 64), w=normal(64, 64))
    result, _ = to_half(model, tmp_path)
    assert result.ByteSize() < 0.52 * model.ByteSize()
    for switch in True, False:
        feed = {"x": normal(2, 64), "use_cache_branch": np.array([switch])}
        np.testing.assert_allclose(session(result).run(None, feed)[0], session(model).run(None, feed)[0], atol=0.05)


def random_network(seed):
    """A scaler, then layers of any gain, some with a large bias that a normalization takes away again."""
    random = np.random.default_rng(seed)
    mean, spread = random.normal(size=40) * 10 ** random.uniform(0, 5), 10 ** random.uniform(-1, 3, 40)
    weights, nodes = {"mean": mean, "spread": spread, "ones": np.ones(40)}, ["c = Sub(x, mean) h0 = Div(c, spread)"]
    for i in range(4):
        weights[f"w{i}"] = random.normal(size=(40, 40)) / 6 * 10 ** random.uniform(-1, 1.5)
        weights[f"b{i}"] = random.normal(size=40) / 10 + random.choice([0, 0, 500])
        last = random.choice([f"Relu(a{i})", f"Softsign(a{i})", f"LayerNormalization(a{i}, ones)"])
        nodes.append(f"m{i} = MatMul(h{i}, w{i}) a{i} = Add(m{i}, b{i}) h{i + 1} = {last}")
    model = model_with(f"g (float[N,40] x) => (float[N,40] h4) {{ {' '.join(nodes)} }}", **weights)
    return model, (mean + spread * random.normal(size=(16, 40))).astype("f4")


def test_random_networks(tmp_path):
    def judge(seed):
        model, x = random_network(seed)
        (tmp_path / str(seed)).mkdir()
        result, _ = to_half(model, tmp_path / str(seed))
        assert error_in_true_half(model, result, x) < 0.02, seed
        return result.ByteSize() / model.ByteSize()

    assert np.median(in_parallel(judge, range(40))) < 0.6
