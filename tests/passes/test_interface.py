"""--inputs, --outputs, --bind, --transpose, --set-type and --rename. onnxruntime judges each result."""

from pathlib import Path

import numpy as np
import onnx
import pytest
from onnx import numpy_helper
from program import call, model_from, onnxfix, session
from zoos import Run

RANDOM = np.random.default_rng(0)
IMAGE = RANDOM.integers(0, 256, (2, 3, 8, 6)).astype(np.float32)
NHWC = "0,2,3,1"
DECODER = """g (float[batch,seq] x, float[batch,past] cache, bool[1] use_cache_branch) => (float[batch,total] y) {
  y = If(use_cache_branch) <
    then_branch = with_past () => (float[batch,total] a) { a = Concat<axis = 1>(cache, x) },
    else_branch = without () => (float[batch,total] b) { b = Neg(x) }>
}"""
TWO_INPUTS = "g (float[n] a, float[n] b) => (float[n] y, float[n] z) { y = Sub(a, b) z = Abs(a) }"
A, B = np.array([1, -2, 3], np.float32), np.array([10, 20, 30], np.float32)


def with_weights(model, **shapes):
    for name, shape in shapes.items():
        model.graph.initializer.append(numpy_helper.from_array(RANDOM.normal(0, 0.1, shape).astype(np.float32), name))
    return model


CNN = with_weights(
    model_from("""g (float[n,3,h,w] x) => (float[n,10] y) {
      conv = Conv<strides = [2, 2], pads = [1, 1, 1, 1]>(x, kernel)
      features = Relu(conv)
      pooled = GlobalAveragePool(features)
      flat = Flatten(pooled)
      y = MatMul(flat, dense)
    }"""),
    kernel=(16, 3, 3, 3),
    dense=(16, 10),
)
EMBEDDING = with_weights(
    model_from("""g (int64[batch,seq] ids, int64[batch,seq] types) => (float[batch,seq,4] y) {
      a = Gather(words, ids) b = Gather(segments, types) y = Add(a, b) }"""),
    words=(3000, 4),
    segments=(2, 4),
)


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def attempt(model, options):
    onnx.save(model_from(model) if isinstance(model, str) else model, "in.onnx")
    return onnxfix("in.onnx", "out.onnx", *options.split())


def edit(model, options):
    """The result, which must be valid and verified, and which a second run must leave alone."""
    outcome = attempt(model, options)
    assert (outcome.code, outcome.verdict in ("equal", "matches-test-data")) == (0, True), outcome.printed
    onnx.checker.check_model("out.onnx", full_check=True)
    again = onnxfix("out.onnx", "again.onnx", *options.split())
    assert again.report["status"] == "clean", again.printed
    assert Path("again.onnx").read_bytes() == Path("out.onnx").read_bytes()
    return onnx.load("out.onnx")


def refused(model, options, code=2):
    Path("out.onnx").unlink(missing_ok=True)
    outcome = attempt(model, options)
    assert (outcome.code, Path("out.onnx").exists()) == (code, False), outcome.printed
    return outcome.printed


def run(model, **feed):
    return session(model).run(None, feed)


def inner(model, name, **feed):
    probed = onnx.ModelProto.FromString(model.SerializeToString())
    probed.graph.output.add(name=name)
    return run(probed, **feed)[-1]


def ports(values):
    """As in ONNX's text form: "float[n,3] x"."""
    texts = []
    for value in values:
        tensor = value.type.tensor_type
        dims = ",".join(dim.dim_param or str(dim.dim_value) for dim in tensor.shape.dim)
        texts.append(f"{onnx.TensorProto.DataType.Name(tensor.elem_type).lower()}[{dims}] {value.name}")
    return texts


def ops(model):
    return [node.op_type for node in model.graph.node]


