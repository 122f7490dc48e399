"""One harness for every rule. testdata/RULE/ holds small models as text:

- clean*.onnxtxt or .textproto: the rule must not fire.
- any other: it must fire, and NAME.expected holds the findings and the result.

A line `# args: ...` gives options, and `# loads: no` excuses a result that onnxruntime lacks a kernel for.
With UPDATE=1 in the environment the expectations are written, for you to read before you commit them.
"""

import os
import re
import shlex

import onnx
import pytest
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
            session(output)
        assert onnxfix(output, again, *args, cwd=fixture.parent).report["status"] == "clean"
        assert again.read_bytes() == output.read_bytes()

    if not fixture.stem.startswith("clean"):
        expected = fixture.with_suffix(".expected")
        if os.environ.get("UPDATE"):
            expected.write_text(transcript(outcome, output))
        assert transcript(outcome, output) == expected.read_text()
