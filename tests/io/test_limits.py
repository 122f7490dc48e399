"""Past a limit comes a quick refusal, and below it nothing overflows. Each runs under caps on time and memory."""

import resource

import onnx
import pytest
from onnx import TensorProto, helper
from program import call, model_from


def capped(path, *options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
        resource.setrlimit(resource.RLIMIT_DATA, (4 << 30, 4 << 30))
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
    ],
    ids=["nesting", "call depth", "expansion", "nodes"],
)
def test_a_refusal(tmp_path, says, content):
    (tmp_path / "in.onnx").write_bytes(content())
    done = capped(tmp_path / "in.onnx")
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
