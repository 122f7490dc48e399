"""How many of the ONNX node tests still give their stored outputs in onnxruntime after a change of opset.

Takes the tests on classic tensor types that onnxruntime passes, without the `_expanded` ones, and makes their integer
side inputs (axes, shapes, indices) constant. Converts each with onnxfix and with onnx.version_converter.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnx.version_converter
import onnxruntime
from onnx import ModelProto, TensorProto, numpy_helper

ROOT = Path(__file__).resolve().parents[1]
NODE_TESTS = Path(onnx.__file__).parent / "backend/test/data/node"
CACHE = Path(os.environ.get("ONNXFIX_CACHE", Path.home() / ".cache/onnxfix"))
OPSETS = (11, 13, 17, 21)
CLASSIC_TYPES = set(range(TensorProto.FLOAT, TensorProto.UINT64 + 1))

Array = np.ndarray[Any, Any]
Converter = Callable[[ModelProto, int], ModelProto]


class Refused(Exception):
    """The converter wrote no model."""


@dataclass
class Case:
    name: str
    model: ModelProto
    inputs: dict[str, Array]
    outputs: list[Array]


def stored(folder: Path, kind: str, count: int) -> list[Array]:
    return [numpy_helper.to_array(onnx.load_tensor(folder / f"test_data_set_0/{kind}_{i}.pb")) for i in range(count)]


def side_inputs(model: ModelProto) -> set[str]:
    """The inputs that say what to do with the data: those after the first that are typed independently of it."""
    opsets = {entry.domain: entry.version for entry in model.opset_import}
    names = set()
    for node in model.graph.node:
        formals = onnx.defs.get_schema(node.op_type, opsets[node.domain], node.domain).inputs
        for name, formal in zip(node.input[1:], formals[1:], strict=False):
            if formal.type_str != formals[0].type_str:
                names.add(name)
    return names


def load_case(folder: Path) -> Case | None:
    model = onnx.load(folder / "model.onnx")
    graph = model.graph
    if any(value.type.tensor_type.elem_type not in CLASSIC_TYPES for value in [*graph.input, *graph.output]):
        return None
    inputs = dict(zip((value.name for value in graph.input), stored(folder, "input", len(graph.input)), strict=True))
    side = side_inputs(model)
    for value in list(graph.input):
        if value.name in side and inputs[value.name].dtype in (np.int32, np.int64):
            graph.initializer.append(numpy_helper.from_array(inputs.pop(value.name), value.name))
            graph.input.remove(value)
            model.ir_version = max(model.ir_version, 4)
    return Case(folder.name, model, inputs, stored(folder, "output", len(graph.output)))


def agrees(got: Array, wanted: Array) -> bool:
    if got.shape != wanted.shape or got.dtype != wanted.dtype:
        return False
    if wanted.dtype.kind != "f":
        return bool(np.array_equal(got, wanted))
    half = wanted.dtype == np.float16
    return bool(np.allclose(got, wanted, rtol=1e-2 if half else 1e-3, atol=1e-3 if half else 1e-5, equal_nan=True))


def judge(model: ModelProto, case: Case) -> tuple[str, str]:
    """The outcome in onnxruntime (right, wrong or unloadable), and the reason."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 4
    try:
        session = onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        outputs = session.run(None, case.inputs)
    except Exception as error:
        return "unloadable", str(error)
    return ("right" if all(map(agrees, outputs, case.outputs)) else "wrong"), ""


def passing_cases(patterns: list[str]) -> list[Case]:
    """Which tests onnxruntime passes as they are is remembered for each pair of versions."""
    known = CACHE / f"node-tests-{onnx.__version__}-{onnxruntime.__version__}.json"
    if not known.exists():
        cases = (load_case(folder) for folder in sorted(NODE_TESTS.iterdir()) if "_expanded" not in folder.name)
        known.parent.mkdir(parents=True, exist_ok=True)
        known.write_text(json.dumps([case.name for case in cases if case and judge(case.model, case)[0] == "right"]))
    names = [name for name in json.loads(known.read_text()) if not patterns or any(part in name for part in patterns)]
    return [case for name in names if (case := load_case(NODE_TESTS / name))]


def with_onnxfix(program: str, model: ModelProto, opset: int) -> ModelProto:
    with tempfile.TemporaryDirectory() as scratch:
        source, result = Path(scratch, "in.onnx"), Path(scratch, "out.onnx")
        onnx.save(model, source)
        options = ["--opset", str(opset), "--target", "onnxruntime", "--jobs", "1", "--quiet"]
        done = subprocess.run([program, source, result, *options], capture_output=True, text=True, errors="replace")
        if done.returncode != 0:
            raise Refused(done.stdout + done.stderr)
        return onnx.load(result)


def with_version_converter(model: ModelProto, opset: int) -> ModelProto:
    try:
        return onnx.version_converter.convert_version(model, opset)
    except Exception as error:
        raise Refused(str(error)) from error


def measure(convert: Converter, cases: list[Case], opset: int, verbose: bool = False) -> Counter[str]:
    counts: Counter[str] = Counter()
    for case in cases:
        try:
            converted = convert(case.model, opset)
            if any(entry.domain == "" and entry.version != opset for entry in converted.opset_import):
                raise Refused("the opset is not the one asked for")
            outcome, reason = judge(converted, case)
        except Refused as refusal:
            outcome, reason = "refused", str(refusal)
        counts[outcome] += 1
        if verbose and outcome != "right":
            print(f"{opset} {outcome} {case.name}: {' '.join(reason.split())[:400]}", file=sys.stderr, flush=True)
    return counts


def main(arguments: list[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("patterns", nargs="*", help="only the tests whose name holds one of these")
    parser.add_argument("--onnxfix", default=str(ROOT / "build/bin/onnxfix"))
    parser.add_argument("--opset", type=int, action="append", help=f"default: {OPSETS}")
    parser.add_argument("--only-onnxfix", action="store_true")
    parser.add_argument("--verbose", action="store_true", help="list the tests that onnxfix doesn't get right")
    options = parser.parse_args(arguments)

    cases = passing_cases(options.patterns)
    tools: dict[str, Converter] = {"onnxfix": partial(with_onnxfix, options.onnxfix)}
    if not options.only_onnxfix:
        tools["onnx.version_converter"] = with_version_converter
    print(f"| Opset | Converter | Right, of {len(cases)} | Refused | Doesn't run | Wrong |\n|---|---|---|---|---|---|")
    ours_wrong = 0
    for opset in options.opset or OPSETS:
        for name, convert in tools.items():
            counts = measure(convert, cases, opset, options.verbose and name == "onnxfix")
            right = f"{counts['right']} ({counts['right'] / max(len(cases), 1):.1%})"
            row = [opset, name, right, counts["refused"], counts["unloadable"], counts["wrong"]]
            print("| " + " | ".join(map(str, row)) + " |", flush=True)
            ours_wrong += counts["wrong"] if name == "onnxfix" else 0
    return 1 if ours_wrong else 0


if __name__ == "__main__":
    sys.exit(main())
