"""Models of one node, and a check of what `onnxfix run` makes of them."""

import onnx
from onnx import helper, numpy_helper
from program import call


def one_node_model(op, inputs, outputs=1, domain="", **attributes):
    """The inputs are arrays, or None where omitted. `outputs` is their number, or a flag for each."""
    names = ["" if x is None else f"x{i}" for i, x in enumerate(inputs)]
    wanted = [True] * outputs if isinstance(outputs, int) else outputs
    results = [f"y{i}" if flag else "" for i, flag in enumerate(wanted)]
    graph = helper.make_graph(
        [helper.make_node(op, names, results, domain=domain, **attributes)],
        op,
        [],
        [onnx.ValueInfoProto(name=name) for name in results if name],
        [numpy_helper.from_array(x, name) for x, name in zip(inputs, names, strict=True) if name],
    )
    opsets = [helper.make_opsetid("", 21), helper.make_opsetid("com.microsoft", 1)]
    return helper.make_model(graph, ir_version=10, opset_imports=opsets)


def check(model, expected, folder, atol=1e-5, rtol=1e-5):
    onnx.save(model, folder / "model.onnx")
    (folder / "data").mkdir()
    for i, y in enumerate(expected):
        onnx.save_tensor(numpy_helper.from_array(y), folder / f"data/output_{i}.pb")
    done = call("run", folder / "model.onnx", "--test-data", folder / "data", "--atol", atol, "--rtol", rtol)
    assert done.returncode == 0, done.stdout + done.stderr
