"""Runs the program under test, and asks onnx and onnxruntime what they make of its results."""

import json
import os
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import onnx
import onnxruntime

ROOT = Path(__file__).resolve().parents[2]
ONNXFIX = os.environ.get("ONNXFIX", str(ROOT / "build/bin/onnxfix"))
# Every test checks the IR's invariants after each fix.
os.environ.setdefault("ONNXFIX_DEBUG", "check")


@dataclass
class Outcome:
    code: int
    printed: str
    report: dict

    @property
    def verdict(self):
        return self.report.get("verification", {}).get("verdict")

    @property
    def rules(self):
        return [finding["rule"] for finding in self.report["findings"]]


def call(*args, **options):
    command = [ONNXFIX, *map(str, args)]
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=300, **options)


def in_parallel(function, items):
    """For functions that wait for the program."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(function, items))


def onnxfix(*args, **options):
    """The main job or `check`, with its JSON report."""
    with tempfile.TemporaryDirectory() as scratch:
        report = Path(scratch) / "report.json"
        done = call(*args, "--report", report, **options)
        assert done.returncode in (0, 1, 2), done.stderr
        parsed = json.loads(report.read_text()) if report.exists() else {}
        return Outcome(done.returncode, done.stdout + done.stderr, parsed)


def model_from(text, opset=13, ir_version=8):
    return onnx.parser.parse_model(f'<ir_version: {ir_version}, opset_import: ["": {opset}]>\n{text}')


def session(model, data_folder=None, optimizes=True):
    options = onnxruntime.SessionOptions()
    if not optimizes:
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    if data_folder:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", str(data_folder))
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    source = model.SerializeToString() if isinstance(model, onnx.ModelProto) else str(model)
    return onnxruntime.InferenceSession(source, options, providers=["CPUExecutionProvider"])
