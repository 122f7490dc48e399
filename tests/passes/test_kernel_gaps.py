"""The table of onnxruntime's kernels and the detours, held against the real runtime for ops on many types."""

import ml_dtypes
import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

TYPES = {"bool": np.bool_, "bfloat16": ml_dtypes.bfloat16, "double": np.float64, "float16": np.float16} | {
    name: np.dtype(name).type for name in ("int8", "int16", "int32", "int64", "uint16", "uint32", "uint64")
}
# For each op, a node on x and on z (which is x reversed), and what it computes.
OPS = {
    "ArgMax": ("ArgMax<axis = 1, keepdims = 0>(x)", lambda x, z: x.argmax(1)),
    "Cos": ("Cos(x)", lambda x, z: np.cos(x)),
    "CumSum": ("CumSum(x, one)", lambda x, z: x.cumsum(1, dtype=x.dtype)),
    "Gemm": ("Gemm(x, z)", lambda x, z: x @ z),
    "LeakyRelu": ("LeakyRelu<alpha = 0.5>(x)", lambda x, z: np.maximum(x, x / 2)),
    "Max": ("Max(x, z)", np.maximum),
    "Mean": ("Mean(x, z)", lambda x, z: (x + z) / 2),
    "Relu": ("Relu(x)", lambda x, z: np.maximum(x, 0)),
    "Sinh": ("Sinh(x)", lambda x, z: np.sinh(x)),
    "Trilu": ("Trilu(x)", lambda x, z: np.triu(x)),
    "Where": ("Where(mask, x, z)", lambda x, z: np.where([True, False, True], x, z)),
}


def sample(name):
    """Integers over their whole range, which a detour through a float or a narrower type would corrupt."""
    rng = np.random.default_rng(1)
    if "int" in name:
        return rng.integers(np.iinfo(name).min, np.iinfo(name).max, (3, 3), dtype=name)
    return rng.normal(size=(3, 3)) > 0 if name == "bool" else rng.normal(size=(3, 3)).astype(TYPES[name])


def allowed(op):
    constraint = next(c for c in onnx.defs.get_schema(op, 17).type_constraints if c.type_param_str == "T")
    return [name for name in TYPES if f"tensor({name})" in constraint.allowed_type_strs]


def loads(path):
    try:
        return session(path) is not None
    except Exception:
        return False


@pytest.mark.parametrize(("op", "name"), [(op, name) for op in OPS for name in allowed(op)])
def test_a_model_changes_only_if_it_must_and_computes_the_same(tmp_path, op, name):
    node, reference = OPS[op]
    # onnxruntime can't pass bfloat16 to Python.
    outer = "float" if name == "bfloat16" else name
    code = {n: onnx.TensorProto.DataType.Value(n.upper()) for n in (name, outer, "int64")}
    result, dims = ("int64", "3") if op == "ArgMax" else (outer, "3,3")
    text = f"""g ({outer}[3,3] a, {outer}[3,3] b) => ({result}[{dims}] y)
        <int64 one = {{1}}, bool[3] mask = {{1, 0, 1}}>
        {{ x = Cast<to = {code[name]}>(a) z = Cast<to = {code[name]}>(b)
           r = {node} y = Cast<to = {code[result]}>(r) }}"""
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(model_from(text, 17), before)
    outcome = onnxfix(before, after)
    assert outcome.verdict == ("unchanged" if loads(before) else "equal"), outcome.printed
    if outcome.verdict == "unchanged":
        return

    x = sample(name).astype(np.float32) if name == "bfloat16" else sample(name)
    [y] = session(after).run(None, {"a": x, "b": x[::-1].copy()})
    if y.dtype.kind == "f":
        np.testing.assert_allclose(y, reference(x, x[::-1]), rtol=1e-2 if name == "bfloat16" else 1e-12)
    else:
        np.testing.assert_array_equal(y, reference(x, x[::-1]))
