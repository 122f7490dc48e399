"""--set-shape on axes other than a batch. onnxruntime compares the result with the model traced at the new size."""

import re

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session
from sized_models import COINCIDENCES, DOUBTFUL, END, REFUSED, SETTLED, traced

OLD, NEW = 8, 20
FORMS = ["numbers", "names"]


def set_shape(entry, form, size=NEW):
    """With names, the batch is freed as well."""
    old, new = entry(OLD)[0], entry(size)[0]
    if form == "names":
        names = iter(["h", "w"])
        new = ["batch", *(a if a == b else next(names) for a, b in zip(old[1:], new[1:], strict=True))]
    return "--set-shape", f"x={','.join(map(str, new))}"


def example(entry, size, opset=17):
    x = np.random.default_rng(size).normal(size=entry(size)[0]).astype("f4")
    return x, session(traced(entry, size, opset)).run(None, {"x": x})[0]


def resize(entry, tmp_path, *args, opset=17):
    onnx.save(traced(entry, OLD, opset), tmp_path / "in.onnx")
    return onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", *args)


def assert_right(entry, tmp_path, sizes, opset=17):
    onnx.checker.check_model(tmp_path / "out.onnx", full_check=True)
    result = session(tmp_path / "out.onnx")
    for size in sizes:
        x, expected = example(entry, size, opset)
        np.testing.assert_allclose(result.run(None, {"x": x})[0], expected, rtol=1e-4, atol=1e-5, strict=True)


def save_example(entry, size, tmp_path):
    x, y = example(entry, size)
    np.savez(tmp_path / "data.npz", x=x, y=y)
    return "--test-data", tmp_path / "data.npz"


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", SETTLED)
def test_one_reading_is_rewritten(name, form, tmp_path):
    entry = SETTLED[name]
    outcome = resize(entry, tmp_path, *set_shape(entry, form))
    assert (outcome.code, outcome.verdict) == (0, "equal"), outcome.printed
    assert_right(entry, tmp_path, [NEW] if form == "numbers" else [4, OLD, 12, NEW])
    again = onnxfix(tmp_path / "out.onnx", tmp_path / "again.onnx", *set_shape(entry, form))
    assert again.report["status"] == "clean"


@pytest.mark.parametrize("name", SETTLED)
def test_a_size_can_shrink(name, tmp_path):
    outcome = resize(SETTLED[name], tmp_path, *set_shape(SETTLED[name], "numbers", 4))
    assert outcome.code == 0, outcome.printed
    assert_right(SETTLED[name], tmp_path, [4])


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "entry", [*DOUBTFUL.values(), *COINCIDENCES.values()], ids=[*DOUBTFUL, *(f"just {name}" for name in COINCIDENCES)]
)
def test_a_doubt_is_refused_until_test_data_settles_it(entry, form, tmp_path):
    refusal = resize(entry, tmp_path, *set_shape(entry, form))
    assert refusal.code == 1, refusal.printed
    assert any("(" in finding["location"] for finding in refusal.report["findings"]), "no node is listed"
    assert not (tmp_path / "out.onnx").exists()

    outcome = resize(entry, tmp_path, *set_shape(entry, form), *save_example(entry, NEW, tmp_path))
    assert (outcome.code, outcome.verdict) == (0, "matches-test-data"), outcome.printed
    assert_right(entry, tmp_path, [NEW] if form == "numbers" else [OLD, 12, NEW])


@pytest.mark.parametrize("name", ["position ids", "a causal mask", "a detector's grid"])
@pytest.mark.parametrize("form", FORMS)
def test_positions_are_made_without_range_at_opset_9(name, form, tmp_path):
    assert resize(SETTLED[name], tmp_path, "--opset", "9").code == 0
    outcome = onnxfix(tmp_path / "out.onnx", "--in-place", *set_shape(SETTLED[name], form))
    assert outcome.code == 0, outcome.printed
    assert_right(SETTLED[name], tmp_path, [NEW])


def test_unsafe_takes_the_likeliest_reading(tmp_path):
    entry = DOUBTFUL["a mean over the area"]
    assert resize(entry, tmp_path, *set_shape(entry, "names"), "--unsafe").code == 0
    assert_right(entry, tmp_path, [5, NEW])


def test_data_of_the_old_size_confirms_nothing(tmp_path):
    entry = COINCIDENCES["a divisor"]
    outcome = resize(entry, tmp_path, *set_shape(entry, "names"), *save_example(entry, OLD, tmp_path))
    assert outcome.code == 1
    assert "only data at the new sizes tells" in outcome.printed


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_gives_the_cause_and_no_trial_size(name, form, tmp_path):
    says, entry = REFUSED[name]
    outcome = resize(entry, tmp_path, *set_shape(entry, form))
    assert outcome.code == 1
    assert says in outcome.printed
    # A name stands for a multiple of the old size, of which 16 is also the old size of a flattened map.
    messages = " ".join(finding["message"] for finding in outcome.report["findings"])
    assert not {"24", "40", "48"} & set(re.findall(r"\b\d+\b", messages)), messages


