"""One harness for every rule. testdata/RULE/ holds small models as text:

- clean*.onnxtxt or .textproto: the rule must not fire.
- any other: it must fire, and NAME.expected holds the findings and the result.

A line `# args: ...` gives options, and `# loads: no` excuses a result that onnxruntime lacks a kernel for.
For a model that takes only some inputs, `# sizes: N=1` fixes a dim and `# feed: {"s": [4, 2]}` an input.
`# values: random` leaves only the shapes to compare, and a model with `# values: too large` is only loaded.

onnxruntime runs each result, and the original too if it can, and the two must agree. Where a fix supplies a meaning
(the verdict `runs`) the original is no judge. Then `# gives: ...` has the outputs as a NumPy expression of the inputs
and weights, or else NAME.twin is the same model written without the defect.

With UPDATE=1 in the environment the expectations are written, for you to read before you commit them.
"""

import json
import os
import re
import shlex

import onnx
import pytest
from fixture_values import assert_agree, from_numpy, make_feed, outputs_of, read_model
from program import ROOT, onnxfix, session

TESTDATA = ROOT / "testdata"
RULES = [
    name.replace("_", "-") for name in re.findall(r"^RULE\((\w+)\)", (ROOT / "passes/rules.def").read_text(), re.M)
]
FIXTURES = sorted(path for path in TESTDATA.glob("*/*") if path.suffix in (".onnxtxt", ".textproto"))


def directive(fixture, name):
    found = re.search(rf"^# {name}: (.*)$", fixture.read_text(), re.M)
    return found.group(1) if found else ""


def transcript(outcome, output):
    lines = [f"exit {outcome.code}, verdict {outcome.verdict}"]
    for finding in outcome.report["findings"]:
        state = "fixed" if finding["fixed"] else finding["severity"]
        lines.append(f"{state} {finding['rule']} {finding['location']}: {finding['message']}")
    if outcome.report["status"] == "repaired":
        lines.append(onnx.printer.to_text(onnx.load(output, load_external_data=False)))
    return "".join(line.rstrip() + "\n" for line in "\n".join(lines).splitlines())


def right_values(fixture, feed):
    """What the fixture should give, by its expression or its twin, or else by onnxruntime. None if that fails on it."""
    if expression := directive(fixture, "gives"):
        return from_numpy(expression, fixture, feed)
    if (twin := fixture.with_suffix(".twin")).exists():
        return outputs_of(session(read_model(twin)), feed)
    try:
        return outputs_of(session(read_model(fixture), fixture.parent), feed)
    except Exception:  # Most fixtures are broken on purpose, and onnxruntime's errors have no common base.
        return None


def check_values(fixture, output, verdict):
    has_oracle = directive(fixture, "gives") or fixture.with_suffix(".twin").exists()
    assert has_oracle or verdict != "runs", "give it a line `# gives:` or a twin"
    result = session(output)
    values = directive(fixture, "values")
    if values == "too large":
        return
    given = json.loads(directive(fixture, "feed") or "{}")
    sizes = dict(re.findall(r"(\w+)=(\d+)", directive(fixture, "sizes")))
    rounds_to_half = any(word in fixture.read_text() for word in ("float16", "fp16"))
    # Many fixtures take integers as indices. Those that supply a meaning must also get signs and carries right.
    integers = (-100, 100) if has_oracle else (0, 3)
    for seed in range(4):
        feed = make_feed(result, sizes, given, integers, seed)
        actual = outputs_of(result, feed)
        expected = right_values(fixture, feed)
        if values == "random":
            assert [array.shape for array in actual] == [array.shape for array in expected]
        elif expected is not None:
            assert_agree(actual, expected, rounds_to_half)


@pytest.mark.parametrize("rule", RULES)
def test_rule_has_both_kinds_of_fixture(rule):
    assert {path.stem.startswith("clean") for path in FIXTURES if path.parent.name == rule} == {True, False}


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_fixture(fixture, tmp_path):
    args = shlex.split(directive(fixture, "args"))
    output, again = tmp_path / "out.onnx", tmp_path / "again.onnx"
    outcome = onnxfix(fixture.name, output, *args, cwd=fixture.parent)
    assert outcome.code != 2, outcome.printed
    assert (fixture.parent.name in outcome.rules) != fixture.stem.startswith("clean"), outcome.printed
    assert output.exists() == (outcome.code == 0)
    assert outcome.verdict not in ("differs", "unverified"), outcome.printed

    if outcome.code == 0:
        onnx.checker.check_model(output, full_check=True)
        if directive(fixture, "loads") != "no":
            check_values(fixture, output, outcome.verdict)
        assert onnxfix(output, again, *args, cwd=fixture.parent).report["status"] == "clean"
        assert again.read_bytes() == output.read_bytes()

    if not fixture.stem.startswith("clean"):
        expected = fixture.with_suffix(".expected")
        if os.environ.get("UPDATE"):
            expected.write_text(transcript(outcome, output))
        assert transcript(outcome, output) == expected.read_text()
