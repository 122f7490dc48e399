"""Repairs, converts and verifies ONNX models: a thin layer over the onnxfix program and its JSON report."""

from onnxfix._api import Repaired, check, diff, repair
from onnxfix._options import Options
from onnxfix._program import program_path
from onnxfix._report import Finding, ModelError, OnnxfixError, Report, UsageError, Verification

__all__ = [
    "Finding",
    "ModelError",
    "OnnxfixError",
    "Options",
    "Repaired",
    "Report",
    "UsageError",
    "Verification",
    "check",
    "diff",
    "program_path",
    "repair",
]
