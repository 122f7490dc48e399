import os
import re

import numpy as np
import onnx
import onnxfix
import pytest
from program import ONNXFIX, call, model_from, session

os.environ["ONNXFIX"] = ONNXFIX
CLEAN = model_from("g (float[n,3] x) => (float[n,3] y) { y = Relu(x) }")
BROKEN = model_from("g (float[n,3] x) => (float[n,3] y) { y = relu(x) }")
HOPELESS = model_from("g (float[2] a, float[3] b) => (float[2] y) { y = Add(a, b) }")


def test_a_proto_comes_back_as_a_proto():
    result = onnxfix.repair(BROKEN, opset=17, set_shape={"x": [2, 3]}, skip=["slice-int64-bound"], unsafe=False)
    assert (result.model.graph.node[0].op_type, result.model.opset_import[0].version) == ("Relu", 17)
    assert result.model.graph.input[0].type.tensor_type.shape.dim[0].dim_value == 2
    assert (result.report.status, result.report.verification.verdict) == ("repaired", "runs")
    assert "mangled-op-name" in [finding.rule for finding in result.report.findings]


def test_a_path_in_place(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(BROKEN, "check")
    assert onnxfix.repair("check", "check").model is None
    assert onnx.load("check").graph.node[0].op_type == "Relu"


def test_failures_carry_the_report(tmp_path):
    with pytest.raises(onnxfix.ModelError, match="Add") as failure:
        onnxfix.repair(HOPELESS)
    assert not failure.value.report.findings[0].fixed
    with pytest.raises(onnxfix.UsageError, match="No such file"):
        onnxfix.repair(tmp_path / "absent.onnx")
    with pytest.raises(onnxfix.UsageError, match="--colour"):
        onnxfix.repair(CLEAN, colour=True)


def test_check():
    assert onnxfix.check(CLEAN).findings == []
    with pytest.raises(onnxfix.ModelError, match="mangled-op-name"):
        onnxfix.check(BROKEN)


def test_diff():
    assert onnxfix.diff(CLEAN, CLEAN).status == "clean"
    report = onnxfix.diff(CLEAN, model_from("g (float[n,3] x) => (float[n,3] y) { y = Abs(x) }"))
    assert report.status == "failed"
    assert "Abs" in str(report)


def test_every_typed_option_exists():
    offered = set(re.findall(r"--([a-z0-9-]+)", call("--help").stdout + call("check", "--help").stdout))
    assert {name.replace("_", "-") for name in onnxfix.Options.__annotations__} <= offered


def test_false_overrides_the_config_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "onnxfix.toml").write_text("no-verify = true")
    result = onnxfix.repair(BROKEN, no_verify=False, external_data=False, embed_data=True)
    assert result.report.verification.verdict == "runs"
    assert onnxfix.repair(BROKEN).report.verification.verdict == "unverified"


def test_arrays_as_data():
    x = np.arange(6.0).reshape(2, 3)
    assert onnxfix.repair(CLEAN, test_data={"x": x, "y": x}).report.verification.verdict == "matches-test-data"
    with pytest.raises(onnxfix.ModelError, match="stored outputs"):
        onnxfix.repair(CLEAN, input={"x": -x}, test_data={"y": x})


def test_edits_of_the_interface():
    text = "g (float[2,3] x, float[3] k, bool on) => (float[2,3] y) { t = Mul(x, k) y = Where(on, t, x) }"
    k = np.array([1, 2, 3], np.float32)
    result = onnxfix.repair(
        model_from(text),
        inputs=["x"],
        outputs=["y", "t"],
        bind={"k": k, "on": True},
        transpose={"x": [1, 0]},
        set_type={"x": "uint8"},
        rename={"x": "image"},
    )
    y, t = session(result.model).run(None, {"image": np.ones((3, 2), np.uint8)})
    assert y.tolist() == t.tolist() == [k.tolist()] * 2


def test_a_diff_can_depend_on_the_outputs_alone():
    other = model_from("g (float[n,3] x) => (float[n,3] y) { t = Relu(x) y = Abs(t) }")
    assert [onnxfix.diff(CLEAN, other, fail_on=what).status for what in ("changes", "outputs")] == ["failed", "clean"]
