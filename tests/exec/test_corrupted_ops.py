"""Valid single-op models with one or two things spoiled. The program may refuse them, but not crash or hang.

ONNXFIX_CASES is the number of cases for each op. This finds most under the `sanitize` preset.
"""

import os
import random

import numpy as np
import onnx
import recipes  # noqa: F401
from program import call, in_parallel
from single_op import RECIPES, Draw, draw_case, make_model

CASES = int(os.environ.get("ONNXFIX_CASES", 2))
INTEGERS = [0, -1, 1, 2, 7, -7, 2**31 - 1, 2**32, 2**40, 2**62, 2**63 - 1, -(2**63)]
FLOATS = [0.0, -1.0, 1e-30, 1e30, float("inf"), float("nan")]


def spoil(value, d):
    if isinstance(value, np.ndarray):
        way = d.pick("values", "values", "shape", "dim", "type")
        if way == "values" and value.dtype.kind in "fiu":
            wild = np.array(d.pick(*(FLOATS if value.dtype.kind == "f" else INTEGERS))).astype(value.dtype)
            return np.where(d.tensor(value.shape, bool) | (value.size == 1), wild, value)
        if way == "dim" and value.ndim:
            return d.tensor([d.pick(dim, dim, 0, 1, dim + 1) for dim in value.shape], value.dtype)
        return d.tensor(value.shape, d.pick(*"fdelb?O")) if way == "type" else d.tensor(None, value.dtype)
    if isinstance(value, list) and value:
        at = d.int(0, len(value) - 1)
        return d.pick(
            value[:-1] or value, value + value[:1], *[value[:at] + [spoil(value[at], d)] + value[at + 1 :]] * 3
        )
    return {int: d.pick(*INTEGERS), float: d.pick(*FLOATS), str: "?"}.get(type(value), value)


def corrupted_case(schema, seed):
    case, d = draw_case(schema, seed), Draw(schema, f"spoil {seed}")
    places = [(case.inputs, i) for i in range(len(case.inputs))] + [(case.attributes, name) for name in case.attributes]
    for holder, key in d.random.sample(places, min(len(places), d.int(1, 2))):
        holder[key] = spoil(holder[key], d)
    return case


def test_no_op_crashes(tmp_path):
    versions = {}
    for schema in sorted(onnx.defs.get_all_schemas_with_history(), key=lambda s: (s.name, s.since_version)):
        versions.setdefault(schema.name, []).append(schema)
    with np.errstate(all="ignore"):
        cases = [corrupted_case(random.Random(n).choice(versions[op]), n) for op in RECIPES for n in range(CASES)]

    def crash(number):
        path = tmp_path / f"{number}.onnx"
        onnx.save(make_model([cases[number]]), path)
        done = call("run", path, "--max-memory", "64M", "--timeout", 2, "--jobs", 1)
        is_clean = done.returncode == 0 or (done.returncode == 1 and done.stderr.startswith("error: main/"))
        return None if is_clean else f"{path.name}: {cases[number]}: exit {done.returncode}: {done.stderr[:600]}"

    crashes = [text for text in in_parallel(crash, range(len(cases))) if text]
    assert not crashes, "\n".join(crashes)
