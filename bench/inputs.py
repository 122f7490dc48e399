"""Makes one input of the benchmarks: inputs.py NAME TARGET MODELS_FOLDER."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

BOUNDS = {"bench_start": 0, "bench_end": 2**63 - 1}


def bounds() -> list[Any]:
    return [numpy_helper.from_array(np.array([number]), name) for name, number in BOUNDS.items()]


def slice_node(source: str, target: str) -> Any:
    return helper.make_node("Slice", [source, *BOUNDS], [target])


def with_defect(model: Any) -> Any:
    """A clean model would be copied without a run. This gives its first output an INT64_MAX bound."""
    name = model.graph.output[0].name
    for node in model.graph.node:
        for names in (node.input, node.output):
            names[:] = ["bench_whole" if one == name else one for one in names]
    model.graph.node.append(slice_node("bench_whole", name))
    model.graph.initializer.extend(bounds())
    return model


def model_of(nodes: list[Any], weights: list[Any], element: int, shape: list[int]) -> Any:
    ports = [[helper.make_tensor_value_info(name, element, shape)] for name in ("v0", nodes[-1].output[0])]
    graph = helper.make_graph(nodes, "bench", *ports, weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def chain(length: int) -> Any:
    """Every tenth node has a defect."""
    nodes = [
        slice_node(f"v{i}", f"v{i + 1}") if i % 10 == 0 else helper.make_node("Neg", [f"v{i}"], [f"v{i + 1}"])
        for i in range(length)
    ]
    return model_of(nodes, bounds(), TensorProto.FLOAT, [4, 64])


def small_network(seed: int) -> Any:
    random = np.random.default_rng(seed)
    width, depth = int(random.integers(16, 128)), int(random.integers(2, 12))
    weights = [
        numpy_helper.from_array(random.normal(0, 0.1, (width, width)).astype("f"), f"w{i}") for i in range(depth)
    ]
    nodes = []
    for i in range(depth):
        nodes.append(helper.make_node("MatMul", [f"v{i}", f"w{i}"], [f"p{i}"]))
        nodes.append(helper.make_node("Tanh", [f"p{i}"], [f"v{i + 1}"]))
    model = model_of(nodes, weights, TensorProto.FLOAT, [4, width])
    return with_defect(model) if seed % 2 else model


def save_giant(path: Path, unfolded: bool) -> None:
    """5 GB of float16 matrices in external data, of which the first has 1 GB. `unfolded` transposes the others."""
    width = 8192
    shapes = [(width, 8 * width), (8 * width, width // 8), (width // 8, width), *[(width, width)] * 28]
    block = np.random.default_rng(0).normal(0, width**-0.5, width * width // 8).astype(np.float16).tobytes()
    weights = []
    with open(path.with_suffix(".data"), "wb") as data:
        for index, (rows, columns) in enumerate(shapes):
            dims = [columns, rows] if unfolded and index > 0 else [rows, columns]
            weight = TensorProto(name=f"w{index}", data_type=TensorProto.FLOAT16, dims=dims, data_location=1)
            for key, value in {"location": Path(data.name).name, "offset": data.tell()}.items():
                weight.external_data.add(key=key, value=str(value))
            # Equal weights would be merged.
            block = block[2:] + block[:2]
            data.writelines([block] * (2 * rows * columns // len(block)))
            weights.append(weight)
    nodes = []
    for i in range(len(shapes)):
        is_transposed = unfolded and i > 0
        if is_transposed:
            nodes.append(helper.make_node("Transpose", [f"w{i}"], [f"t{i}"]))
        nodes.append(helper.make_node("MatMul", [f"v{i}", f"t{i}" if is_transposed else f"w{i}"], [f"v{i + 1}"]))
    path.write_bytes(with_defect(model_of(nodes, weights, TensorProto.FLOAT16, [1, width])).SerializeToString())


def main() -> None:
    name, target, models = sys.argv[1], Path(sys.argv[2]), Path(sys.argv[3])
    if name.startswith("giant"):
        save_giant(target, unfolded=name == "giant-unfolded")
    elif name == "zoo":
        target.mkdir()
        for seed in range(2000):
            onnx.save(small_network(seed), target / f"{seed}.onnx")
    elif name.startswith("chain-"):
        onnx.save(chain(int(name.removeprefix("chain-"))), target)
    else:
        onnx.save(with_defect(onnx.load(models / f"{name}.onnx")), target)


if __name__ == "__main__":
    main()
