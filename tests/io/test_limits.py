"""Past a limit comes a quick refusal, and below it nothing overflows. Each runs under caps on time and memory."""

import os
import resource
import subprocess

import onnx
import pytest
from onnx import TensorProto, helper
from program import ONNXFIX, call, model_from
from stored_models import save


def capped(path, *options, memory=4 << 30):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
        resource.setrlimit(resource.RLIMIT_STACK, (1 << 20, 1 << 20))

    return call(path, path.with_name("out.onnx"), *options, preexec_fn=cap)


def delimited(tag, content):
    length, size = b"", len(content)
    while size >= 128:
        length, size = length + bytes([size & 127 | 128]), size >> 7
    return bytes([tag]) + length + bytes([size]) + content


def nested_graphs():
    graph = b""
    for _ in range(5000):
        graph = delimited(0x0A, delimited(0x2A, delimited(0x32, graph)))  # A node, its attribute, and that one's graph.
    return b"\x08\x08" + delimited(0x3A, graph)


def functions(count, calls):
    header = '<domain: "f", opset_import: ["": 13, "f": 1]>'
    text = "g (float[1] x) => (float[1] y) { y = f.F0(x) }\n"
    for level in range(count):
        callee = f"f.F{level + 1}" if level + 1 < count else "Relu"
        body = " ".join(f"v{i + 1} = {callee}(v{i})" for i in range(calls))
        text += f"{header} F{level} (v0) => (v{calls}) {{ {body} }}\n"
    model = model_from(text)
    model.opset_import.add(domain="f", version=1)
    return model.SerializeToString()


@pytest.mark.parametrize(
    ("says", "content"),
    [
        ("more than 100 messages deep", nested_graphs),
        ("more than 64 deep", lambda: functions(5000, 1)),
        ("expand to more than", lambda: functions(40, 2)),
        ("more than 5000000 nodes", lambda: b"\x08\x08" + delimited(0x3A, b"\x0a\x00" * 5_000_001)),
        ("more than 33554432 fields", lambda: b"\x08\x08" * (2**25 + 1)),
        ("more than 33554432 fields", lambda: b"\x08\x08\x28\x01" * (2**24 + 1)),
        ("the limit is 1024", lambda: delimited(0x3A, delimited(0x2A, delimited(0x0A, b"\x01" * 2**26)))),
        ("the limit is 1024", lambda: model_from(f"g (float{[1] * 2000} x) => (float x) {{}}").SerializeToString()),
    ],
    ids=["nesting", "call depth", "expansion", "nodes", "list", "two lists", "rank of a weight", "rank of an input"],
)
def test_a_refusal(tmp_path, says, content):
    (tmp_path / "in.onnx").write_bytes(content())
    done = capped(tmp_path / "in.onnx", "--jobs=1", memory=400 << 20)
    assert done.returncode == 2
    assert says in done.stdout


def test_a_tensor_whose_size_overflows(tmp_path):
    model = model_from("g (float[1] x) => (float[1] y) { y = Add(x, w) }")
    model.graph.initializer.append(TensorProto(name="w", data_type=1, dims=[2**40, 2**40], raw_data=bytes(4)))
    onnx.save(model, tmp_path / "in.onnx")
    done = capped(tmp_path / "in.onnx")
    assert done.returncode == 1
    assert "overflows" in done.stdout


