"""The search for what a runtime gets wrong, against a stand-in with planted faults. onnxruntime judges each result."""

import sys

import numpy as np
import onnx
import pytest
from program import ROOT, call, model_from, onnxfix, session

STAND_IN = ROOT / "tests/support/stand_in_runtime.py"
NETWORK = """g (float[N,4] x) => (float[N,4] y) <float[4,4] w = {1,2,3,4, 0,1,0,-1, 2,0,1,0, -3,1,0,1}> {
    h = MatMul(x, w) a = Softsign(h) b = Tanh(a) c = Softsign(b) y = Sigmoid(c) }"""


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def stand_in(faults, files="{model} {inputs} {outputs}"):
    return "--runtime-command", f"{sys.executable} '{STAND_IN}' {files} --count questions.txt {faults}"


def questions():
    with open("questions.txt") as file:
        return len(file.readlines())


def fix(faults, *args, text=NETWORK, opset=13):
    onnx.save(model_from(text, opset=opset), "in.onnx")
    return onnxfix("in.onnx", "out.onnx", *stand_in(faults), *args)


def assert_cured(outcome, shape=(3, 4)):
    assert outcome.code == 0, outcome.printed
    assert "gives the same outputs" in outcome.report["verification"]["runtime"]
    feed = {"x": np.random.default_rng(0).normal(size=shape).astype("f4")}
    np.testing.assert_allclose(session("out.onnx").run(None, feed), session("in.onnx").run(None, feed), atol=1e-6)


def ops():
    return [node.op_type for node in onnx.load("out.onnx").graph.node]


def test_a_model_that_works_costs_one_question():
    outcome = fix(
        "--small", text="g (float[N,4] x) => (int64 y) { s = ReduceSum<keepdims = 0>(x) y = Cast<to = 7>(s) }"
    )
    assert (outcome.report["status"], questions()) == ("clean", 1)
    assert onnx.load("out.onnx") == onnx.load("in.onnx")


@pytest.mark.parametrize(
    ("fault", "rule", "words"),
    [
        ("reject", "runtime-rejects", "unsupported op Softsign"),
        ("wrong", "runtime-differs", "is off by 100%"),
        ("crash", "runtime-rejects", "crashes (Aborted)"),
        ("hang", "runtime-rejects", "hangs"),
    ],
)
def test_only_the_guilty_nodes_are_respelled(fault, rule, words):
    outcome = fix(f"--{fault} Softsign", "--runtime-timeout", 8 if fault == "hang" else 60)
    assert_cured(outcome)
    assert outcome.rules == [rule, rule]
    assert words in outcome.printed
    assert ops() == ["MatMul", "Abs", "Add", "Div", "Tanh", "Abs", "Add", "Div", "Sigmoid"]


def test_each_form_is_tried_once():
    chain = " ".join(f"a{i} = Softsign(v{i}) v{i + 1} = Tanh(a{i})" for i in range(40))
    assert_cured(fix("--reject Softsign", text=f"g (float[3,4] x) => (float[3,4] v40) {{ v0 = Tanh(x) {chain} }}"))
    assert questions() <= 6


def test_the_parts_of_a_spelling_are_respelled_in_turn():
    assert_cured(
        fix(
            "--reject HardSwish --reject Clip --reject HardSigmoid",
            text="g (float[3,4] x) => (float[3,4] y) { y = HardSwish(x) }",
            opset=18,
        )
    )
    assert not {"HardSwish", "HardSigmoid", "Clip"} & set(ops())


def test_a_form_of_an_op_gets_another_rank():
    text = "g (float[2] x) => (float[2] y) <float[2,2] w = {1, 2, 3, 4}> { y = MatMul(x, w) }"
    outcome = fix("--matrices", text=text)
    assert_cured(outcome, shape=2)
    assert "reshaped to 2-D" in outcome.printed


def test_a_bad_pair():
    outcome = fix("--pair MatMul,Softsign")
    assert_cured(outcome)
    assert outcome.rules == ["runtime-differs"]
    assert "together with MatMul(h)" in outcome.printed


def test_a_pair_without_other_spellings_is_kept_apart():
    assert_cured(fix("--pair Exp,Log", text="g (float[3,4] x) => (float[3,4] y) { e = Exp(x) y = Log(e) }"))
    assert ops() == ["Exp", "Neg", "Neg", "Log"]


