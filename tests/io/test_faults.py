"""Whatever goes wrong while writing, the old or the new model is there whole, and nothing else is harmed."""

import os
import resource
import shutil
import signal
import subprocess
import time

import onnx
import pytest
from program import ONNXFIX, call, onnxfix
from stored_models import factor_of, listing, save


@pytest.fixture(params=["single", "external", "single in place", "external in place", "externalize in place"])
def job(request, tmp_path):
    """The arguments of a job that replaces an existing model, in a folder that `restore` resets."""
    work = tmp_path / "work"
    location = "weights.bin" if request.param.split()[0] == "external" else None
    source = save(work / "in/model.onnx", 2, location)
    target = source if "in place" in request.param else save(work / "out/model.onnx", 3, location)
    shutil.copytree(work, tmp_path / "start")

    def restore():
        shutil.rmtree(work)
        shutil.copytree(tmp_path / "start", work)

    return [source, target, *(["--external-data"] if "externalize" in request.param else [])], work, restore


@pytest.mark.skipif(not shutil.which("strace"), reason="strace injects the faults")
@pytest.mark.parametrize("fault", ["signal=KILL", "error=ENOSPC"])
def test_a_fault_at_every_step(job, fault):
    args, work, restore = job
    assert call(*args).returncode == 0
    finished = listing(work)
    faults = 0
    for syscall in ["writev", "fallocate", "fsync", "rename", *(["unlink"] if "KILL" in fault else [])]:
        for when in range(1, 10):
            restore()
            inject = ["strace", "-f", "-o", os.devnull, f"-etrace={syscall}", f"-einject={syscall}:{fault}:when={when}"]
            done = subprocess.run([*inject, ONNXFIX, *args, "--jobs", "1"], capture_output=True, text=True)
            if done.returncode == 0:
                break
            faults += 1
            assert "KILL" in fault or (done.returncode == 2 and "No space left" in done.stdout), done
            assert factor_of(args[0]) == 2
            assert factor_of(args[1]) in (2, 3)
            assert call(*args).returncode == 0
            assert listing(work) == finished, (syscall, when)
    assert faults >= 3


def test_a_file_size_limit(job):
    args, work, _ = job
    before = listing(work)
    done = call(*args, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100)))
    assert done.returncode == 2
    assert "can't write" in done.stdout
    assert listing(work) == before


def test_a_read_only_folder(job):
    args, work, _ = job
    before = listing(work)
    args[1].parent.chmod(0o555)
    # Root would write anyway.
    as_a_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    done = subprocess.run([*as_a_user, ONNXFIX, *args], capture_output=True, text=True)
    args[1].parent.chmod(0o755)
    assert done.returncode == 2
    assert "Permission denied" in done.stdout
    assert listing(work) == before


def paused_while_staging(source, target):
    """A run that is stopped once it has begun to write."""
    process = subprocess.Popen(
        [ONNXFIX, source, target, "--jobs", "1"], stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    while not list(target.parent.glob(".*/0")):
        assert process.poll() is None
        time.sleep(0)
    process.send_signal(signal.SIGSTOP)
    return process


def test_an_input_that_shrinks(tmp_path):
    source = save(tmp_path / "in.onnx", 2, width=4096)
    process = paused_while_staging(source, tmp_path / "out.onnx")
    os.truncate(source, 1000)
    process.send_signal(signal.SIGCONT)
    assert b"shrank" in process.communicate()[0]
    assert process.returncode == 2
    assert list(tmp_path.iterdir()) == [source]


def test_an_interrupt_leaves_nothing(tmp_path):
    source = save(tmp_path / "in.onnx", 2, width=4096)
    process = paused_while_staging(source, tmp_path / "out.onnx")
    process.terminate()
    process.send_signal(signal.SIGCONT)
    assert process.wait() == -signal.SIGTERM
    assert list(tmp_path.iterdir()) == [source]


@pytest.mark.parametrize("replaces_a_sharer", [False, True])
def test_another_models_data_is_never_overwritten(tmp_path, replaces_a_sharer):
    source = save(tmp_path / "in/model.onnx", 2, "weights.bin")
    other = save(tmp_path / "out/other.onnx", 3, "weights.bin")
    if replaces_a_sharer:
        shutil.copy(other, tmp_path / "out/model.onnx")
    assert call(source, tmp_path / "out/model.onnx").returncode == 0
    assert (factor_of(tmp_path / "out/model.onnx"), factor_of(other)) == (2, 3)


def test_the_output_cannot_be_the_data_file(tmp_path):
    source = save(tmp_path / "model.onnx", 2, "weights.bin")
    assert call(source, tmp_path / "weights.bin").returncode == 2
    assert factor_of(source) == 2


@pytest.mark.parametrize("way", ["..", "absolute", "link", "linked folder"])
def test_external_data_stays_inside_the_folder(tmp_path, way):
    source = save(tmp_path / "in/model.onnx", 2, "weights.bin")
    secret = shutil.move(tmp_path / "in/weights.bin", tmp_path / "secret.bin")
    (tmp_path / "in/link").symlink_to(secret if way == "link" else tmp_path)
    model = onnx.load(source, load_external_data=False)
    places = {"..": "../secret.bin", "absolute": str(secret), "link": "link", "linked folder": "link/secret.bin"}
    model.graph.initializer[-1].external_data[0].value = places[way]
    source.write_bytes(model.SerializeToString())
    outcome = onnxfix(source, tmp_path / "out/model.onnx", "--embed-data")
    assert outcome.code == 1
    assert "outside the model's folder" in outcome.printed
    assert not listing(tmp_path / "out")


def test_the_hugging_face_cache_in_place(tmp_path):
    save(tmp_path / "blobs/model.onnx", 2, "weights.bin")
    blobs = listing(tmp_path / "blobs")
    (tmp_path / "snapshot").mkdir()
    for name in blobs:
        (tmp_path / "snapshot" / name).symlink_to(f"../blobs/{name}")
    assert call(tmp_path / "snapshot/model.onnx", "--in-place").returncode == 0
    assert factor_of(tmp_path / "snapshot/model.onnx") == 2
    assert listing(tmp_path / "blobs") == blobs
