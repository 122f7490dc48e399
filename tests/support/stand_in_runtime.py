"""onnxruntime with planted faults, for --runtime-command."""

import argparse
import os
import sys
import time

import numpy as np
import onnx
import onnxruntime

parser = argparse.ArgumentParser()
parser.add_argument("model")
parser.add_argument("inputs")
parser.add_argument("outputs", nargs="?")
for fault in "reject", "wrong", "crash", "hang":
    parser.add_argument(f"--{fault}", action="append", default=[], metavar="OP")
parser.add_argument("--pair", metavar="OP,OP", help="the second is wrong if it reads the first")
parser.add_argument("--highest-opset", type=int, default=99)
parser.add_argument("--static", action="store_true", help="reject dynamic dims")
parser.add_argument("--matrices", action="store_true", help="reject a MatMul of a vector")
parser.add_argument("--small", action="store_true", help="give floats for integers, and [1] for scalars")
parser.add_argument("--count", metavar="FILE", help="gets a line for each question")
options = parser.parse_args()

if options.count:
    with open(options.count, "a") as file:
        print("asked", file=file)
model = onnx.load(options.model)
graph = model.graph
inferred = onnx.shape_inference.infer_shapes(model).graph
shapes = {value.name: value.type.tensor_type.shape.dim for value in [*inferred.input, *inferred.value_info]}
ops = {node.op_type for node in graph.node}
producers = {name: node.op_type for node in graph.node for name in node.output}

if any(entry.version > options.highest_opset for entry in model.opset_import):
    sys.exit("the opset is too new")
if options.static and any(not dim.HasField("dim_value") for value in graph.input for dim in shapes[value.name]):
    sys.exit("dynamic dims are not supported")
if options.matrices and any(n.op_type == "MatMul" and len(shapes.get(n.input[0], "..")) == 1 for n in graph.node):
    sys.exit("MatMul takes no vector")
for op in ops & set(options.reject):
    sys.exit(f"unsupported op {op}")
if ops & set(options.crash):
    os.abort()
if ops & set(options.hang):
    time.sleep(1000)

for node in list(graph.node):
    is_bad_pair = any(options.pair == f"{producers.get(name)},{node.op_type}" for name in node.input)
    if node.op_type in options.wrong or is_bad_pair:
        result, node.output[0] = node.output[0], f"{node.output[0]}_before_the_fault"
        graph.node.append(onnx.helper.make_node("Add", [node.output[0]] * 2, [result]))

settings = onnxruntime.SessionOptions()
settings.intra_op_num_threads = 1
results = onnxruntime.InferenceSession(model.SerializeToString(), settings).run(None, dict(np.load(options.inputs)))
if options.small:
    results = [np.atleast_1d(result).astype("f4") for result in results]
if options.outputs:
    np.savez(options.outputs, *results)
