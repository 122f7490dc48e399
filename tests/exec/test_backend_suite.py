"""ONNX's own backend test suite, as the onnx package installs it."""

from pathlib import Path

import onnx
import pytest
from program import call, in_parallel

SUITES = Path(onnx.__file__).parent / "backend/test/data"

# The starts of the names of the cases that don't pass, with the reason.
EXCLUDED = {
    "test_image_decoder_": "It needs an image codec.",
    "test_bernoulli": "It expects the numbers of a NumPy stream whose seed is not in the model.",
    "test_gradient_of_": "Gradient differentiates a graph for training.",
}


def failure(data):
    done = call("run", data.parent / "model.onnx", "--test-data", data, "--jobs", 1)
    passes = done.returncode == 0 and done.stdout.count("\n  matches") == len(list(data.glob("output_*.pb")))
    if data.parent.name.startswith(tuple(EXCLUDED)):
        return None if done.returncode == 1 else f"{data.parent.name} is excluded, but exits {done.returncode}"
    return None if passes else f"{data.parent.name}: {done.stdout}{done.stderr}"


@pytest.mark.parametrize(
    ("suite", "fewest_passed"),
    [("node", 1750), ("simple", 21), ("pytorch-converted", 82), ("pytorch-operator", 35)],
)
def test_gives_the_stored_outputs(suite, fewest_passed):
    data_sets = sorted((SUITES / suite).glob("*/test_data_set_*"))
    failures = [text for text in in_parallel(failure, data_sets) if text]
    assert not failures, "\n".join(failures)
    assert sum(not data.parent.name.startswith(tuple(EXCLUDED)) for data in data_sets) >= fewest_passed
