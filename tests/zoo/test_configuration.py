"""onnxfix.toml"""

import os
from pathlib import Path

import onnx
import pytest
from program import call
from zoos import Run, put


def opset_of(path):
    return onnx.load(path).opset_import[0].version


def test_later_sections_and_the_command_line_win():
    for name in ["a", "old/b", "old/c", "vendor/d"]:
        put(Path(f"in/{name}.onnx"), "clean")
    Path("onnxfix.toml").write_text("""
        opset = 14
        exclude = ["in/vendor"]
        [[model]]
        path = "in/old"
        opset = 15
        [[model]]
        path = ["c.onnx", "none"]
        opset = 16
    """)
    assert len(Run("in", "out").results) == 3
    assert [opset_of(f"out/{name}.onnx") for name in ["a", "old/b", "old/c"]] == [14, 15, 16]
    assert Run("check", "in/vendor/d.onnx").results == {}

    os.chdir("in/old")
    for options, opset in [([], 15), (["--opset", 17], 17), (["--no-config"], 13)]:
        assert call("b.onnx", "one.onnx", *options).returncode == 0
        assert opset_of("one.onnx") == opset


def test_paths_start_at_the_file():
    model = put(Path("odd [1]/m/a.onnx"), "repaired")
    call("run", model, "--save", "odd [1]/data")
    config = put(Path("odd [1]/ci.toml"), b'report = "r.json"\n[[model]]\npath = "m/*"\ntest_data = "data"')
    (result,) = Run(model, "--dry-run", "--config", config).results.values()
    assert result["verification"]["verdict"] == "matches-test-data"
    assert Path("odd [1]/r.json").exists()


def test_the_command_line_can_undo_a_flag():
    put(Path("a.onnx"), "failed")
    Path("onnxfix.toml").write_text('partial = true\nexternal-data = true\nfail-on = "warning"')
    assert not Run("a.onnx", "b.onnx", "--partial=false").results["a.onnx"]["written"]
    assert Run("a.onnx", "b.onnx", "--embed-data").results["a.onnx"]["written"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nopsett = 13", "onnxfix.toml:2: there is no key 'opsett'; did you mean 'opset'?"),
        ('[[model]]\npath = "other"\nskip = ["slice-int64-bond"]', "did you mean 'slice-int64-bound'?"),
        ('[[models]]\npath = "a"', "did you mean [[model]]?"),
        ('[model]\npath = "a"', "[[model]]"),
        ("[[model]]\nopset = 13", "needs a path"),
        ('[[model]]\npath = "a"\njobs = 2', "whole run"),
        ("[[model]]\npath = 'a\\b'", "write paths with /"),
        ('test-data = "a\\test"', "write paths with /"),
        ('unsafe = "no"', "true or false"),
        ("opset = true", "not true or false"),
        ("opset = [13, 14]", "not a list"),
        ("opset = 13.5", "13.5"),
        ("rtol = nan", "finite"),
        ("jobs = 0", "--jobs"),
        ("skip = { a = 1 }", "not a table"),
        ("test-dim = { input.1 = 1 }", "needs quotes"),
        ("no-verify = true\nno_verify = false", "set twice"),
        ("embed-data = true\nexternal-data = true", "excludes"),
        ("in-place = true", "no key"),
        ("opset: 13", "not TOML"),
        pytest.param("a." * 20_000 + "a = 1", "needs quotes", id="deep"),
        pytest.param("a." * 200_000 + "a = 1", "more than 20000 dots", id="too deep"),
    ],
)
def test_a_mistake_is_named(text, message):
    Path("onnxfix.toml").write_text(text)
    done = call("check", put(Path("a.onnx"), "clean"))
    assert done.returncode == 2
    assert message in done.stderr
    assert "onnxfix.toml:" in done.stderr
