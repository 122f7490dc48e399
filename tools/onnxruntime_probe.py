"""Asks the onnxruntime on the path what it can do. Run by onnxruntime_tables.py, also under old Pythons.

Prints lines of JSON: its registries if it shows them, then for each model in hex on its input why it fails to load.
"""

import json
import sys
from typing import Any

import onnxruntime
from onnxruntime.capi import _pybind_state as registry


def load_error(model: str) -> str:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_DISABLE_ALL
    try:
        onnxruntime.InferenceSession(bytes.fromhex(model), options, providers=["CPUExecutionProvider"])
    except Exception as error:
        return str(error)
    return ""


def registries() -> Any:
    kernels = [
        [f"{kernel.domain}.{kernel.op_name}".lstrip("."), *kernel.version_range, kernel.type_constraints]
        for kernel in registry.get_all_opkernel_def()
        if kernel.provider == "CPUExecutionProvider"
    ]
    schemas = [
        {
            "op": f"{schema.domain}.{schema.name}".lstrip("."),
            "since": schema.since_version,
            "types": {c.type_param_str: c.allowed_type_strs for c in schema.type_constraints},
            "inputs": [formal.typeStr for formal in schema.inputs[: schema.min_input]],
            "outputs": max(schema.min_output, 1),
            "attributes": {name: int(spec.type) for name, spec in schema.attributes.items() if spec.required},
        }
        for schema in registry.get_all_operator_schema()
        if not schema.deprecated
    ]
    return {"kernels": kernels, "schemas": schemas}


def answer(value: Any) -> None:
    """Marked, since onnxruntime prints too, and at once, since it may crash on the next model."""
    print("\nanswer", json.dumps(value), flush=True)


if __name__ == "__main__":
    onnxruntime.set_default_logger_severity(4)
    answer(registries() if hasattr(registry, "get_all_opkernel_def") else None)
    for line in sys.stdin:
        answer(load_error(line.strip()))
