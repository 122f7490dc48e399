"""What the user gives is used or refused."""

import os
from pathlib import Path

import numpy as np
import onnx
import pytest
from program import call, model_from, onnxfix
from zoos import put

X = np.ones((1, 3), np.float32)


@pytest.fixture(autouse=True)
def beside_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    onnx.save(model_from("g (float[batch,3] x) => (float[batch,3] y) { y = Neg(x) }"), "m.onnx")


def store(path, array):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    with open(path, "wb") as file:
        np.save(file, array)


@pytest.mark.parametrize("before", ["--without=Neg", "-q", "other.onnx"])
def test_words_before_a_command(before):
    done = call(before, "check", "m.onnx")
    assert (done.returncode, "outside the command 'check'" in done.stderr) == (2, True)


def test_a_usage_error_escapes_names():
    done = call("inspect", "m.onnx", "\x1b[31m\n::error::x")
    assert (done.returncode, "\x1b" in done.stderr, done.stderr.count("\n")) == (2, False, 1)


@pytest.mark.parametrize("command", [["m.onnx", "out.onnx"], ["run", "m.onnx"]])
def test_every_set_of_test_data_counts(command):
    for number in [0, 1, 10]:
        store(f"d/test_data_set_{number}/x.npy", X)
        store(f"d/test_data_set_{number}/y.npy", -X)
    assert call(*command, "--test-data", "d").returncode == 0
    store("d/test_data_set_10/y.npy", X)
    done = call(*command, "--test-data", "d")
    assert (done.returncode, "test_data_set_10" in done.stdout) == (1, True)


@pytest.mark.parametrize("name", ["z.npy", "expected.pb", "more/y.npy", "y.pt"])
def test_an_unused_tensor_file_is_an_error(name):
    store("d/x.npy", X)
    store(f"d/{name}", X)
    done = call("m.onnx", "out.onnx", "--test-data", "d")
    assert (done.returncode, name in done.stdout) == (2, True)


def test_ordinary_forms_of_test_data():
    store("lr=0.1/x.NPY", X)
    store("lr=0.1/y.npy", -X.astype(np.float64))
    put(Path("lr=0.1/._x.npy"), bytes(82))
    assert onnxfix("m.onnx", "out.onnx", "--test-data", "lr=0.1").verdict == "matches-test-data"
    assert "{-1, -1, -1}" in call("run", "m.onnx", "--input", "x=lr=0.1/x.NPY").stdout


def test_set_dim_tells_a_second_run_from_a_typo():
    for _ in range(2):
        done = call("m.onnx", "--in-place", "--set-dim", "batch_size=3")
        assert (done.returncode, "'batch_size'" in done.stdout) == (2, True)
        assert call("m.onnx", "--in-place", "--set-dim", "batch=1").returncode == 0
    assert "fixed 'batch' at 1" in call("m.onnx", "--in-place", "--set-dim", "batch=3").stdout


def test_set_dim_reaches_a_derived_dim():
    text = 'g (float[past] a, float[seq] b, float["past + seq"] m) => (float["past + seq"] y)'
    onnx.save(model_from(text + "{ j = Concat<axis = 0>(a, b) y = Add(j, m) }"), "m.onnx")
    for option in ["past=7", "seq=1"]:
        assert call("m.onnx", "--in-place", "--set-dim", option).returncode == 0
    assert onnx.load("m.onnx").graph.input[2].type.tensor_type.shape.dim[0].dim_value == 8


def test_in_a_zoo_some_model_must_have_the_dim():
    put(Path("static.onnx"), "clean")
    done = call(".", "out", "--set-dim", "size=4")
    assert (done.returncode, "the names are 'batch'" in done.stderr, Path("out").exists()) == (2, True, False)
    for shard in ["1/3", "2/3", "3/3"]:
        assert call(".", "out", "--set-dim", "batch=2", "--shard", shard).returncode == 0
    assert Path("out/static.onnx").exists()


@pytest.mark.parametrize("report", ["../r.json", "up/r.json", "new/../up/r.json"])
def test_a_found_config_writes_only_in_its_folder(report):
    put(Path("zoo/onnxfix.toml"), f'report = "{report}"'.encode())
    Path("zoo/up").symlink_to("..")
    assert (call("check", "../m.onnx", cwd="zoo").returncode, Path("r.json").exists()) == (2, False)
    assert call("check", "m.onnx", "--config", "zoo/onnxfix.toml").returncode == 0


@pytest.mark.parametrize("doubt", ["file", "folder", *(["owner"] if os.geteuid() == 0 else [])])
def test_a_config_that_others_could_have_put_there(doubt):
    config = put(Path("onnxfix.toml"), b'without = ["Neg"]')
    done = call("check", "m.onnx")
    assert (done.returncode, f"using the options in {config.resolve()}" in done.stderr) == (1, True)
    if doubt == "owner":
        os.chown(config, 4321, 4321)
    else:
        (config if doubt == "file" else config.parent).chmod(0o777)
    done = call("check", "m.onnx")
    assert (done.returncode, "ignoring" in done.stderr) == (0, True)
    assert call("check", "m.onnx", "--config", config).returncode == 1
