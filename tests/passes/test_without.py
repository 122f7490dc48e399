"""--without an op, on the ONNX project's own tests of that op."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
OPS = ["Einsum", "ScatterND", "Gemm", "Mean", "Sinh", "Cosh", "Tan", "GlobalAveragePool", "GlobalMaxPool"]
CASES = [(op, folder) for op in OPS for folder in sorted(NODE_TESTS.glob(f"test_{op.lower()}*"))]


def converted(model, op, folder):
    onnx.save(model, folder / "in.onnx")
    outcome = onnxfix(folder / "in.onnx", folder / "out.onnx", "--without", op)
    assert outcome.verdict == "equal", outcome.printed
    assert op not in {node.op_type for node in onnx.load(folder / "out.onnx").graph.node}
    return session(folder / "out.onnx")


@pytest.mark.parametrize(
    ("op", "folder"), [c for c in CASES if "tanh" not in c[1].name], ids=lambda v: getattr(v, "name", v)
)
def test_node_test(tmp_path, op, folder):
    def stored(kind):
        files = sorted(folder.glob(f"test_data_set_0/{kind}_*.pb"))
        return [onnx.numpy_helper.to_array(onnx.load_tensor(file)) for file in files]

    model = onnx.load(folder / "model.onnx")
    inputs = dict(zip((value.name for value in model.graph.input), stored("input"), strict=True))
    [y] = converted(model, op, tmp_path).run(None, inputs)
    np.testing.assert_allclose(y, stored("output")[0], rtol=1e-3, atol=1e-6, strict=True)


@pytest.mark.parametrize(
    "equation",
    ["bhid,bhjd->bhij", "abc,cde->ebda", "ab,bc,cd", "a,b", "ab,ab->", "abb,bc->ac", "...ab,...b->...a", "abcd,dca->b"],
)
def test_einsum_on_dynamic_dims(tmp_path, equation):
    terms = equation.partition("->")[0].replace("...", "z").split(",")
    rng = np.random.default_rng(0)
    inputs = {f"x{i}": rng.normal(size=[2 + ord(c) % 4 for c in term]).astype("f") for i, term in enumerate(terms)}
    expected = np.einsum(equation, *inputs.values())
    declared = ", ".join(f"float[{','.join(term)}] x{i}" for i, term in enumerate(terms))
    result = f"float[{','.join('?' * expected.ndim)}]" if expected.ndim else "float"
    model = model_from(f'g ({declared}) => ({result} y) {{ y = Einsum<equation = "{equation}">({", ".join(inputs)}) }}')
    np.testing.assert_allclose(converted(model, "Einsum", tmp_path).run(None, inputs)[0], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("ops", "text"),
    [
        ("Less,Greater", "g (float[3] a, float[3] b) => (bool[3] y) { y = Less(a, b) }"),
        ("Equal,Less,Greater,Not", "g (float[3] a, float[3] b) => (bool[3] y) { y = Equal(a, b) }"),
        ("Where", "g (float[3] a, float[3] b) => (float[3] y) { c = Less(a, b) y = Where(c, a, b) }"),
        ("Softmax", "g (float[3] a, float[3] b) => (float[3] y) { c = Min(a, b) y = Softmax<axis = 0>(c) }"),
    ],
)
def test_spellings_serve_where_no_lowering_does(tmp_path, ops, text):
    model = model_from(text, opset=12)
    result = converted(model, ops, tmp_path)
    assert not set(ops.split(",")) & {node.op_type for node in onnx.load(tmp_path / "out.onnx").graph.node}
    inputs = {"a": np.array([-np.inf, 2, 3], "f"), "b": np.array([1, 2, -4], "f")}
    np.testing.assert_allclose(result.run(None, inputs)[0], session(model).run(None, inputs)[0], rtol=1e-6)


@pytest.mark.parametrize(
    ("op", "inputs", "attributes"),
    [
        ("MaxPool", "float[N,2,5,5] a", "<kernel_shape = [3, 2], pads = [1, 0, 1, 1]>"),
        ("Conv", "float[N,2,5,5] a, float[3,2,3,3] b", "<pads = [1, 0, 1, 1]>"),
        ("ConvTranspose", "float[N,2,3,3] a, float[2,3,3,3] b", "<strides = [2, 2]>"),
        ("LSTM", "float[3,N,2] a, float[1,8,2] b, float[1,8,2] c", "<hidden_size = 2>"),
        ("GRU", "float[3,N,2] a, float[1,6,2] b, float[1,6,2] c", "<hidden_size = 2>"),
        ("BatchNormalization", "float[N,2,3,3] a, float[2] b, float[2] c, float[2] d, float[2] e", ""),
    ],
)
def test_layers_pass_verification_on_hard_values(tmp_path, op, inputs, attributes):
    names = ", ".join(declared.split()[1] for declared in inputs.split(", "))
    converted(model_from(f"g ({inputs}) => (float[?,?,?,?] y) {{ y = {op}{attributes}({names}) }}"), op, tmp_path)


def test_norm_of_integers_whose_squares_overflow(tmp_path):
    model = model_from("g (int32[2] x) => (int32[1] y) { y = ReduceL2(x) }")
    assert converted(model, "ReduceL2", tmp_path).run(None, {"x": np.array([300000, 400000], "i4")})[0] == 500000
