import random

import onnx
import pytest
from program import call, model_from, onnxfix


@pytest.fixture
def diff(tmp_path):
    def run(a, b, *options):
        onnx.save(a, tmp_path / "a.onnx")
        onnx.save(b, tmp_path / "b.onnx")
        return onnxfix("diff", tmp_path / "a.onnx", tmp_path / "b.onnx", *options)

    return run


def changes(outcome):
    return [line for hunk in outcome.report["diff"]["hunks"] for line in hunk["lines"] if line[0] != " "]


def chain(ops, prefix="v"):
    names = ["x", *(f"{prefix}{i}" for i in range(len(ops) - 1)), "y"]
    body = "\n".join(f"{names[i + 1]} = {op}({names[i]})" for i, op in enumerate(ops))
    return model_from(f"g (float[4] x) => (float[4] y) {{ {body} }}")


def test_names_and_order_are_no_difference(diff):
    ops = ["Relu", "Neg"] * 20
    shuffled = chain(ops, "w")
    nodes = list(shuffled.graph.node)
    random.Random(0).shuffle(nodes)
    shuffled.graph.ClearField("node")
    shuffled.graph.node.extend(nodes)
    outcome = diff(chain(ops), shuffled)
    assert (outcome.code, changes(outcome), outcome.report["diff"]["values_renamed"]) == (0, [], 39)


@pytest.mark.parametrize("places", [[1], [3, 50, 90]])
def test_edits_in_repeated_layers_stay_local(diff, places):
    ops = ["Tanh", "Neg"] * 50
    edited = ["Sin" if i in places else op for i, op in enumerate(ops)]
    outcome = diff(chain(ops), chain(edited, "w"))
    assert outcome.code == 1
    assert len(changes(outcome)) == 2 * len(places)
    assert outcome.report["diff"]["numbers"]["first_divergence"].startswith(f"'w{places[0]}' at main/Sin")


def test_weights_are_measured(diff):
    text = "g (float[3] x) => (float[3] y) <float[3] w = {1, 2, %s}> { y = Add(x, w) }"
    report = diff(model_from(text % 3), model_from(text % 3.5), "--input", "x=0").report["diff"]
    assert [(w["location"], w["differing"], w["max_abs_diff"]) for w in report["weights"]] == [("main/w", 1, 0.5)]
    assert report["numbers"]["max_abs_diff"] == 0.5


def test_swapped_operands_and_outputs_differ(diff):
    text = "g (float[3] a, float[3] b) => (float[3] y, float[3] z) { %s = Sub(%s) %s = Abs(a) }"
    base = model_from(text % ("y", "a, b", "z"))
    for edit in [("y", "b, a", "z"), ("z", "a, b", "y")]:
        outcome = diff(base, model_from(text % edit))
        assert outcome.code == 1 and outcome.report["diff"]["numbers"]["mismatches"]


def test_a_tiny_change_within_a_subgraph_shows(diff):
    text = """g (bool c, float[2] x) => (float[2] y) { y = If(c) <
        then_branch = t () => (float[2] p) { p = Elu <alpha = %s> (x) },
        else_branch = e () => (float[2] q) { q = Neg(x) }> }"""
    outcome = diff(model_from(text % "0.5"), model_from(text % "0.50000006"))
    assert changes(outcome) == ["- p = Elu <alpha = 0.5> (x)", "+ p = Elu <alpha = 0.50000006> (x)"]


def test_functions_and_opsets_are_compared(diff):
    text = """g (float[2] x) => (float[2] y) { y = local.F(x) }
        <domain: "local", opset_import: ["": 13]> F (a) => (b) { b = %s(a) }"""
    outcome = diff(model_from(text % "Abs"), model_from(text % "Neg", opset=14))
    assert changes(outcome) == ['- opset_import "": 13', '+ opset_import "": 14', "- b = Abs (a)", "+ b = Neg (a)"]


def test_inspect_depends_only_on_the_model(tmp_path):
    for name in "ab":
        onnx.save(chain(["Relu", "Neg", "Relu"]), tmp_path / f"{name}.onnx")
    first, second = (call("inspect", "-v", tmp_path / f"{name}.onnx").stdout for name in "ab")
    assert first == second
    assert all(part in first for part in ["Relu 2, Neg 1", "float[4] x", "v1 = Neg (v0)", "onnxruntime 1."])


def test_the_verdict_comes_first_and_long_changes_take_v(diff):
    a, b = chain(["Tanh", "Neg"] * 20), chain(["Sin", "Neg"] * 20)
    short, long = diff(a, b).printed, diff(a, b, "-v").printed
    assert short.startswith("verdict: the outputs differ\n") and long.startswith("verdict: the outputs differ\n")
    assert (short.count("= Sin"), long.count("= Sin")) == (0, 20)


def test_fail_on_outputs(diff):
    a, same, other = chain(["Relu"]), chain(["Relu", "Abs"]), chain(["Abs"])
    assert [diff(a, b, "--fail-on=outputs").code for b in (a, same, other)] == [0, 0, 1]
    assert diff(a, same).code == 1
    assert diff(a, chain(["Mystery"]), "--fail-on=outputs").code == 1
    assert diff(a, same, "--fail-on=outputs", "--no-verify").code == diff(a, same, "--fail-on=warning").code == 2
