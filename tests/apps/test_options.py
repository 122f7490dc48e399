"""One table feeds the command line, onnxfix.toml and the Python package."""

import os
import re

import onnx
import pytest
from program import ROOT, call

MODEL = ROOT / "testdata/empty-concat-input/other_rank.onnxtxt"


def test_the_python_options_are_current():
    assert call("explain", "--python-options").stdout == (ROOT / "python/onnxfix/_options.py").read_text()


def test_every_option_in_the_help_is_a_key(tmp_path):
    names = set(
        re.findall(r"^ +(?:-\w, +)?--([a-z0-9-]+)", call("--help").stdout + call("check", "--help").stdout, re.M)
    )
    keys = names - {"help", "version", "in-place", "dry-run", "config", "no-config"}
    assert len(keys) > 30
    for key in keys:
        (tmp_path / "onnxfix.toml").write_text(f"{key} = []")
        assert "there is no key" not in call("check", MODEL, cwd=tmp_path).stderr


@pytest.mark.parametrize(
    ("words", "says"),
    [
        (["--opset=new"], "--opset: 'new' is not a whole number"),
        (["--precision=fp8"], "--precision: 'fp8' is none of 'fp16', 'fp32'"),
        (["--set-dim=batch"], "--set-dim: expected NAME=VALUE"),
        (["--max-memory=lots"], "--max-memory: 'lots' is not a size"),
        (["--timeout=0"], "--timeout: 0 is not above 0"),
        (["--opset=13", "--opset=14"], "--opset"),
    ],
)
def test_a_bad_value_is_named(words, says):
    done = call(MODEL, "--dry-run", *words)
    assert done.returncode == 2
    assert says in done.stderr


def test_the_debug_mode_logs_and_dumps_each_fix(tmp_path):
    done = call(MODEL, "--dry-run", env=os.environ | {"ONNXFIX_DEBUG": f"check,log,dump={tmp_path}"})
    assert done.stderr.startswith("empty-concat-input main/")
    before, after = (onnx.parser.parse_model(path.read_text()) for path in sorted(tmp_path.iterdir()))
    assert len(after.graph.node[0].input) < len(before.graph.node[0].input)
