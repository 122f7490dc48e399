"""Writes targets/onnxruntime/*.toml from real installs of onnxruntime, which it makes with pip.

The base version's file is complete. Every other holds what differs from its neighbour on the way to the base.
"""

import argparse
import itertools
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import onnx

# fmt: off
RELEASES = [
    "1.11.1", "1.12.1", "1.13.1", "1.14.1", "1.15.1", "1.16.3", "1.17.3", "1.18.1", "1.19.2", "1.20.1", "1.21.1",
    "1.22.1", "1.23.2", "1.24.4", "1.25.1", "1.26.0", "1.27.0", "1.28.0", "1.29.0", "1.30.0", "1.31.1", "1.32.0",
]
# fmt: on
BASE = "1.26.0"
FIRST_FOR_PYTHON_3_11 = "1.15.1"
# What no registry tells.
BASE_SETTINGS = """\
lowest_opset = 7
float16_runs_as_float = true
expands_function_bodies = true
rules = ["fp16-norm-fusion", "no-kernel-double", "pad-not-below-kernel", "rnn-batch-first", "same-pad-dilation"]
"""
# These kernels are registered, but refuse to run.
STUBS = {"GRU": "double", "LSTM": "double"}
USUAL_TYPES = ("tensor(float)", "tensor(int64)", "tensor(uint8)")
# For a required attribute, by the number of its kind.
SOME_VALUE = {1: 1.0, 2: 1, 3: "LEFT", 6: [1.0], 7: [1], 8: ["a"]}
TOOLS = Path(__file__).resolve().parent

# For each type variable, the element types that one kernel takes.
Kernel = dict[str, frozenset[str]]


@dataclass
class Table:
    limits: dict[str, int]
    kernels: dict[str, list[str]]


class Install:
    def __init__(self, release: str, python: str, folder: Path) -> None:
        self.python, self.folder = python, folder
        if not folder.exists():
            pip = [python, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(folder)]
            subprocess.run([*pip, f"onnxruntime=={release}", "numpy<2"], check=True)

    def ask(self, models: list[onnx.ModelProto]) -> list[Any]:
        request = "".join(model.SerializeToString().hex() + "\n" for model in models)
        environment = {**os.environ, "PYTHONPATH": str(self.folder)}
        command = [self.python, str(TOOLS / "onnxruntime_probe.py")]
        done = subprocess.run(command, input=request, env=environment, capture_output=True, text=True)
        if not done.stdout:
            raise RuntimeError(done.stderr)
        return [json.loads(text) for text in re.findall("^answer (.*)", done.stdout, re.MULTILINE)]

    def load_errors(self, models: list[onnx.ModelProto]) -> list[str]:
        errors: list[str] = []
        while len(errors) < len(models):
            errors += [*self.ask(models[len(errors) :])[1:], "crashed"]
        return errors[: len(models)]

    def highest(self, key: str) -> int:
        """Tries models that differ only in one version number."""
        models = []
        for number in range(40):
            v = {"opset": 7, "ml_opset": 1, "ir_version": 4, key: number}
            header = f'<ir_version: {v["ir_version"]}, opset_import: ["": {v["opset"]}, "ai.onnx.ml": {v["ml_opset"]}]>'
            models.append(onnx.parser.parse_model(header + "g (float[1] x) => (float[1] y) { y = Relu(x) }"))
        return max(number for number, error in enumerate(self.load_errors(models)) if not error)

    def registries(self, younger: Any) -> Any:
        """Releases before 1.16 don't show theirs, so each kernel of a younger one is tried, type by type."""
        if shown := self.ask([])[0]:
            return shown
        kernels, trials = [], []
        for op, first, last, types in younger["kernels"]:
            for schema in younger["schemas"]:
                if schema["op"] != op or not serves(first, last, schema["since"]):
                    continue
                kept = {v: list(types.get(v, allowed)) for v, allowed in schema["types"].items()}
                kernels.append([op, schema["since"], schema["since"], kept])
                usual = {v: min(names, key=lambda name: (name not in USUAL_TYPES, name)) for v, names in kept.items()}
                for v in set(schema["inputs"]) & set(kept):
                    trials += [(kept[v], name, one_node_model(schema, usual | {v: name})) for name in kept[v]]
        errors = self.load_errors([model for _, _, model in trials])
        for (names, name, _), error in zip(trials, errors, strict=True):
            if re.search("Could not find an implementation|is not a registered function|No Op registered", error):
                names.remove(name)
        return {"kernels": [kernel for kernel in kernels if all(kernel[3].values())], "schemas": younger["schemas"]}


def one_node_model(schema: Any, types: dict[str, str]) -> onnx.ModelProto:
    """It need only get as far as the search for a kernel."""
    domain, _, op = schema["op"].rpartition(".")
    inputs = []
    for index, variable in enumerate(schema["inputs"]):
        found = re.fullmatch(r"tensor\((\w+)\)", types.get(variable, variable))
        element = onnx.TensorProto.DataType.Value(found[1].upper()) if found else onnx.TensorProto.UNDEFINED
        inputs.append(onnx.helper.make_tensor_value_info(f"x{index}", element, None))
    outputs = [onnx.ValueInfoProto(name=f"y{index}") for index in range(schema["outputs"])]
    attributes = {name: SOME_VALUE[kind] for name, kind in schema["attributes"].items() if kind in SOME_VALUE}
    node = onnx.helper.make_node(op, [x.name for x in inputs], [y.name for y in outputs], domain=domain, **attributes)
    opsets = {"": 7} | {domain: schema["since"] if domain else max(schema["since"], 7)}
    imports = [onnx.helper.make_opsetid(*entry) for entry in opsets.items()]
    graph = onnx.helper.make_graph([node], "g", inputs, outputs)
    return onnx.helper.make_model(graph, opset_imports=imports, ir_version=7)


