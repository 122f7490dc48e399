"""Workers that die or hang, batches that are killed, and runs that resume."""

import fcntl
import json
import os
import pty
import signal
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from program import ONNXFIX, call, model_from
from zoos import WEIGHTS, Run, files_in, put, weights_of, with_data

IN, OUT = Path("in"), Path("out")
NAMES = [f"{letter}.onnx" for letter in "abcde"]


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return found


def worker_at_third_model(batch):
    """The batch's one worker, once it has done two models."""
    state = OUT / ".onnxfix-state"
    if not state.exists() or state.read_text().count("\n") < 2:
        return None
    return int(Path(f"/proc/{batch.pid}/task/{batch.pid}/children").read_text())


@contextmanager
def stuck_at_third_model(*options, stderr=subprocess.PIPE):
    """A batch whose worker waits to write c.onnx, which another writer seems to hold."""
    for name in NAMES:
        put(IN / name, with_data(f"{name}.data"))
        put(IN / f"{name}.data", WEIGHTS.tobytes())
    with put(OUT / ".c.onnx.onnxfix-tmp", b"").open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        command = [ONNXFIX, IN, OUT, "--jobs", "1", "--format", "jsonl", *options]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=stderr, text=True) as batch:
            try:
                yield batch, wait_for(lambda: worker_at_third_model(batch)), lock
            finally:
                batch.kill()


def errors_of(batch):
    results = [json.loads(line) for line in batch.communicate()[0].splitlines()]
    assert (batch.returncode, len(results)) == (1, len(NAMES))
    return {result["input"]: result["error"] for result in results if result["status"] != "repaired"}


def assert_rerun_finishes(done):
    assert [name for name in NAMES if (OUT / name).exists()] == done
    before = [(OUT / name).stat().st_ino for name in done]
    rerun = Run(IN, OUT)
    assert (rerun.code, files_in(OUT)) == (0, files_in(IN))
    assert f"skipping {len(done)} models" in rerun.stderr
    assert [(OUT / name).stat().st_ino for name in done] == before
    assert all(np.array_equal(weights_of(OUT / name), WEIGHTS) for name in NAMES)


@pytest.mark.parametrize(("number", "cause"), [(signal.SIGKILL, "killed"), (signal.SIGABRT, "signal 6")])
def test_a_dead_worker_is_one_models_result(number, cause):
    with stuck_at_third_model() as (batch, worker, _):
        os.kill(worker, number)
        ((model, error),) = errors_of(batch).items()
    assert model == "in/c.onnx"
    assert cause in error
    assert_rerun_finishes(["a.onnx", "b.onnx", "d.onnx", "e.onnx"])


def test_a_hung_worker_is_one_models_result():
    Path("onnxfix.toml").write_text('[[model]]\npath = "c.onnx"\ntimeout = 3\n')
    with stuck_at_third_model() as (batch, worker, _):
        os.kill(worker, signal.SIGSTOP)
        assert "hung" in errors_of(batch)["in/c.onnx"]
    assert_rerun_finishes(["a.onnx", "b.onnx", "d.onnx", "e.onnx"])


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGINT])
def test_workers_end_with_the_batch_and_a_rerun_finishes(number):
    with stuck_at_third_model() as (batch, _, _):
        batch.send_signal(number)
        batch.communicate(timeout=120)  # The pipes close once the worker has ended too.
    assert_rerun_finishes(["a.onnx", "b.onnx"])


def test_a_data_file_that_another_shard_writes_meanwhile_is_kept():
    with stuck_at_third_model() as (batch, _, lock):
        (OUT / "c.onnx.data").write_bytes(b"another model's")
        lock.close()
        assert batch.wait() == 0
    assert (OUT / "c.onnx.data").read_bytes() == b"another model's"
    assert np.array_equal(weights_of(OUT / "c.onnx"), WEIGHTS)


def test_a_terminal_gets_a_bar_with_an_estimate():
    ours, theirs = pty.openpty()
    with stuck_at_third_model(stderr=theirs):
        shown = b""
        while b" left" not in shown:
            shown += os.read(ours, 4096)
    assert b"\r[" in shown
    assert b"/5 models" in shown


def test_a_model_that_outgrows_the_memory_fails_alone():
    model = model_from("g (float[4] v0) => (float[4] y) { y = Relu(v0) }")
    # Repeats of a message are merged, so this is a graph of a million nodes.
    nodes = type(model)(graph={"node": [{"op_type": "Relu", "input": ["v0"], "output": ["v"]}]})
    put(IN / "a.onnx", model.SerializeToString() + nodes.SerializeToString() * 1_000_000)
    put(IN / "b.onnx", "repaired")
    run = Run(IN, "--dry-run", "--max-memory", "1M")
    assert run.statuses == {"in/a.onnx": "failed", "in/b.onnx": "repaired"}
    assert "--max-memory" in run.results["in/a.onnx"]["error"]


def rewrite_in_disguise(path):
    before = path.stat()
    path.write_bytes((WEIGHTS + 1).tobytes())
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "input": lambda: put(IN / "a.onnx", with_data("w.bin")),
    "input's data": lambda: rewrite_in_disguise(IN / "w.bin"),
    "output": lambda: put(OUT / "a.onnx", "clean"),
    "output's data": lambda: (OUT / "w.bin").unlink(),
    "options": lambda: Path("onnxfix.toml").write_text('[[model]]\npath = "a.onnx"\nseed = 2'),
    "test input": lambda: np.save("x.npy", WEIGHTS + 1),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_has_its_model_done_again(change):
    put(IN / "a.onnx", with_data("w.bin"))
    put(IN / "w.bin", WEIGHTS.tobytes())
    put(IN / "b.onnx", "repaired")
    np.save("x.npy", WEIGHTS)
    Path("onnxfix.toml").write_text('[[model]]\npath = "a.onnx"\ninput = { x = "x.npy" }')
    assert Run(IN, OUT).code == 0
    CHANGES[change]()
    assert "skipping 1 model " in Run(IN, OUT).stderr
    assert weights_of(OUT / "a.onnx").tobytes() == (IN / "w.bin").read_bytes()
    assert "skipping 2 models" in Run(IN, OUT).stderr


def test_a_data_file_that_turns_up_has_its_model_done_again():
    put(IN / "a.onnx", with_data("/exporter/w.bin"))
    assert Run(IN, OUT).code == 1
    put(IN / "w.bin", WEIGHTS.tobytes())
    assert Run(IN, OUT).code == 0


def test_an_old_output_of_a_failing_model_is_reported():
    put(IN / "a.onnx", "repaired")
    call(IN, OUT)
    put(IN / "a.onnx", "failed")
    for _ in range(2):
        assert Run(IN, OUT).rules("in/a.onnx").count("stale-output") == 1
    assert files_in(OUT) == ["a.onnx"]


def test_the_state_survives_damage_and_does_not_grow():
    for name in NAMES:
        put(IN / name, "repaired")
    call(IN, OUT)
    state = OUT / ".onnxfix-state"
    healthy = state.read_bytes()
    state.write_bytes(b"\xff\n9 a later format\n1 " + healthy[:-20])
    assert "skipping 4 models" in Run(IN, OUT).stderr
    assert "skipping 5 models" in Run(IN, OUT).stderr
    for seed in range(6):
        call(IN, OUT, "--seed", seed)
    assert state.stat().st_size < 4 * len(healthy)