def test_outputs_cut_off_the_head():
    result = edit(CNN, "--outputs flat,features")
    assert [(output.name, output.type.tensor_type.shape.dim[1].dim_value) for output in result.graph.output] == [
        ("flat", 16),
        ("features", 16),
    ]
    assert [weight.name for weight in result.graph.initializer] == ["kernel"]
    np.testing.assert_allclose(run(result, x=IMAGE)[1], inner(CNN, "features", x=IMAGE), rtol=1e-6)


def test_the_two_halves_of_a_cut_make_the_whole():
    [features] = run(edit(CNN, "--outputs features"), x=IMAGE)
    head = edit(CNN, "--inputs features")
    assert [value.name for value in head.graph.input] == ["features"]
    np.testing.assert_allclose(run(head, features=features)[0], run(CNN, x=IMAGE)[0], rtol=1e-5)


def test_ports_are_dropped_and_reordered():
    result = edit(TWO_INPUTS, "--outputs z,y --inputs b,a")
    assert ports([*result.graph.input, *result.graph.output]) == [
        "float[n] b",
        "float[n] a",
        "float[n] z",
        "float[n] y",
    ]
    assert ports(edit(TWO_INPUTS, "--outputs z").graph.input) == ["float[n] a"]


def test_only_inputs_removes_an_input_that_was_never_read():
    text = "g (float[n] spare, float[n] x) => (float[n] y) { t = Neg(x) y = Abs(t) }"
    assert len(edit(text, "--outputs t").graph.input) == 2
    assert len(edit(text, "--inputs x").graph.input) == 1


def test_a_cut_keeps_the_inputs_that_it_still_needs():
    result = edit("g (float[n] a, float[n] b) => (float[n] y) { t = Neg(a) y = Sub(t, b) }", "--inputs t")
    assert ports(result.graph.input) == ["float[n] t", "float[n] b"]
    np.testing.assert_array_equal(run(result, t=A, b=B)[0], A - B)


def test_a_cut_at_one_of_several_results():
    text = "g (float[4] x) => (float[2] y) { p, q = Split(x) y = Sub(p, q) }"
    np.testing.assert_array_equal(run(edit(text, "--inputs p"), p=B[:2], x=np.arange(4, dtype="f"))[0], [8, 17])


def test_a_broken_part_can_be_cut_away():
    text = "g (float[n] x) => (float[n] y) { a = Mystery(x) b = Neg(a) c = Abs(x) y = Sum(b, c, nowhere) }"
    refused(text, "", code=1)
    np.testing.assert_array_equal(run(edit(text, "--outputs c"), x=A)[0], abs(A))
    assert "--set-type a=" in refused(text, "--inputs a --outputs b", code=1)
    result = edit(text, "--inputs a --outputs b --set-type a=float --set-shape a=n")
    np.testing.assert_array_equal(run(result, a=A)[0], -A)


def test_what_a_cut_keeps_is_repaired():
    outcome = attempt("g (float[n] x) => (float[n] y) { t = relu(x) y = Mystery(t) }", "--outputs t")
    assert outcome.code == 0, outcome.printed
    np.testing.assert_array_equal(run("out.onnx", x=A)[0], np.maximum(A, 0))


def test_weights_stay_on_disk_and_those_that_are_cut_go():
    model = with_weights(
        model_from("g (float[64] x) => (float[64] y) { t = MatMul(x, a) y = MatMul(t, b) }"), a=(64, 64), b=(64, 64)
    )
    weight = numpy_helper.to_array(model.graph.initializer[1])
    onnx.save(model, "in.onnx", save_as_external_data=True, location="weights.bin")
    outcome = onnxfix("in.onnx", "out.onnx", "--inputs", "t", "--rename", "t=hidden")
    assert [Path(name).stat().st_size for name in outcome.report["data_files"]] == [weight.nbytes]
    np.testing.assert_allclose(run("out.onnx", hidden=np.ones(64, "f"))[0], weight.sum(0), atol=1e-5)


