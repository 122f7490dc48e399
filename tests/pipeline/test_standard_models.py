"""The main job on every model of ONNX's backend test suite, which has each op in many forms."""

import json
from pathlib import Path

import onnx
import pytest
from program import call

SUITE = Path(onnx.__file__).parent / "backend/test/data"


def results(*options):
    done = call(SUITE, "--exclude=light", "--dry-run", "--format=jsonl", "--timeout=60", *options)
    found = {Path(one["input"]).parent.name: one for one in map(json.loads, done.stdout.splitlines())}
    assert len(found) > 1800
    return found


def test_none_fails():
    assert [name for name, result in results().items() if result["status"] not in ("clean", "repaired")] == []


@pytest.mark.parametrize(
    "options",
    [
        "--opset=7",
        "--opset=17",
        "--opset=26",
        "--target=portable",
        "--target=onnxruntime@1.11",
        "--simplify",
        "--without=uint8",
        "--without=int64,uint8",
    ],
)
def test_a_conversion_ends_in_a_valid_model_or_names_what_blocks_it(options):
    for name, result in results(options).items():
        assert not result.get("error"), name
        assert "invalid-model" not in [finding["rule"] for finding in result["findings"]], name
        # Narrowing is refused by what a run shows. For other conversions, a wrong result that was stopped is a bug.
        if "int64" not in options:
            assert result.get("verification", {}).get("verdict") != "differs", (name, result["verification"]["reason"])


def test_inputs_that_are_shapes_or_axes_get_values_that_work():
    found = results("--without=int64")
    for name in (
        "test_reshape_extended_dims",
        "test_split_variable_parts_2d_opset13",
        "test_slice",
        "test_affine_grid_2d",
    ):
        assert found[name]["verification"]["whole_model_ran"], name
