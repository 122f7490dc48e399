"""A real scheduler and two workers on 127.0.0.1, one of which is killed midway."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time

import onnx
from distributed import Client
from program import ONNXFIX, ROOT, call, model_from

VARIABLES = os.environ | {"ONNXFIX": ONNXFIX, "PYTHONPATH": str(ROOT / "python")}


def start(*arguments, cwd):
    return subprocess.Popen(
        [sys.executable, "-m", *map(str, arguments)], cwd=cwd, env=VARIABLES, start_new_session=True
    )


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def outcome(folder):
    models = json.loads((folder / "report.json").read_text())["models"]
    results = [{key: model.get(key) for key in ("input", "status", "findings", "verification")} for model in models]
    return results, {path.name: path.read_bytes() for path in (folder / "out").glob("*.onnx")}


def test_the_merged_report_is_that_of_a_local_run(tmp_path):
    (tmp_path / "in").mkdir()
    for index in range(120):
        op = ["Relu", "relu", "Nonsense"][index % 3]
        onnx.save(
            model_from(f"g (float[{index + 1}] x) => (float[n] y) {{ y = {op}(x) }}"), tmp_path / f"in/{index}.onnx"
        )
    assert call("in", "out", "--report", "report.json", cwd=tmp_path).returncode == 1
    local = outcome(tmp_path)
    shutil.rmtree(tmp_path / "out")
    (tmp_path / "report.json").unlink()

    contact = tmp_path / "scheduler.json"
    loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0", f"--scheduler-file={contact}"]
    processes = [start("distributed.cli.dask_scheduler", "--port=0", *loopback, cwd=tmp_path)]
    try:
        processes += [
            start("distributed.cli.dask_worker", "--nthreads=1", "--no-nanny", *loopback, cwd=tmp_path) for _ in "ab"
        ]
        wait_for(contact.exists)
        with Client(scheduler_file=str(contact)) as client:
            client.wait_for_workers(2, timeout=120)
            address = client.scheduler.address
        options = ["--scheduler", address, "--shards", 40, "--report", "report.json"]
        processes.append(start("onnxfix.cluster", "in", "out", *options, cwd=tmp_path))
        wait_for(lambda: len(list(tmp_path.glob("out/*.onnx"))) >= 10)
        os.killpg(processes[1].pid, signal.SIGKILL)
        assert len(list(tmp_path.glob("out/*.onnx"))) < len(local[1])
        assert processes[-1].wait(timeout=120) == 1
    finally:
        for process in processes:
            process.kill()
            process.wait()
    assert outcome(tmp_path) == local
