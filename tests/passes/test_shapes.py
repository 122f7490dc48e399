"""--set-shape on the ways in which exporters bake a size in, judged by onnxruntime."""

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session


def ints(**lists):
    return " ".join(f"{name} = Constant<value_ints = {values}>()" for name, values in lists.items())


def weight(name, *shape):
    numbers = np.random.default_rng(1).normal(size=np.prod(shape)).round(2).tolist()
    return f"{name} = Constant<value = float{list(shape)} {{{str(numbers)[1:-1]}}}>()"


# The input's shape, the output's, the axis of the output that has the samples, and the nodes.
TRACED = {
    "inferred entry": ([1, 6, 2], [1, 3, 4], 0, f"{ints(s=[1, 3, -1])} y = Reshape(x, s)"),
    "heads merged into the batch": (
        [1, 4, 6],
        [1, 2, 4, 4],
        0,
        f"""{ints(a=[1, 4, 2, 3], b=[2, -1, 3], c=[1, 2, 4, 4])} h = Reshape(x, a) t = Transpose<perm = [0, 2, 1, 3]>(h)
        q = Reshape(t, b) k = Transpose<perm = [0, 2, 1]>(q) s = MatMul(q, k) y = Reshape(s, c)""",
    ),
    "sequence first": (
        [1, 4, 6],
        [4, 1, 6],
        1,
        f"""{ints(a=[4, 6], b=[4, 1, 6])} {weight("w", 6, 6)} t = Transpose<perm = [1, 0, 2]>(x)
        f = Reshape(t, a) g = Gemm(f, w) y = Reshape(g, b)""",
    ),
    "expanded token, traced at 2": (
        [2, 3, 2],
        [2, 4, 2],
        0,
        f"{ints(s=[2, 1, 2])} {weight('w', 1, 1, 2)} t = Expand(w, s) y = Concat<axis = 1>(t, x)",
    ),
    "expanded data, traced at 2": ([2, 1, 3], [2, 4, 3], 0, f"{ints(s=[2, 4, 3])} y = Expand(x, s)"),
    "resized to sizes": ([1, 1, 2, 2], [1, 1, 4, 4], 0, f"{ints(s=[1, 1, 4, 4])} y = Resize(x, , , s)"),
    "sliced whole": ([1, 4], [1, 2], 0, f"{ints(a=[0, 1], b=[1, 3])} y = Slice(x, a, b)"),
    "zero state": (
        [1, 3, 2],
        [3, 1, 1, 2],
        2,
        f"""{ints(s=[1, 1, 2])} {weight("w", 1, 6, 2)} {weight("r", 1, 6, 2)} h = ConstantOfShape(s)
        t = Transpose<perm = [1, 0, 2]>(x) y = GRU<hidden_size = 2>(t, w, r, , , h)""",
    ),
    "computed target": (
        [1, 4, 6],
        [1, 4, 2, 3],
        0,
        f"{ints(a=[1], b=[2, 3])} n = Shape<start = 1, end = 2>(x) s = Concat<axis = 0>(a, n, b) y = Reshape(x, s)",
    ),
    "as_strided": (
        [1, 4],
        [1, 4, 1],
        0,
        f"{ints(s=[-1])} i = Constant<value = int64[1,4,1] {{0, 1, 2, 3}}>() f = Reshape(x, s) y = Gather(f, i)",
    ),
    "in a branch": (
        [1, 2, 2],
        [1, 4],
        0,
        f"""{ints(s=[1, 4])} c = Constant<value = bool {{1}}>() y = If(c) <
        then_branch = t () => (float[1,4] a) {{ a = Reshape(x, s) }},
        else_branch = e () => (float[1,4] b) {{ n = Neg(x) b = Reshape(n, s) }}>""",
    ),
}


def convert(tmp_path, shape, result, nodes, *args):
    model = model_from(f"g (float{shape} x) => (float{result} y) {{ {nodes} }}", opset=17)
    onnx.save(model, tmp_path / "in.onnx")
    return model, onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", *args)


def free_batch(shape):
    return "--set-shape", ",".join(["x=batch", *map(str, shape[1:])])


@pytest.mark.parametrize("name", TRACED)
def test_a_freed_batch_equals_single_runs(name, tmp_path):
    shape, result, axis, nodes = TRACED[name]
    model, outcome = convert(tmp_path, shape, result, nodes, *free_batch(shape))
    assert (outcome.code, outcome.verdict) == (0, "equal"), outcome.printed

    freed = session(tmp_path / "out.onnx")
    assert freed.get_outputs()[0].shape[axis] == "batch"
    x = np.random.default_rng(0).normal(size=[4 * shape[0], *shape[1:]]).astype("f4")
    singles = np.concatenate([session(model).run(None, {"x": part})[0] for part in np.split(x, 4)], axis)
    np.testing.assert_allclose(freed.run(None, {"x": x})[0], singles, atol=1e-5)
    np.testing.assert_allclose(freed.run(None, {"x": x[:3]})[0], singles.take(range(3), axis), atol=1e-5)
    assert onnxfix(tmp_path / "out.onnx", tmp_path / "again.onnx", *free_batch(shape)).report["status"] == "clean"


def test_two_axes_are_freed_together(tmp_path):
    nodes = f"{ints(a=[1, 4, 2, 3], b=[8, 3])} h = Reshape(x, a) y = Reshape(h, b)"
    _, outcome = convert(tmp_path, [1, 4, 6], [8, 3], nodes, "--set-shape", "x=batch,length,6")
    assert outcome.code == 0, outcome.printed
    x = np.arange(2 * 7 * 6, dtype="f4").reshape(2, 7, 6)
    np.testing.assert_array_equal(session(tmp_path / "out.onnx").run(None, {"x": x})[0], x.reshape(-1, 3))


def test_every_blocking_node_is_listed(tmp_path):
    nodes = f"{weight('w', 1, 4, 2)} a = Add(x, w) b = Mul(x, w) y = Sub(a, b)"
    _, outcome = convert(tmp_path, [1, 4, 2], [1, 4, 2], nodes, "--set-shape", "x=1,length,2")
    assert outcome.code == 1
    assert [finding["location"] for finding in outcome.report["findings"]] == ["main/Add(a)", "main/Mul(b)"]


def test_a_model_that_mixes_samples_is_refused(tmp_path):
    _, outcome = convert(
        tmp_path, [1, 4], [1, 4], "m = CumSum(x, a) y = Neg(m) a = Constant<value_int = 0>()", *free_batch([1, 4])
    )
    assert (outcome.code, outcome.verdict) == (1, "differs"), outcome.printed
    assert "sample 1" in outcome.printed


@pytest.mark.parametrize(
    ("args", "says"),
    [
        (["--set-shape", "z=1,4"], "no input 'z'"),
        (["--set-shape", "x=4"], "gives 1 dim for 'x'"),
        (["--set-shape", "x=-1,4"], "not the size"),
        (["--set-dim", "btch=2"], "did you mean 'batch'"),
    ],
)
def test_wrong_options_are_usage_errors(args, says, tmp_path):
    _, outcome = convert(tmp_path, "[batch,4]", "[batch,4]", "y = Neg(x)", *args)
    assert outcome.code == 2
    assert says in outcome.printed
