"""Random single-op models at every version of every op, against onnxruntime.

ONNXFIX_CASES is the number of cases for each version of an op. A few hundred make a thorough run.
"""

import faulthandler
import multiprocessing
import os
import pickle
import re

import numpy as np
import onnx
import pytest
import recipes  # noqa: F401
from not_compared import NOT_COMPARED
from onnx import numpy_helper
from program import call, onnxfix, session
from single_op import RECIPES, draw_case, make_model

CASES = int(os.environ.get("ONNXFIX_CASES", 6))
SCHEMAS = [s for s in onnx.defs.get_all_schemas_with_history() if not s.deprecated or s.name == "GroupNormalization"]
OPSETS = sorted({(schema.domain, schema.since_version) for schema in SCHEMAS if schema.name in RECIPES})


def ask_onnxruntime(cases):
    """Its outputs for each case, or None where it refuses. Some cases crash it, so it runs in a child."""

    def answer(cases, pipe):
        faulthandler.disable()
        for case in cases:
            try:
                pipe.send(session(make_model([case])).run(None, {}))
            except Exception:
                pipe.send(None)

    answers = []
    while len(answers) < len(cases):
        reader, writer = multiprocessing.Pipe(duplex=False)
        child = multiprocessing.get_context("fork").Process(target=answer, args=(cases[len(answers) :], writer))
        child.start()
        writer.close()
        try:
            while len(answers) < len(cases):
                answers.append(reader.recv())
        except (EOFError, pickle.UnpicklingError):
            answers.append(None)
        child.join()
    return answers


def read_like(expected, path):
    if isinstance(expected, list):
        return numpy_helper.to_list(onnx.SequenceProto.FromString(path.read_bytes()))
    return numpy_helper.to_array(onnx.load_tensor(path))


def assert_same(ours, theirs, coarse):
    if isinstance(theirs, dict):
        assert sorted(ours) == sorted(theirs), f"keys {list(ours)}, not {list(theirs)}"
        ours, theirs = ([np.array(d[key], "f") for key in theirs] for d in (ours, theirs))
    if isinstance(theirs, list):
        assert len(ours) == len(theirs), f"{len(ours)} items, not {len(theirs)}"
        for our_item, their_item in zip(ours, theirs, strict=True):
            if isinstance(our_item, dict):
                our_item = {key.decode() if isinstance(key, bytes) else key: v for key, v in our_item.items()}
            assert_same(our_item, their_item, coarse)
        return
    assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), f"{ours.dtype}{ours.shape}, not {theirs.shape}"
    tolerance = 1e-2 if coarse else 1e-4
    if theirs.dtype.kind == "f":
        scale = np.abs(theirs[np.isfinite(theirs)]).max(initial=1)
        same = np.isclose(ours, theirs, tolerance, tolerance * scale / 4, equal_nan=True)
    else:
        same = np.asarray(ours == theirs)
    assert same.all(), f"{ours[~same][:4]}, not {theirs[~same][:4]}, from {np.argwhere(~same)[0]} on"


def differences(pairs, folder):
    """All cases run as one model. If that fails, its halves do, until the culprits stand alone."""
    model = make_model([case for case, _ in pairs])
    onnx.save(model, folder / "model.onnx")
    done = call("run", folder / "model.onnx", "--save", folder, "--save-format", "pb")
    if done.returncode != 0:
        if len(pairs) == 1:
            return [f"{pairs[0][0]}: exit {done.returncode}: {done.stderr.strip()}"]
        return differences(pairs[: len(pairs) // 2], folder) + differences(pairs[len(pairs) // 2 :], folder)
    found, files = [], (folder / f"output_{i}.pb" for i in range(len(model.graph.output)))
    for case, expected in pairs:
        coarse = any(getattr(x, "dtype", None) == np.float16 for x in (*case.inputs, *expected))
        for index, theirs in enumerate(expected):
            try:
                assert_same(read_like(theirs, next(files)), theirs, coarse)
            except AssertionError as error:
                found.append(f"{case}: output {index}: {str(error).splitlines()[0]}")
    return found


def undisputed(pairs, folder):
    """Without those that onnxfix's own table of differences from onnxruntime covers."""
    onnx.save(make_model([case for case, _ in pairs]), folder / "cases.onnx")
    findings = onnxfix("check", folder / "cases.onnx", "--select", "runtime-difference").report["findings"]
    places = " ".join(finding["location"] for finding in findings if finding["rule"] == "runtime-difference")
    disputed = {int(number) for number in re.findall(r"case_(\d+)", places)}
    return [pair for number, pair in enumerate(pairs) if number not in disputed]


@pytest.mark.parametrize(("domain", "version"), OPSETS)
def test_agrees_with_onnxruntime(domain, version, tmp_path):
    schemas = [s for s in SCHEMAS if (s.domain, s.since_version) == (domain, version) and s.name in RECIPES]
    cases = [draw_case(schema, seed) for schema in schemas for seed in range(CASES)]
    pairs = [pair for pair in zip(cases, ask_onnxruntime(cases), strict=True) if pair[1] is not None]
    pairs = pairs and undisputed(pairs, tmp_path)
    compared = {case.schema.name for case, _ in pairs}
    print(f"{len(pairs)} cases compared; none for {sorted({s.name for s in schemas} - compared)}")
    if not pairs:
        pytest.skip("onnxruntime runs none of this opset's ops")
    found = [line for at in range(0, len(pairs), 200) for line in differences(pairs[at : at + 200], tmp_path)]
    assert not found, "\n".join(found)


def test_every_op_has_a_recipe_or_a_reason():
    excused = {op for ops in NOT_COMPARED.values() for op in ops.split()}
    assert {schema.name for schema in SCHEMAS} == RECIPES.keys() | excused
