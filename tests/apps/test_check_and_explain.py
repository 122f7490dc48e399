import onnx
import pytest
from program import ROOT, call, model_from, onnxfix

HEALTHY = "g (float[n,4] x) => (float[n,4] y) { y = Relu(x) }"
HAZARD = "g (float[n,4] x, float[1] w) => (float[n,4] y) <float[1] w = {2}> { y = Mul(x, w) }"


def saved(folder, text, name="model.onnx"):
    onnx.save(model_from(text), folder / name)
    return folder / name


def test_check_lists_independent_problems_without_their_consequences(tmp_path):
    model = saved(
        tmp_path,
        """g (float[n,4] x, float[3] k) => (float[n,4] a, float[n,4] b, float[n,4] c, float[n,9] d) {
          p = Add(x, k)  a = Relu(p)
          q = Sigmiod(x)  b = Relu(q)
          r = Add(x, s)  s = Relu(r)  c = Relu(s)
          d = Neg(t)  t = Abs(x)
        }""",
    )
    outcome = onnxfix("check", model)
    assert outcome.code == 1
    assert {finding["rule"]: finding["fix"] for finding in outcome.report["findings"]} == {
        "unsorted-nodes": "safe",
        "wrong-output-type": "safe",
        "graph-cycle": "none",
        "unknown-op": "none",
        "invalid-node": "none",
    }
    assert len(outcome.rules) == 5
    assert not any(finding["fixed"] for finding in outcome.report["findings"])
    assert list(tmp_path.iterdir()) == [model]


def test_check_exits_by_the_gravest_result(tmp_path):
    healthy, hazard = saved(tmp_path, HEALTHY), saved(tmp_path, HAZARD, "hazard.onnx")
    assert call("check", healthy, hazard).returncode == 0
    assert call("check", healthy, "--fail-on", "warning").returncode == 0
    assert call("check", hazard, healthy, "--fail-on", "warning").returncode == 1
    assert call("check", tmp_path / "absent.onnx", healthy).returncode == 2


def test_check_takes_conversion_options(tmp_path):
    assert onnxfix("check", saved(tmp_path, HEALTHY), "--ir-version", 7).rules == ["set-ir-version"]


def test_check_runs_nothing():
    (finding,) = onnxfix("check", ROOT / "testdata/missing-output-type/rank_from_a_run.onnxtxt").report["findings"]
    assert "a repair runs the model" in finding["help"]


def test_check_does_not_run_the_model_for_float16(tmp_path):
    # The executor lacks ImageDecoder, so a run could only fail.
    text = """g (uint8[n] bytes, float[3,3] w) => (float[h,w,3] y) {
        pixels = ImageDecoder(bytes)  x = Cast<to = 1>(pixels)  y = MatMul(x, w) }"""
    onnx.save(model_from(text, opset=20, ir_version=9), tmp_path / "in.onnx")
    assert onnxfix("check", tmp_path / "in.onnx", "--precision=fp16").code == 0
    assert "can't be run" in onnxfix(tmp_path / "in.onnx", "--dry-run", "--precision=fp16").printed


@pytest.mark.parametrize(
    "fixture",
    [
        "unsorted-nodes/appended",
        "duplicate-value-name/overwrites_input",
        "ir3-initializer-not-input/one_unlisted",
        "ir-version-too-new/beyond_the_checker",
        "malformed-attribute/int_for_float",
        "stale-annotation/folded_into_numbers",
        "missing-opset-import/microsoft",
        "recursive-function/mutual",
        "unknown-op/tensorflow",
    ],
)
def test_explain_recognizes_the_checkers_own_words(fixture):
    model = onnx.parser.parse_model((ROOT / f"testdata/{fixture}.onnxtxt").read_text())
    with pytest.raises((onnx.checker.ValidationError, onnx.shape_inference.InferenceError)) as raised:
        onnx.checker.check_model(model, full_check=True)
    assert fixture.split("/")[0] in call("explain", str(raised.value)).stdout


@pytest.mark.parametrize(
    ("subject", "rule"),
    [
        ("graph-cycle", "graph-cycle"),
        ("invalid-model", "invalid-model"),
        (
            "[ONNXRuntimeError] : 7 : INVALID_PROTOBUF : Load model from a/b.onnx failed:Protobuf parsing failed.",
            "not-a-model",
        ),
        ("Error: two nodes with same node name (/encoder/MatMul_3).", "duplicate-node-name"),
    ],
)
def test_explain_opens_with_the_rule(subject, rule):
    assert call("explain", subject).stdout.startswith(rule + " (")


def test_explain_needs_only_the_start_of_a_long_message():
    printed = call("explain", "Shape mismatch attempting to re-use buffer. {1,1,768} != {1,133,768}.").stdout
    assert "overstated-shape" in printed


def test_explain_says_when_it_knows_nothing():
    assert call("explain", "the printer is out of paper").returncode == 1
    misspelled = call("explain", "unsorted-node")
    assert misspelled.returncode == 2
    assert "did you mean 'unsorted-nodes'" in misspelled.stderr


def test_explain_lists_every_rule():
    listed = {line.split()[0] for line in call("explain").stdout.splitlines()}
    assert listed >= {path.name for path in (ROOT / "testdata").iterdir()} | {"invalid-model", "not-a-model"}


def test_the_manual_of_rules_is_current():
    """If it isn't: onnxfix explain --markdown > docs/rules.md"""
    assert (ROOT / "docs/rules.md").read_text() == call("explain", "--markdown").stdout
