"""A model that no rule changes is run all the same."""

import onnx
import pytest
from program import model_from, onnxfix


def main_job(text, folder):
    onnx.save(model_from(text), folder / "in.onnx")
    return onnxfix(folder / "in.onnx", folder / "out.onnx")


@pytest.mark.parametrize("batch", ["2", "n"])
def test_a_model_that_no_input_gets_through_is_an_error(batch, tmp_path):
    text = f"g (float[{batch},3] x) => (float[{batch},1] y) <int64[1] i = {{7}}> {{ y = Gather<axis = 1>(x, i) }}"
    outcome = main_job(text, tmp_path)
    assert outcome.code == 1
    assert "Gather(y)" in outcome.printed
    assert not (tmp_path / "out.onnx").exists()


@pytest.mark.parametrize(
    "text",
    [
        "g (float[n] x) => (float[1] y) <int64[1] i = {70000}> { y = Gather(x, i) }",
        "g (float[n] x) => (float[7,11] y) <int64[2] s = {7, 11}> { y = Reshape(x, s) }",
        "g (float[n,2] x) => (float[a,2] y, float[a,2] z) { y, z = Split(x) }",
    ],
)
def test_a_model_that_wants_other_sizes_is_clean(text, tmp_path):
    outcome = main_job(text, tmp_path)
    assert (outcome.code, outcome.verdict) == (0, "unchanged"), outcome.printed


def test_the_report_says_whether_it_ran(tmp_path):
    ran = main_job("g (float[n] x) => (float[n] y) { y = Relu(x) }", tmp_path)
    assert ran.report["verification"]["whole_model_ran"]
    too_small = main_job("g (float[n] x) => (float[1] y) <int64[1] i = {70000}> { y = Gather(x, i) }", tmp_path)
    assert not too_small.report["verification"]["whole_model_ran"]
    assert "did not run" in too_small.printed
