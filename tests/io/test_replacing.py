"""Which files may be replaced, and who may read what is written."""

import os
import resource
import shutil
import stat
from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import helper, numpy_helper
from program import call, model_from, onnxfix
from stored_models import factor_of, listing, save
from zoos import put, with_data

HERE = Path()


@pytest.fixture(autouse=True)
def beside_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(Path("m.onnx"), 2, "w.bin")


def mode_of(path):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize(("name", "form"), [("m.onnx.bak", "protobuf"), ("m", "protobuf"), ("m.old", "textproto")])
def test_a_model_of_any_name_keeps_its_data(name, form):
    onnx.save(onnx.load("m.onnx", load_external_data=False), name, form)
    before = Path("w.bin").read_bytes()
    outcome = onnxfix("m.onnx", "--in-place", "--precision", "fp16")
    assert Path("w.bin").read_bytes() == before
    assert outcome.report["data_files"] == ["m.onnx.data"]
    assert "ship the model with m.onnx.data" in outcome.printed


def test_a_flat_zoo_sees_what_its_own_models_stop_using():
    for i in range(30):
        save(Path(f"zoo/{i}a.onnx"), 2, f"{i}.bin", width=32)
        shutil.copy(f"zoo/{i}a.onnx", f"zoo/{i}b.onnx")
    assert call("zoo", "--in-place", "--precision", "fp16").returncode == 0
    assert sorted(path.name for path in Path("zoo").glob("*.data")) == sorted(f"{i}a.onnx.data" for i in range(30))


@pytest.mark.parametrize("name", ["other.bin", "notes.txt", "locked.onnx", "null", "stdout", "x.ort", "x.onnx.GZ"])
def test_out_replaces_only_a_model(name):
    save(Path("locked.onnx"), 3, "other.bin").chmod(0o444)
    Path("notes.txt").write_text("mine")
    Path("null").symlink_to(os.devnull)
    Path("stdout").symlink_to("/proc/self/fd/1")
    before = listing(HERE).keys(), Path("other.bin").read_bytes()
    done = call("m.onnx", name)
    assert (done.returncode, name in done.stdout) == (2, True)
    assert (listing(HERE).keys(), Path("other.bin").read_bytes()) == before
    assert (factor_of("locked.onnx"), Path("notes.txt").read_text(), Path("null").is_symlink()) == (3, "mine", True)


@pytest.mark.parametrize("extension", ["json", "jsonl", "xml", "md", "html", "txt"])
def test_a_report_replaces_only_a_report(extension):
    report = Path(f"r.{extension}")
    put(Path("b.onnx"), "clean")
    for command in ["check m.onnx", "check absent.onnx", "diff m.onnx b.onnx", "diff b.onnx b.onnx", "check ."] * 2:
        assert "can't write" not in call(*command.split(), "--report", report).stderr
    report.write_text('{"name": "mine"}\n')
    assert call("m.onnx", "out.onnx", "--report", report).returncode == 2
    assert (report.read_text(), Path("out.onnx").exists()) == ('{"name": "mine"}\n', False)


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give files away")
@pytest.mark.parametrize("options", [["--precision=fp16"], ["--embed-data"]])
def test_the_owner_stays(options):
    for name in ["m.onnx", "w.bin"]:
        os.chown(name, 1234, 5678)
        os.chmod(name, 0o640)
    assert call("m.onnx", "--in-place", *options).returncode == 0
    assert call("m.onnx", "--in-place", "--external-data").returncode == 0
    assert {(path.stat().st_uid, path.stat().st_gid, mode_of(path)) for path in HERE.iterdir()} == {(1234, 5678, 0o640)}


@pytest.mark.parametrize("private", ["m.onnx", "w.bin"])
@pytest.mark.parametrize("command", ["m.onnx out/m.onnx", "m.onnx out/m.onnx --embed-data", "run m.onnx --save out"])
def test_nothing_becomes_more_readable(private, command):
    os.chmod(private, 0o600)
    assert call(*command.split(), umask=0o022).returncode == 0
    assert {mode_of(path) for path in Path("out").iterdir()} == {0o600}


def test_a_mirror_keeps_private_things_private():
    put(Path("in/secret/a.onnx"), "clean").parent.chmod(0o700)
    put(Path("in/key"), b"key").chmod(0o600)
    assert call("in", "out", "--copy-rest", umask=0o022).returncode == 0
    assert (mode_of("out/secret"), mode_of("out/key")) == (0o700, 0o600)


@pytest.mark.parametrize("location", [".ssh/id", "link"])
def test_hidden_data_is_refused(location):
    put(Path(".ssh/id"), bytes(4096))
    Path("link").symlink_to(".ssh/id")
    done = call(put(Path("a.onnx"), with_data(location)), "out/a.onnx")
    assert (done.returncode, "hidden" in done.stdout, Path("out").exists()) == (1, True, False)


@pytest.mark.parametrize("extension", ["onnx", "onnxtxt", "textproto", "json"])
@pytest.mark.parametrize("text", ["CANARY=1\n", '{"CANARY": 1}', "version https://git-lfs\noid CANARY\nsize CANARY\n"])
def test_a_file_that_is_no_model_is_not_quoted(extension, text):
    outcome = onnxfix("check", put(Path(f"a.{extension}"), text.encode()))
    assert outcome.code == 2
    assert "CANARY" not in outcome.printed + str(outcome.report)


def test_more_data_files_than_descriptors():
    model = model_from("g (float[32] v0) => (float[32] v200) {}")
    for i in range(200):
        model.graph.node.append(helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"v{i + 1}"]))
        model.graph.initializer.append(numpy_helper.from_array(np.eye(32, dtype=np.float32), f"w{i}"))
    onnx.save(model, "a.onnx", save_as_external_data=True, all_tensors_to_one_file=False)
    for args in [["a.onnx", "out/a.onnx"], ["out/a.onnx", "--in-place", "--precision=fp16"]]:
        outcome = onnxfix(*args, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64)))
        assert (outcome.code, len(outcome.report["data_files"]), len(os.listdir("out"))) == (0, 200, 201)