def test_a_long_chain_in_reverse_order(tmp_path):
    length = 50_000
    model = model_from(f"g (float[9] v0) => (float[9] y) {{ y = relu(v{length}) }}")
    model.graph.node.extend(helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"]) for i in reversed(range(length)))
    onnx.save(model, tmp_path / "in.onnx")
    done = capped(tmp_path / "in.onnx")
    assert done.returncode == 0
    assert "the whole model ran" in done.stdout


@pytest.mark.parametrize(
    ("says", "text"),
    [
        ("the limit is 1024", "(float[4] x, int64[2147483647] s) => (float[4] y) { y = Reshape(x, s) }"),
        (
            "'blocksize' can't be 4294967296",
            "(float[1,4,2,2] x) => (float[1,1,4,4] y) { y = DepthToSpace<blocksize = 4294967296>(x) }",
        ),
        ("cycle", "(double[4] x) => (double[4] y) { y = Cast<to = 11>(z) z = Cast<to = 11>(y) }"),
    ],
    ids=["rank", "division", "cycle of casts"],
)
def test_a_node_that_would_bring_inference_down(tmp_path, says, text):
    onnx.save(model_from(f"g {text}"), tmp_path / "in.onnx")
    done = capped(tmp_path / "in.onnx", "--without=double")
    assert done.returncode == 1
    assert says in done.stdout


def cpu_seconds(*args):
    process = subprocess.Popen([ONNXFIX, *args], stdout=subprocess.DEVNULL, env={**os.environ, "ONNXFIX_DEBUG": ""})
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = os.waitstatus_to_exitcode(status)
    return process.returncode, usage.ru_utime + usage.ru_stime


def test_time_is_linear_in_if_nodes(tmp_path):
    def seconds(count):
        branch = "b () => (float[8] t) {{ t = Neg(v{0}) }}"
        node = f"v{{1}} = If<then_branch = {branch}, else_branch = {branch}>(c)"
        nodes = " ".join(node.format(i, i + 1) for i in range(count))
        onnx.save(model_from(f"g (float[8] v0, bool c) => (float[8] v{count}) {{ {nodes} }}"), tmp_path / "in.onnx")
        code, spent = cpu_seconds("check", tmp_path / "in.onnx")
        assert code == 0
        return spent

    assert seconds(10_000) < 20 * seconds(1000)


def test_the_time_limit_holds_while_inputs_are_made_up(tmp_path):
    text = "g (float16[250880,1024] w) => (float16[1024,250880] y) { y = transpose(w) }"
    onnx.save(model_from(text), tmp_path / "in.onnx")
    code, spent = cpu_seconds(tmp_path / "in.onnx", "--dry-run", "-j1", "--timeout=0.2")
    assert (code, spent < 1) == (1, True)


def test_an_allocation_that_fails(tmp_path):
    text = "g () => (float[1250,1000000] y) <int64[2] s = {1250, 1000000}> { c = ConstantOfShape(s) y = neg(c) }"
    onnx.save(model_from(text), tmp_path / "in.onnx")
    done = capped(tmp_path / "in.onnx", "--max-memory=12G", memory=2 << 30)
    assert (done.returncode, "memory" in done.stdout) == (1, True)


def test_a_full_log(tmp_path):
    with open("/dev/full", "w") as log:
        assert subprocess.run([ONNXFIX, "check", tmp_path / "absent.onnx"], stdout=log, stderr=log).returncode == 2


@pytest.mark.parametrize("name", ["n" * 100_000, "n " * 50_000], ids=["one word", "many words"])
def test_a_long_name_is_shortened_for_people(tmp_path, name):
    onnx.save(model_from(f'g (float[1] x) => (float[1] y) {{ y = Add(x, "{name}") }}'), tmp_path / "in.onnx")
    reports = [tmp_path / f"r.{extension}" for extension in ["json", "txt", "html", "xml", "md"]]
    done = call("check", tmp_path / "in.onnx", *(f"--report={report}" for report in reports))
    assert len(done.stdout) < 20_000
    assert [name in report.read_text() for report in reports] == [True, False, False, False, False]


def test_an_op_with_a_kernel_at_no_opset(tmp_path):
    text = "g (int64[1,1,2,2] x) => (int64[1,1,4,4] y) <float[4] s = {1,1,2,2}> { y = Upsample(x, s) }"
    onnx.save(model_from(text, opset=11), tmp_path / "in.onnx")
    done = capped(tmp_path / "in.onnx", "--target=onnxruntime")
    assert (done.returncode < 2, "no-kernel-at-opset" in done.stdout) == (True, False)


def test_time_is_linear_in_the_models_of_one_folder(tmp_path):
    def seconds(count):
        for i in range(count):
            save(tmp_path / f"{count}/{i}.onnx", 2, f"{i}.bin", width=32)
        code, spent = cpu_seconds(tmp_path / str(count), "--in-place", "--precision=fp16", "-q")
        assert code == 0
        return spent

    assert seconds(600) < 20 * seconds(60)
