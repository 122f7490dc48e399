"""repair, check and diff."""

from __future__ import annotations

import json
import os
import subprocess
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onnxfix._arguments import arguments
from onnxfix._options import Options
from onnxfix._program import program_path
from onnxfix._report import ModelError, Report, UsageError

if TYPE_CHECKING:
    from typing import Unpack

    from onnx import ModelProto

    from onnxfix._options import File


@dataclass(frozen=True)
class Repaired:
    report: Report
    #: The result with all its weights, unless it went to `output`.
    model: ModelProto | None


def repair(model: ModelProto | File, output: File | None = None, **options: Unpack[Options]) -> Repaired:
    """Repairs, converts and verifies a model. `output` may be the model's own path.

    Raises ModelError or UsageError, and then nothing is written.
    """
    with tempfile.TemporaryDirectory() as scratch:
        target = output if output is not None else Path(scratch, "out", "model.onnx")
        report = _call([], [_file_for(model, Path(scratch, "model.onnx")), target], options, scratch)
        if report.status == "failed":
            raise ModelError(report)
        if output is not None:
            return Repaired(report, None)
        import onnx

        return Repaired(report, onnx.load(target))


def check(model: ModelProto | File, **options: Unpack[Options]) -> Report:
    """Lists a model's findings and runs nothing. Raises ModelError if one is an error."""
    with tempfile.TemporaryDirectory() as scratch:
        report = _call(["check"], [_file_for(model, Path(scratch, "model.onnx"))], options, scratch)
    if report.status == "failed":
        raise ModelError(report)
    return report


def diff(a: ModelProto | File, b: ModelProto | File, **options: Unpack[Options]) -> Report:
    """Compares two models. A difference is no failure: the report's status is then "failed"."""
    with tempfile.TemporaryDirectory() as scratch:
        files = [_file_for(a, Path(scratch, "a.onnx")), _file_for(b, Path(scratch, "b.onnx"))]
        return _call(["diff"], files, options, scratch)


def _file_for(model: ModelProto | File, spare: Path) -> File:
    if isinstance(model, (str, os.PathLike)):
        return model
    spare.write_bytes(model.SerializeToString())
    return spare


def _call(command: list[str], files: list[File], options: Mapping[str, Any], scratch: str) -> Report:
    path = Path(scratch, "report.json")
    # Absolute paths, so that no file name reads as an option or a command.
    paths = [os.path.abspath(file) for file in files]
    words = [program_path(), *command, *paths, f"--report={path}", *arguments(options, Path(scratch))]
    done = subprocess.run(words, capture_output=True, encoding="utf-8", errors="replace")
    report = Report.of(json.loads(path.read_bytes()) if path.exists() else {}, (done.stdout + done.stderr).strip())
    if done.returncode not in (0, 1) or report.status == "error":
        raise UsageError(report)
    return report