def test_two_names_are_swapped():
    result = edit(TWO_INPUTS, "--rename a=b --rename b=a --rename y=z --rename z=y")
    np.testing.assert_array_equal(session(result).run(["z"], {"b": A, "a": B})[0], A - B)


def test_a_name_can_be_given_back_and_changed_again():
    model = model_from(TWO_INPUTS)
    for rename in ["a=c", "c=a", "a=c"]:
        model = edit(model, f"--rename {rename}")
    assert model.graph.input[0].name == "c"


def test_a_new_name_may_be_taken_within_a_branch():
    result = edit(DECODER, "--rename x=a")
    np.testing.assert_array_equal(
        run(result, a=A[None], cache=B[None], use_cache_branch=np.array([True]))[0], [[*B, *A]]
    )


def test_a_dim_is_renamed_within_a_formula():
    model = model_from("g (float[past] a, float[seq] b) => (float[total] y) { y = Concat<axis = 0>(a, b) }")
    model.graph.output[0].type.tensor_type.shape.dim[0].dim_param = "past + seq"
    result = edit(model, "--rename past=seq --rename seq=new")
    assert result.graph.output[0].type.tensor_type.shape.dim[0].dim_param == "seq + new"


@pytest.mark.parametrize(("port", "dim"), [("x", "n"), ("image", "batch")])
def test_other_options_take_the_old_name_or_the_new(port, dim):
    options = f"--transpose {port}={NHWC} --set-type {port}=uint8 --set-shape {port}={dim},8,6,3 --set-dim {dim}=2"
    result = edit(CNN, f"--rename x=image --rename n=batch {options}")
    assert ports(result.graph.input) == ["uint8[2,8,6,3] image"]
    pixels = IMAGE.transpose(0, 2, 3, 1).astype(np.uint8)
    np.testing.assert_allclose(run(result, image=pixels)[0], run(CNN, x=IMAGE)[0], rtol=1e-5)


@pytest.mark.parametrize("more", ["", "--opset 11", "--opset 21", "--simplify", "--precision fp16", "--external-data"])
def test_all_edits_together(more):
    cut = "--inputs conv --outputs features,y --rename features=map --rename conv=start"
    result = edit(CNN, f"{cut} --transpose start={NHWC} --transpose map={NHWC} --set-type y=float16 {more}")
    conv = inner(CNN, "conv", x=IMAGE / 255)
    features, y = run(result, start=np.ascontiguousarray(conv.transpose(0, 2, 3, 1)))
    np.testing.assert_allclose(features, np.maximum(conv, 0).transpose(0, 2, 3, 1), rtol=2e-3, atol=1e-6)
    assert y.dtype == np.float16
    np.testing.assert_allclose(y, run(CNN, x=IMAGE / 255)[0], atol=2e-3)


def test_float16_from_end_to_end_has_no_cast():
    text = "g (float[n,2] x) => (float[n,2] y) <float[2,2] w = {1, 2, 3, 4}> { t = MatMul(x, w) y = Tanh(t) }"
    assert ops(edit(text, "--precision fp16 --set-type x=float16 --set-type y=float16")) == ["MatMul", "Tanh"]


def test_an_input_that_is_an_output_too():
    text = "g (float[2,3] x) => (float[2,3] x, float[2,3] y) { y = Neg(x) }"
    x = np.arange(6, dtype=np.int32).reshape(3, 2)
    same, y = run(edit(text, "--transpose x=1,0 --set-type x=int32 --rename x=z"), z=x)
    assert (same.tolist(), y.tolist()) == (x.tolist(), (-x.T).tolist())


def test_ids_get_a_type_that_holds_them():
    ids, types = np.array([[2999, 7]]), np.array([[1, 0]])
    result = edit(EMBEDDING, "--set-type ids=int32 --set-type types=bool")
    expected = run(EMBEDDING, ids=ids, types=types)
    np.testing.assert_array_equal(run(result, ids=ids.astype(np.int32), types=types.astype(bool)), expected)