def serves(first: int, last: int, since: int) -> bool:
    """A kernel without a last version is good only for its first."""
    return first == since or first <= since <= last < 2**31 - 1


def elements(types: list[str]) -> frozenset[str]:
    return frozenset(found for name in types for found in re.findall(r"(?<!sparse_)tensor\((\w+)\)", name))


def merged(kernels: list[Kernel]) -> list[Kernel]:
    """Joins kernels that differ in one variable at most."""
    for first, second in itertools.combinations(kernels, 2):
        if sum(first[variable] != second[variable] for variable in first) <= 1:
            rest = [kernel for kernel in kernels if kernel is not first and kernel is not second]
            return merged([*rest, {variable: first[variable] | second[variable] for variable in first}])
    return kernels


def spelled(kernel: Kernel, allowed: Kernel) -> str:
    """Names the types that it takes, or those of the op that it doesn't: whichever are fewer."""
    words = []
    for variable, types in sorted(kernel.items()):
        if lacking := allowed[variable] - types:
            sign, listed = ("!=", lacking) if len(lacking) < len(types) or not types else ("=", types)
            words.append(f" {variable}{sign}{','.join(sorted(listed))}")
    return "".join(words)


def signatures(op: str, kernels: list[Any], schemas: dict[int, Kernel]) -> list[str]:
    """An op's kernels by range of opsets."""
    runs: list[tuple[int, list[str]]] = []
    for since, allowed in sorted(schemas.items()):
        found = [types for first, last, types in kernels if serves(first, last, since)]
        taken = [
            {v: (elements(types[v]) & whole if v in types else whole) - {STUBS.get(op)} for v, whole in allowed.items()}
            for types in found
        ]
        texts = sorted(spelled(kernel, allowed) for kernel in merged(sorted(taken, key=lambda k: spelled(k, allowed))))
        if not runs or runs[-1][1] != texts:
            runs.append((since, texts))
    lasts = [str(since - 1) for since, _ in runs[1:]] + [""]
    return [f"{since}-{last}{text}" for (since, texts), last in zip(runs, lasts, strict=False) for text in texts]


def table(install: Install, registries: Any) -> Table:
    limits = {f"highest_{key}": install.highest(key) for key in ("ir_version", "opset", "ml_opset")}
    kernels, schemas = defaultdict(list), defaultdict[str, dict[int, Kernel]](dict)
    for op, *kernel in registries["kernels"]:
        kernels[op].append(kernel)
    for schema in registries["schemas"]:
        schemas[schema["op"]][schema["since"]] = {v: elements(types) for v, types in schema["types"].items()}
    found = {op: signatures(op, kernels[op], schemas[op]) for op in kernels if not op.startswith("Memcpy")}
    # A Constant needs no kernel.
    return Table(limits, {op: listed for op, listed in found.items() if listed} | {"Constant": ["1-"]})


def minor(release: str) -> str:
    return release.rpartition(".")[0]


def file_text(release: str, neighbour: str | None, tables: dict[str, Table]) -> str:
    own, other = tables[release], tables[neighbour] if neighbour else Table({}, {})
    lines = [f"# The CPU provider of onnxruntime {release}. Written by tools/onnxruntime_tables.py.", "format = 1"]
    lines.append(f'extends = "onnxruntime@{minor(neighbour)}"' if neighbour else BASE_SETTINGS.rstrip())
    lines += [f"{key} = {number}" for key, number in own.limits.items() if other.limits.get(key) != number]
    lines += ["", "[kernels]"]
    for op in sorted(own.kernels | other.kernels):
        if own.kernels.get(op) != other.kernels.get(op):
            lines.append(f"{json.dumps(op) if '.' in op else op} = {json.dumps(own.kernels.get(op, []))}")
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("installs", type=Path, help="a folder for the installs, which takes about 1 GB")
    parser.add_argument("--python", default=sys.executable, help="Python 3.11, with pip")
    parser.add_argument("--old-python", required=True, help=f"Python 3.9, for releases before {FIRST_FOR_PYTHON_3_11}")
    options = parser.parse_args()

    tables, registries = {}, None
    for index, release in reversed(list(enumerate(RELEASES))):
        python = options.python if index >= RELEASES.index(FIRST_FOR_PYTHON_3_11) else options.old_python
        install = Install(release, python, options.installs.resolve() / release)
        registries = install.registries(registries)
        tables[release] = table(install, registries)
    base = RELEASES.index(BASE)
    for index, release in enumerate(RELEASES):
        neighbour = None if index == base else RELEASES[index + (1 if index < base else -1)]
        path = TOOLS.parent / "targets/onnxruntime" / f"{minor(release)}.toml"
        path.write_text(file_text(release, neighbour, tables))


if __name__ == "__main__":
    main()
