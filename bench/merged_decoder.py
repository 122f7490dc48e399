"""Joins a decoder's two exports into one model, in the layout that Hugging Face Optimum publishes."""

import onnx
from onnx import helper


def as_branch(graph: onnx.GraphProto, prefix: str, weights: dict[bytes, onnx.TensorProto]) -> onnx.GraphProto:
    """Moves the graph's weights into `weights`, where equal ones are stored once. Its inputs come from outside."""
    names = {"": ""} | {value.name: value.name for value in graph.input}
    for weight in graph.initializer:
        name, weight.name = weight.name, ""
        content = weight.SerializeToString()
        weight.name = prefix + name
        names[name] = weights.setdefault(content, weight).name
    for node in graph.node:
        node.name = prefix + node.name
        node.input[:] = [names.get(name, prefix + name) for name in node.input]
        node.output[:] = [prefix + name for name in node.output]
    outputs = [
        helper.make_tensor_value_info(prefix + value.name, onnx.TensorProto.FLOAT, None) for value in graph.output
    ]
    return helper.make_graph(graph.node, prefix + "branch", [], outputs)


def merge_decoders(first_step: onnx.ModelProto, later_steps: onnx.ModelProto) -> onnx.ModelProto:
    """An If on the new input `use_cache_branch` chooses between the two."""
    weights: dict[bytes, onnx.TensorProto] = {}
    inputs = {value.name: value for model in (first_step, later_steps) for value in model.graph.input}
    switch = helper.make_tensor_value_info("use_cache_branch", onnx.TensorProto.BOOL, [1])
    outputs = [
        helper.make_tensor_value_info(
            value.name, onnx.TensorProto.FLOAT, [None] * len(value.type.tensor_type.shape.dim)
        )
        for value in first_step.graph.output
    ]
    choice = helper.make_node(
        "If",
        [switch.name],
        [value.name for value in outputs],
        else_branch=as_branch(first_step.graph, "first/", weights),
        then_branch=as_branch(later_steps.graph, "later/", weights),
    )
    graph = helper.make_graph([choice], "merged", [*inputs.values(), switch], outputs, list(weights.values()))
    return helper.make_model(graph, opset_imports=first_step.opset_import, ir_version=first_step.ir_version)