def test_a_header_that_is_too_new():
    assert_cured(fix("--highest-opset 15", opset=17))
    assert onnx.load("out.onnx").opset_import[0].version == 15


def test_what_cant_be_cured_names_every_node_with_the_runtimes_words(tmp_path):
    outcome = fix("--reject Exp --reject Log", text="g (float[3,4] x) => (float[3,4] y) { e = Exp(x) y = Log(e) }")
    assert outcome.code == 1
    assert [(finding["location"], finding["message"]) for finding in outcome.report["findings"]] == [
        ("main/Exp(e)", "the runtime fails: unsupported op Exp"),
        ("main/Log(y)", "the runtime fails: unsupported op Log"),
    ]
    assert not (tmp_path / "out.onnx").exists()


def test_fixed_sizes_are_suggested_and_not_taken():
    text = "g (float[N,4] x) => (float[N,4] y) { y = Exp(x) }"
    outcome = fix("--static", text=text)
    assert outcome.code == 1
    assert "--set-shape x=1,4" in outcome.printed
    assert_cured(fix("--static", "--set-shape", "x=3,4", text=text))


def test_without_outputs_only_the_exit_code_counts():
    onnx.save(model_from(NETWORK), "in.onnx")
    outcome = onnxfix("in.onnx", "out.onnx", *stand_in("--wrong Tanh", "{model} {inputs}"))
    assert outcome.report["status"] == "clean"
    assert "its outputs were not compared" in outcome.printed


def test_check_lists_what_would_be_respelled():
    onnx.save(model_from(NETWORK), "in.onnx")
    outcome = onnxfix("check", "in.onnx", *stand_in("--reject Softsign"))
    assert (outcome.code, outcome.rules) == (1, ["runtime-rejects"] * 2)


def test_a_command_gets_no_shell(tmp_path):
    onnx.save(model_from(NETWORK), "in.onnx")
    assert onnxfix("in.onnx", "out.onnx", "--runtime-command", "true {model} ; touch made > also").code == 0
    assert not (tmp_path / "made").exists() and not (tmp_path / "also").exists()


@pytest.mark.parametrize("line", ['runtime-command = "touch made {model}"', 'python = "./made"'])
@pytest.mark.parametrize("section", ["", '[[model]]\npath = "*.onnx"\n'])
def test_a_found_config_starts_no_program(line, section, tmp_path):
    onnx.save(model_from(NETWORK), "in.onnx")
    (tmp_path / "onnxfix.toml").write_text(f"{section}{line}\n")
    done = call("in.onnx", "out.onnx")
    assert done.returncode == 2
    assert "names a program to run" in done.stderr + done.stdout
    assert not (tmp_path / "made").exists()


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--runtime", "tensorflow"], "is none of"),
        (["--runtime", "tract", "--python", sys.executable], "pip install tract"),
        (["--runtime", "onnxruntime:Quantum", "--python", sys.executable], "no provider Quantum"),
        (["--runtime", "tract", "--python", "./absent"], "can't start"),
        (["--runtime-command", "absent-program {model}"], "can't start absent-program"),
        (["--runtime-command", "true"], "{model}"),
        (["--runtime-command", "true {model}", "--no-verify"], "--no-verify"),
    ],
)
def test_wrong_usage(args, words):
    onnx.save(model_from(NETWORK), "in.onnx")
    outcome = onnxfix("in.onnx", "out.onnx", *args)
    assert outcome.code == 2
    assert words in outcome.printed


def test_the_adapter_imports_nothing_from_the_working_folder(tmp_path):
    onnx.save(model_from(NETWORK), "in.onnx")
    (tmp_path / "numpy.py").write_text("raise SystemExit('planted')")
    outcome = onnxfix("in.onnx", "out.onnx", "--runtime", "onnxruntime", "--python", sys.executable)
    assert outcome.report["verification"]["runtime"].startswith("onnxruntime 1.")


def test_a_target_alone_says_that_nothing_was_run():
    onnx.save(model_from(NETWORK), "in.onnx")
    assert "only the table for OpenCV was consulted" in onnxfix("in.onnx", "out.onnx", "--target", "opencv").printed
