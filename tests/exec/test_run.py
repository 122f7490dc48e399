"""The run command."""

import io

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import call, model_from


@pytest.fixture
def run(tmp_path):
    def run(text, *args):
        model = model_from(text, opset=21, ir_version=10)
        model.opset_import.add(domain="ai.onnx.ml", version=3)
        onnx.save(model, tmp_path / "model.onnx")
        return call("run", "model.onnx", *args, cwd=tmp_path)

    return run


NEGATE = "g (float[n, 2] x) => (float[n, 2] y) { y = Neg(x) }"
X = np.array([[1, 2], [3, 4]], "f")


def test_makes_up_inputs_and_saves_them(run, tmp_path):
    done = run(NEGATE, "--test-dim", "n=5", "--save", "a")
    x, y = np.load(tmp_path / "a/x.npy"), np.load(tmp_path / "a/y.npy")
    assert "made up x: float[5,2]" in done.stdout
    assert x.shape == (5, 2) and x.any() and (y == -x).all()
    assert "matches exactly" in run(NEGATE, "--test-data", "a").stdout
    for seed, same in ((0, True), (1, False)):
        run(NEGATE, "--test-dim", "n=5", "--save", "b", "--save-format", "pb", "--seed", seed)
        assert np.array_equal(numpy_helper.to_array(onnx.load_tensor(tmp_path / "b/input_0.pb")), x) == same


def test_takes_values(run):
    assert "y: float[2,2] {-1, -2, -3, -4}" in run(NEGATE, "--input", "x=1,2,3,4").stdout


@pytest.mark.parametrize("save", [np.savez, np.savez_compressed])
def test_compares_with_an_archive(run, tmp_path, save):
    save(tmp_path / "data.npz", X.astype(float), y=-X * 1.01)
    done = run(NEGATE, "--test-data", "data.npz")
    assert done.returncode == 1 and "4 of 4 elements differ by up to 0.04" in done.stdout
    assert run(NEGATE, "--test-data", "data.npz", "--rtol", 0.02).returncode == 0


def test_refuses_a_damaged_archive(run, tmp_path):
    np.savez(archive := io.BytesIO(), x=X)
    (tmp_path / "data.npz").write_bytes(archive.getvalue().replace(X.tobytes(), (-X).tobytes()))
    done = run(NEGATE, "--test-data", "data.npz")
    assert done.returncode == 2 and "damaged" in done.stderr


@pytest.mark.parametrize(
    ("element", "array", "version"),
    [
        ("float", np.asfortranarray(np.arange(24, dtype=">f4").reshape(2, 3, 4)), (1, 0)),
        ("float16", np.array(1.5, "e"), (2, 0)),
        ("bool", np.array([True, False]), (3, 0)),
        ("complex64", np.array([1 + 2j], ">c8"), (1, 0)),
        ("uint64", np.zeros((0, 3), "u8"), (1, 0)),
        ("string", np.array([["größe", "😀"], ["", "a"]], ">U7").T, (1, 0)),
        ("string", np.array([b"bytes", b""]), (1, 0)),
    ],
)
def test_arrays_pass_through(run, tmp_path, element, array, version):
    with open(tmp_path / "in.npy", "wb") as file:
        np.lib.format.write_array(file, array, version)
    run(f"g ({element}[] x) => ({element}[] y) {{ y = Identity(x) }}", "--input", "x=in.npy", "--save", "out")
    result = np.load(tmp_path / "out/y.npy")
    assert result.shape == array.shape and (result == (array.astype(str) if element == "string" else array)).all()


@pytest.mark.parametrize(
    ("op", "expected"),
    [
        ("DictVectorizer<int64_vocabulary = [3, 2, 1]>", "{1.5, 0, 0.5}"),
        ("CastMap", "{0.5, 1.5}"),
        ('CastMap<cast_to = "TO_INT64", map_form = "SPARSE", max_map = 5>', "{0, 0, 0, 1, 0}"),
    ],
)
def test_takes_a_map(run, tmp_path, op, expected):
    (tmp_path / "map.pb").write_bytes(
        numpy_helper.from_dict({3: np.float32(1.5), 1: np.float32(0.5)}).SerializeToString()
    )
    assert expected in run(f"g (map(int64, float) x) => (y) {{ y = ai.onnx.ml.{op}(x) }}", "--input", "x=map.pb").stdout


