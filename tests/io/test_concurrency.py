"""Runs at the same time, and runs after a killed one, leave whole models and no litter."""

import fcntl
import os
import shutil
import subprocess
from contextlib import contextmanager

import onnx
import pytest
from program import ONNXFIX, call
from stored_models import factor_of, save

PAIRS = int(os.environ.get("ONNXFIX_PAIRS", "8"))


def start(*args, **options):
    return subprocess.Popen([ONNXFIX, *args], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, **options)


@contextmanager
def holding(lock):
    with lock.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


@pytest.mark.parametrize("round_", range(PAIRS))
def test_a_pair_of_runs(tmp_path, round_):
    save(tmp_path / "m.onnx", 2, "w.bin")
    save(tmp_path / "in/other.onnx", 3, "w.bin")
    rival, results = [
        ("m.onnx --in-place --opset 17", {"m.onnx": [2]}),
        ("in/other.onnx m.onnx", {"m.onnx": [2, 3]}),
        ("m.onnx beside.onnx", {"m.onnx": [2], "beside.onnx": [2]}),
        ("m.onnx far/m.onnx", {"m.onnx": [2], "far/m.onnx": [2]}),
    ][round_ % 4]
    commands = ["m.onnx --in-place --precision fp16", rival][:: 1 if round_ % 8 < 4 else -1]
    for run in [start(*command.split(), cwd=tmp_path) for command in commands]:
        printed = run.communicate()[0]
        if run.returncode != 0:
            assert "changed while it was in use" in printed
            assert not (tmp_path / run.args[2]).exists()
            del results[run.args[2]]
    for name, factors in results.items():
        assert factor_of(tmp_path / name) in factors
    assert not list(tmp_path.rglob("*onnxfix-*"))


def test_a_run_that_waits_says_so_and_keeps_its_time(tmp_path):
    model = save(tmp_path / "m.onnx", 2)
    with holding(tmp_path / ".out.onnx.onnxfix-tmp"):
        done = call(model, tmp_path / "out.onnx", "--timeout", 2)
    assert (done.returncode, "waiting for another run" in done.stderr, "--timeout" in done.stdout) == (1, True, True)


def test_an_input_that_changes_meanwhile_is_noticed(tmp_path):
    model = save(tmp_path / "m.onnx", 2, "w.bin")
    with holding(tmp_path / ".out.onnx.onnxfix-tmp"):
        run = start(model, tmp_path / "out.onnx")
        assert "waiting" in run.stderr.readline()
        assert call(model, "--in-place", "--precision", "fp16").returncode == 0
    assert "changed while it was in use" in run.communicate()[0]
    assert not (tmp_path / "out.onnx").exists()


def test_a_model_that_comes_to_share_the_data_meanwhile_keeps_it(tmp_path):
    model = save(tmp_path / "m.onnx", 2, "w.bin")
    with holding(tmp_path / ".onnxfix-lock"):
        run = start(model, "--in-place", "--precision", "fp16")
        assert "waiting" in run.stderr.readline()
        shutil.copy(model, tmp_path / "copy.onnx")
    run.communicate()
    assert (run.returncode, factor_of(model), factor_of(tmp_path / "copy.onnx")) == (0, 2, 2)


@pytest.mark.skipif(not shutil.which("strace"), reason="strace kills the run")
@pytest.mark.parametrize("step", [*(f"rename:when={n}" for n in range(1, 5)), "rmdir:when=1", "unlink:when=1"])
def test_the_next_run_cleans_up(tmp_path, step):
    model = save(tmp_path / "m.onnx", 2, "w.bin")
    args = [model, "--in-place", "--precision", "fp16"]
    subprocess.run(["strace", "-f", "-o", os.devnull, f"-einject={step}:signal=KILL", ONNXFIX, *args])
    assert factor_of(model) == 2
    assert call(*args).returncode == 0
    assert (sorted(os.listdir(tmp_path)), factor_of(model)) == (["m.onnx", "w.bin"], 2)
    assert onnx.load(model).graph.initializer[-1].data_type == onnx.TensorProto.FLOAT16