@pytest.mark.parametrize(
    ("nodes", "size"),
    [
        ("r = Reshape(x, [1, 2, 4, 3]) y = Softmax<axis = 2>(r)", 10),
        (f"a = Slice(x, [0], [4], [1]) b = Slice(x, [4], [{END}], [1]) y = Add(a, b)", 21),
    ],
    ids=["windows of 4", "halves"],
)
def test_a_size_that_does_not_suit_one_reading_proves_no_other(nodes, size, tmp_path):
    outcome = resize(lambda n: ([1, n, 3], nodes), tmp_path, "--set-shape", f"x=1,{size},3")
    assert outcome.code == 1
    assert "takes a guess" in outcome.printed


def test_a_table_that_is_too_short_is_named(tmp_path):
    entry = SETTLED["position ids"]
    outcome = resize(entry, tmp_path, *set_shape(entry, "numbers", 41))
    assert outcome.code == 1
    assert "the table 'weight0' has only 40 positions" in outcome.printed


def test_a_larger_image_is_no_batch(tmp_path):
    def entry(n):
        return [1, 2, n, n], f"f = Reshape(x, [1, 2, {n * n}]) s = Softmax(f) y = Reshape(s, [1, 2, {n}, {n}])"

    assert resize(entry, tmp_path, "--set-shape", "x=b,2,h,w").code == 0
    x = np.random.default_rng(0).normal(size=[3, 2, 16, 5]).astype("f4")
    expected = np.exp(x) / np.exp(x).sum((2, 3), keepdims=True)
    np.testing.assert_allclose(session(tmp_path / "out.onnx").run(None, {"x": x})[0], expected, rtol=1e-4, strict=True)


@pytest.mark.parametrize(
    ("name", "dims"),
    [
        ("a mask at the image's size", ["batch", 3, "h", "w"]),
        ("a minus one in front", ["batch", 2, "h*w"]),
        ("a pool that halves", ["batch", 2, "h // 2", "w // 2"]),
        ("a shift by one", ["batch", "h - 1", 3]),
    ],
)
def test_outputs_are_declared_as_expressions(name, dims, tmp_path):
    assert resize(SETTLED[name], tmp_path, *set_shape(SETTLED[name], "names")).code == 0
    declared = onnx.load(tmp_path / "out.onnx").graph.output[0].type.tensor_type.shape.dim
    assert [dim.dim_param or dim.dim_value for dim in declared] == dims


@pytest.mark.parametrize("conversion", [["--opset", "11"], ["--opset", "21"], ["--target", "portable"], ["--simplify"]])
@pytest.mark.parametrize("name", ["attention", "position ids", "a shift by one", "a pool before a classifier"])
def test_other_conversions_hold_at_the_new_sizes(name, conversion, tmp_path):
    outcome = resize(SETTLED[name], tmp_path, *set_shape(SETTLED[name], "names"), *conversion)
    assert outcome.code == 0, outcome.printed
    assert_right(SETTLED[name], tmp_path, [5, NEW])


def test_a_softmax_is_lowered_for_an_axis_that_is_no_longer_1(tmp_path):
    def entry(n):
        return [1, 3, n - OLD + 1], "y = Softmax<axis = 1>(x)"

    assert resize(entry, tmp_path, "--opset", "11", "--set-shape", "x=1,3,length").code == 0
    assert_right(entry, tmp_path, [NEW])


def test_a_length_of_1_is_not_taken_for_the_batch(tmp_path):
    def entry(n):
        length = n - OLD + 1
        return [1, length, 4], f"r = Reshape(x, [{length}, 4]) g = Gemm(r, w(4, 4)) y = Reshape(g, [1, {length}, 4])"

    assert resize(entry, tmp_path, "--set-shape", "x=1,length,4").code == 0
    assert_right(entry, tmp_path, [NEW])


@pytest.mark.parametrize("batch", ["1", "batch"])
def test_a_length_of_1_that_may_have_been_transposed_is_a_doubt(batch, tmp_path):
    outcome = resize(lambda n: ([1, 1, 8], "y = Reshape(x, [1, 2, 1, 4])"), tmp_path, f"--set-shape=x={batch},length,8")
    assert outcome.code == 1
    assert "an axis that was 1" in outcome.printed


def test_a_cache_and_its_mask_are_freed_and_fixed_again(tmp_path):
    text = """g (float[1,3] cache, float[1,2] x, float[1,5] mask) => (float[1,5] y) {
        all = Concat<axis = 1>(cache, x) y = Mul(all, mask) }"""
    onnx.save(model_from(text), tmp_path / "in.onnx")
    shapes = [f"--set-shape={shape}" for shape in ("cache=1,past", "x=1,seq", "mask=1,past + seq")]
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "free.onnx", *shapes)
    assert outcome.code == 0, outcome.printed
    assert onnxfix(tmp_path / "free.onnx", tmp_path / "fixed.onnx", "--set-dim=past=7", "--set-dim=seq=1").code == 0

    fixed = session(tmp_path / "fixed.onnx")
    assert [port.shape for port in [*fixed.get_inputs(), *fixed.get_outputs()]] == [[1, 7], [1, 1], [1, 8], [1, 8]]