def test_names_the_first_nan_and_infinity(run):
    done = run("g (float[1] x) => (float[1] z) { w = Neg(x) y = Log(w) z = Sub(y, y) }", "--input", "x=0", "-v")
    lines = {line.split(":")[0]: line for line in done.stdout.splitlines()}
    assert "Log" in lines["first infinity"] and "Sub" in lines["first NaN"] and "Neg (1 call)" in done.stdout


def test_text_from_the_model_cannot_steer_the_terminal(run):
    done = run('g () => (string y) { y = Constant<value_string = "\x1b[2J">() }')
    assert done.returncode == 0 and "\x1b" not in done.stdout and "[2J" in done.stdout


@pytest.mark.parametrize(
    ("args", "cause"),
    [
        (["--input", "z=1"], "no input 'z'"),
        (["--input", "x=1,2,3"], "3 values don't fit"),
        (["--input", "x=objects.npy"], "pickled"),
        (["--test-data", "nowhere"], "No such file"),
        (["--test-data", "only_y"], "not the inputs 'x'"),
        (["--test-data", "only_y", "--save", "./only_y"], "would overwrite"),
    ],
)
def test_wrong_usage(run, tmp_path, args, cause):
    (tmp_path / "only_y").mkdir()
    np.save(tmp_path / "only_y/y.npy", X)
    np.save(tmp_path / "objects.npy", np.array(["a"], object))
    done = run(NEGATE, *args)
    assert done.returncode == 2 and cause in done.stderr


TREE = (
    "ai.onnx.ml.TreeEnsembleRegressor<n_targets = 1, nodes_treeids = [0, 0], nodes_nodeids = [0, 1], "
    'nodes_featureids = [0, 0], nodes_values = [0.0, 0.0], nodes_modes = ["BRANCH_LEQ", "LEAF"], '
    "nodes_truenodeids = [1, 0], nodes_falsenodeids = [1, 0], "
    "target_treeids = [0], target_nodeids = [1], target_ids = [0], target_weights = [1.0]>(x)"
)
FOREVER = 'Loop<body = b (int64 i, bool c, s) => (d, t) { d = Identity(c) t = Neg(s) }>("", yes, x)'


@pytest.mark.parametrize(
    ("node", "cause"),
    [
        ("Conv(x, x)", "Conv(float[2], float[2])"),
        ("Gather(x, huge)", "out of range"),
        ("Div(huge, zero)", "divided by zero"),
        ("Mod(huge, zero)", "zero"),
        ("Expand(x, huge)", "overflows"),
        ("ConstantOfShape(large)", "--max-memory"),
        (FOREVER, "--timeout"),
        (
            "If<then_branch = t () => (a) { a = Div(huge, zero) }, else_branch = e () => (b) { b = Neg(x) }>(yes)",
            "then_branch",
        ),
        (TREE.replace("falsenodeids = [1", "falsenodeids = [0"), "cycle"),
        (TREE.replace("falsenodeids = [1", "falsenodeids = [7"), "no node 7"),
        (TREE.replace("featureids = [0, 0]", "featureids = [0]"), "'nodes_featureids' has 1 entries"),
        (TREE.replace("featureids = [0", "featureids = [2"), "read 3 features"),
        (TREE.replace("target_ids = [0", "target_ids = [1"), "no class or target 1"),
    ],
)
def test_bad_models_fail_with_the_cause(run, node, cause):
    constants = (
        "float[2] x = {1, 2}, int64 zero = {0}, bool yes = {1}, int64[1] large = {1000000000000}, "
        "int64[3] huge = {4294967296, 4294967296, 1}"
    )
    done = run(f"g () => (y) <{constants}> {{ y = {node} }}", "--timeout", 0.5 if node == FOREVER else 60)
    assert done.returncode == 1 and cause in done.stderr and "main/" in done.stderr


def test_random_ops_draw_anew_in_each_node_and_each_turn(tmp_path):
    text = """g () => (float[3,4] turns, float[4] other) <int64 three = {3}, bool yes = {1}> {
        other = RandomUniform<shape = [4]>()
        turns = Loop(three, yes) <body = turn (int64 i, bool go) => (bool on, float[4] drawn) {
            on = Identity(go)
            drawn = RandomUniform<shape = [4]>()
        }>
    }"""
    onnx.save(model_from(text), tmp_path / "model.onnx")
    assert call("run", "model.onnx", "--save", "data", cwd=tmp_path).returncode == 0
    assert len({*np.load(tmp_path / "data/turns.npy").flat, *np.load(tmp_path / "data/other.npy")}) == 16