@pytest.mark.parametrize("narrow", ["uint8", "float16"])
def test_ids_that_would_not_fit_are_refused(narrow):
    assert "indices up to 2999" in refused(EMBEDDING, f"--set-type ids={narrow}", code=1)


@pytest.mark.parametrize(
    ("nodes", "narrow"), [("y = Mul(x, big)", "float16"), ("y = Sigmoid(x)", "uint8"), ("y = Mul(x, big)", "int8")]
)
def test_outputs_that_would_not_fit_are_refused(nodes, narrow):
    text = f"g (float[n,8] x) => (float[n,8] y) <float big = {{1e6}}> {{ {nodes} }}"
    assert f"{narrow} can't hold" in refused(text, f"--set-type y={narrow}", code=1)


def test_pixels_may_lose_their_fractions():
    text = "g (float[n] x) => (float[n] y) <float top = {255}> { s = Sigmoid(x) y = Mul(s, top) }"
    np.testing.assert_array_equal(run(edit(text, "--set-type y=uint8"), x=A)[0], (255 / (1 + np.exp(-A))).astype("B"))


@pytest.mark.parametrize(("flag", "op"), [(True, "Concat"), (False, "Neg")])
def test_a_bound_condition_removes_the_if(flag, op):
    result = edit(DECODER, f"--bind use_cache_branch={str(flag).lower()}")
    assert ops(result) == [op]
    feed = {"x": A[None], "cache": B[None]}
    np.testing.assert_array_equal(
        run(result, **feed), run(model_from(DECODER), **feed, use_cache_branch=np.array([flag]))
    )
    assert "an earlier run bound" in onnxfix("out.onnx", "--dry-run", f"--bind=use_cache_branch={not flag}").printed


@pytest.mark.parametrize("more", ["", "--set-dim batch=2 --set-dim seq=5", "--set-type ids=int64 --opset 9"])
def test_one_value_fills_an_input_at_any_size(more):
    ids = RANDOM.integers(0, 3000, (2, 5))
    result = edit(EMBEDDING, f"--bind types=1 {more}")
    np.testing.assert_array_equal(run(result, ids=ids), run(EMBEDDING, ids=ids, types=np.ones_like(ids)))


def test_a_bound_file_fixes_the_dims_that_it_shares():
    np.save("b.npy", B)
    result = edit(TWO_INPUTS, "--bind b=b.npy")
    assert ports(result.graph.input) == ["float[3] a"]
    np.testing.assert_array_equal(run(result, a=A)[0], A - B)
    assert "the input is float[4]" in refused(TWO_INPUTS, "--bind b=b.npy --set-dim n=4")


@pytest.mark.parametrize("ir_version", [3, 8])
def test_an_input_with_or_without_a_default_is_bound(ir_version):
    model = model_from("g (float[3] x, float[1] k) => (float[3] y) { y = Mul(x, k) }", 9, ir_version)
    if ir_version > 3:
        with_weights(model, k=(1,))
    np.testing.assert_array_equal(run(edit(model, "--bind k=2"), x=A)[0], 2 * A)


@pytest.mark.parametrize(
    "options",
    [f"--transpose x={NHWC} --set-type x=uint8 --rename y=logits", "--inputs features --set-type y=float16"],
)
def test_test_data_of_the_original_goes_through_the_edits(options):
    [y] = run(CNN, x=IMAGE)
    np.savez("wrong.npz", x=IMAGE, y=y[::-1])
    assert "stored outputs" in refused(CNN, f"{options} --test-data wrong.npz", code=1)
    np.savez("right.npz", x=IMAGE, y=y)
    assert attempt(CNN, f"{options} --test-data right.npz").verdict == "matches-test-data"
    edit(CNN, f"{options} --test-data right.npz")


