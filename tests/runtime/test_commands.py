"""`run`, `diff` and `reduce` with a runtime that has planted faults."""

import sys

import numpy as np
import onnx
import pytest
from program import ROOT, call, model_from, session

STAND_IN = ROOT / "tests/support/stand_in_runtime.py"


@pytest.fixture(autouse=True)
def network(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    model = model_from("""secret_graph (float[secret_dim,96] secret) => (float[secret_dim,64] y) {
        a = Tanh(secret) [secret_node] h = MatMul(a, secret_weight) s = Softsign(h) y = Sigmoid(s) }""")
    weight = np.random.default_rng(0).normal(size=(96, 64)).astype("f4")
    model.graph.initializer.append(onnx.numpy_helper.from_array(weight, "secret_weight"))
    model.doc_string = "secret text"
    onnx.helper.set_model_props(model, {"owner": "secret"})
    onnx.save(model, "in.onnx")
    return weight


def stand_in(faults):
    return "--runtime-command", f"{sys.executable} '{STAND_IN}' {{model}} {{inputs}} {{outputs}} {faults}"


def test_run_names_the_first_node_that_departs():
    done = call("run", "in.onnx", *stand_in("--wrong Softsign --wrong Sigmoid"))
    assert done.returncode == 1
    assert "it first departs at main/Softsign(s)" in done.stdout
    done = call("run", "in.onnx", *stand_in(""))
    assert (done.returncode, "gives the same outputs" in done.stdout) == (0, True)


def test_diff_runs_both_models_there():
    assert call("in.onnx", "out.onnx", "--without", "Softsign").returncode == 0
    assert call("diff", "in.onnx", "out.onnx", "--fail-on", "outputs", *stand_in("")).returncode == 0
    done = call("diff", "in.onnx", "out.onnx", "--fail-on", "outputs", *stand_in("--reject Softsign"))
    assert done.returncode == 1
    assert "in.onnx: the runtime fails: unsupported op Softsign" in done.stdout
    assert "out.onnx: the runtime" not in done.stdout


def test_reduce_keeps_the_fault_and_nothing_private(network, tmp_path):
    done = call("reduce", "in.onnx", "small.onnx", *stand_in("--pair MatMul,Softsign"))
    assert done.returncode == 0, done.stderr
    small = onnx.load("small.onnx")
    onnx.checker.check_model(small, full_check=True)
    session(small)
    assert [node.op_type for node in small.graph.node] == ["MatMul", "Softsign"]
    (weight,) = map(onnx.numpy_helper.to_array, small.graph.initializer)
    assert weight.size <= 16
    assert not np.isin(weight, network).any()
    assert b"secret" not in (tmp_path / "small.onnx").read_bytes()
    assert call("run", "small.onnx", *stand_in("--pair MatMul,Softsign")).returncode == 1


def test_reduce_of_a_model_that_works(tmp_path):
    done = call("reduce", "in.onnx", "small.onnx", *stand_in(""))
    assert (done.returncode, "nothing to reduce" in done.stderr) == (1, True)
    assert not (tmp_path / "small.onnx").exists()
    assert call("reduce", "in.onnx", "small.onnx").returncode == 2
    assert call("reduce", "in.onnx", "in.onnx", *stand_in("--reject Tanh")).returncode == 2
