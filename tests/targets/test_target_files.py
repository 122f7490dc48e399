"""--target and --without: their names, and the user's own file."""

import onnx
import pytest
from program import ROOT, model_from, onnxfix

MODEL = model_from(
    "g (float[N,4] x, int32[3,3] k) => (float[N,4] y, int32[3,3] z) { y = HardSwish(x) z = Neg(k) }", opset=14
)


@pytest.fixture
def convert(tmp_path):
    onnx.save(MODEL, tmp_path / "in.onnx")

    def run(*args, text=None):
        if text is not None:
            (tmp_path / "npu.toml").write_bytes(text.encode())
            args = ("--target", "npu.toml")
        outcome = onnxfix("in.onnx", "out.onnx", *args, cwd=tmp_path)
        return outcome, onnx.load(tmp_path / "out.onnx") if outcome.code == 0 else None

    return run


def ops(model):
    return [node.op_type for node in model.graph.node]


@pytest.mark.parametrize("path", sorted((ROOT / "targets").rglob("*.toml")), ids=lambda path: path.stem)
def test_every_built_in_target_converts(convert, path):
    name = "@".join(path.relative_to(ROOT / "targets").with_suffix("").parts)
    assert convert("--target", name)[0].code == 0


@pytest.mark.parametrize("path", sorted((ROOT / "targets").glob("*.toml")) + [ROOT / "targets/onnxruntime/1.26.toml"])
def test_built_in_files_pass_the_checks_for_a_users_file(convert, path):
    outcome, _ = convert("--target", path)
    assert outcome.code == 0, outcome.printed


@pytest.mark.parametrize(("version", "table"), [("1.16.3", "1.16"), ("1.99", "1.32"), ("1.11", "1.11")])
def test_a_version_uses_the_nearest_older_table(tmp_path, version, table):
    model = model_from("g (string[2] x, int64[2] p) => (string[?] y) { y = Pad(x, p) }")
    onnx.save(model, tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--target", f"onnxruntime@{version}")
    assert f"onnxruntime {table} has no kernel for Pad on string" in outcome.printed


def test_a_file_sets_limits_and_extends_a_built_in_target(convert):
    text = '\ufeffformat = 1\r\nextends = "portable"\r\nhighest_opset = 11\r\nhighest_ir_version = 6\r\n'
    _, model = convert(text=text + 'without = ["HardSigmoid"]\r\n')
    assert (model.opset_import[0].version, model.ir_version) == (11, 6)
    assert not {"HardSwish", "HardSigmoid"} & set(ops(model))


def test_a_kernel_table_lists_all_that_runs(convert):
    table = 'format = 1\n[kernels]\nCast = ["6-"]\nMul = ["7-"]\nHardSigmoid = ["6-"]\n'
    _, model = convert(text=table + 'Neg = ["6- T=float,int64"]')
    assert ops(model) == ["HardSigmoid", "Mul", "Cast", "Neg", "Cast"]
    outcome, _ = convert(text=table + 'Neg = ["6- T=float"]')
    assert outcome.code == 1
    assert "npu.toml has no kernel for Neg on int32" in outcome.printed


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("highest_opset = 11", "format = 1"),
        ("format = 2", "format = 1"),
        ("format = 1\nhighest_opset = ", "npu.toml:2"),
        ("format = 1\nhighest_opsett = 11", "did you mean 'highest_opset'"),
        ('format = 1\nhighest_opset = "11"', "npu.toml:2: highest_opset: expected a whole number"),
        ("format = 1\nlowest_opset = 13\nhighest_opset = 11", "above its highest"),
        ('format = 1\nextends = "portible"', "did you mean 'portable'"),
        ('format = 1\nwithout = ["Einsun"]', "did you mean 'Einsum'"),
        ('format = 1\nwithout = "Einsum"', "expected a list"),
        ('format = 1\nrules = ["legacy-softmx"]', "did you mean 'legacy-softmax'"),
        ('format = 1\n[kernels]\nReluu = ["6-"]', "did you mean 'Relu'"),
        ('format = 1\n[kernels]\nRelu = ["6- T=flot"]', "did you mean 'float'"),
        ('format = 1\n[kernels]\nRelu = ["6- X=float"]', "no type variable 'X'"),
        ('format = 1\n[kernels]\nRelu = ["T=float"]', "not a range of opsets"),
        ('format = 1\n[kernels]\ncom.microsoft.Gelu = ["1-"]', "needs quotes"),
    ],
)
def test_a_wrong_file_is_a_usage_error(convert, text, message):
    outcome, _ = convert(text=text)
    assert outcome.code == 2
    assert message in outcome.printed


@pytest.mark.parametrize(
    ("args", "message"),
    [
        ("--target onnxruntme", "did you mean 'onnxruntime'"),
        ("--target onnxruntime@1.10", "oldest"),
        ("--target onnxruntime@latest", "not a version"),
        ("--target portable@1.0", "no versions"),
        ("--target missing.toml", "missing.toml"),
        ("--without int46", "did you mean 'int"),
        ("--without Zipmap", "did you mean 'ZipMap'"),
    ],
)
def test_a_wrong_name_is_a_usage_error(convert, args, message):
    outcome, _ = convert(*args.split())
    assert outcome.code == 2
    assert message in outcome.printed