def test_test_data_may_be_for_the_result():
    np.savez("data.npz", image=IMAGE.transpose(0, 2, 3, 1), y=run(CNN, x=IMAGE)[0])
    assert attempt(CNN, f"--transpose x={NHWC} --rename x=image --test-data data.npz").verdict == "matches-test-data"


def test_test_data_that_the_new_type_cannot_hold_is_refused():
    np.savez("data.npz", x=IMAGE / 255)
    assert "uint8 can't hold" in refused(CNN, "--set-type x=uint8 --test-data data.npz", code=1)


def test_test_data_for_another_binding_is_left_out():
    np.savez("data.npz", a=A, b=B, y=A - B)
    assert attempt(TWO_INPUTS, "--bind b=10,20,30 --test-data data.npz").verdict == "matches-test-data"
    assert "is not what --bind gives" in attempt(TWO_INPUTS, "--bind b=1 --test-data data.npz").printed


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--outputs feature", "did you mean 'features'"),
        ("--inputs poled", "did you mean 'pooled'"),
        ("--rename features=f", "the names are 'x', 'y', 'h', 'n', 'w'"),
        ("--bind y=1", "has no input 'y'"),
        ("--set-type conv=float16", "has no input or output 'conv'"),
        ("--set-type x=half", "'float16'"),
        ("--set-type y=int8 --outputs flat", "removes 'y'"),
        ("--transpose x=0,2,1", "gives 3 axes"),
        ("--transpose x=0,2,2,1", "each axis from 0 to 3 once"),
        ("--rename x=y", "would both be called 'y'"),
        ("--rename x=", "can't be empty"),
        ("--bind x=yes", "--bind x: "),
        ("--rename x=image --skip rename-port", "--skip rename-port"),
    ],
)
def test_wrong_usage(options, message):
    assert message in refused(CNN, options)


def test_check_reports_what_is_left_to_do():
    onnx.save(CNN, "in.onnx")
    assert onnxfix("check", "in.onnx", "--outputs=flat", "--rename=x=image").rules == ["cut-model", "rename-port"]


def test_a_zoo_in_which_only_some_models_have_the_names():
    Path("zoo").mkdir()
    onnx.save(CNN, "zoo/cnn.onnx")
    onnx.save(EMBEDDING, "zoo/text.onnx")
    onnx.save(model_from(TWO_INPUTS), "zoo/other.onnx")
    options = ["--outputs=flat", "--rename=x=image", f"--transpose=x={NHWC}", "--bind=types=0", "--set-type=ids=int32"]
    assert list(Run("zoo", "out", *options).statuses.values()).count("repaired") == 2
    assert ports(onnx.load("out/cnn.onnx").graph.input) == ["float[n,h,w,3] image"]
    assert ports(onnx.load("out/text.onnx").graph.input) == ["int32[batch,seq] ids"]
    assert set(Run("out", "--in-place", *options).statuses.values()) == {"clean"}
    done = call("zoo", "never", "--bind=type=0")
    assert (done.returncode, Path("never").exists()) == (2, False)
    assert "no model has any input 'type'; did you mean 'types'?" in done.stderr


def test_options_come_from_the_configuration():
    Path("config").mkdir()
    np.save("config/b.npy", B)
    Path("config/edits.toml").write_text("""
        inputs = ["a"]
        outputs = ["y"]
        rename = { y = "difference" }
        bind = { b = "b.npy" }
        set-type = { a = "float64" }
        transpose = { a = [0] }""")
    result = edit(TWO_INPUTS, "--config config/edits.toml")
    assert ports([*result.graph.input, *result.graph.output]) == ["double[3] a", "float[3] difference"]
    Path("onnxfix.toml").write_text("bind = { use_cache_branch = true }\ntranspose = { x = [1, 0] }")
    result = edit(DECODER, "")
    assert (ops(result), ports(result.graph.input)[0]) == (["Transpose", "Concat"], "float[seq,batch] x")
