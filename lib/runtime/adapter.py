"""Runs models in a real runtime for onnxfix, which starts this with `python -c SCRIPT RUNTIME [PROVIDER]`.

It first prints the runtime's version. Then each line on stdin names a folder with `model.onnx`, `inputs.npz` and
`outputs.txt`. It leaves `outputs.npz` or `error.txt` there, and prints the exit code of the process that tried.
"""

from __future__ import annotations

import importlib
import os
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

MODEL = "model.onnx"
# OpenCV wraps its messages in places of its own source code.
NOISE = r"OpenCV\([\d.]+\) \S+ error: \([^)]*\)|in function '[^\n]*'|(?<=\s)>(?=\s)"
RUNTIME, *PROVIDER = sys.argv[1:]


def run_onnxruntime(ort: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    ort.disable_telemetry_events()
    provider = f"{PROVIDER[0] if PROVIDER else 'CPU'}ExecutionProvider"
    return ort.InferenceSession(MODEL, providers=[provider]).run(outputs, feed)


def run_opencv(cv2: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    net = cv2.dnn.readNetFromONNX(MODEL)
    for name, array in feed.items():
        # Version 4 has only float32, and no scalars.
        is_old = cv2.__version__.startswith("4.")
        net.setInput(array.astype("float32").reshape(array.shape or 1) if is_old else array, name)
    return net.forward(outputs)


def run_openvino(openvino: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    # On some CPUs its default is bfloat16, whose rounding would hide real faults.
    core = openvino.Core()
    compiled = core.compile_model(core.read_model(MODEL), "CPU", {"INFERENCE_PRECISION_HINT": "f32"})
    needed = {name: feed[name] for port in compiled.inputs for name in port.get_names() if name in feed}
    return compiled(needed).to_tuple()


def run_tinygrad(frontend: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    by_name = frontend.OnnxRunner(MODEL)(feed)
    return [by_name[name].numpy() for name in outputs]


def run_tract(tract: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    model = tract.onnx().load(MODEL)
    arrays = [feed[model.input_name(index)] for index in range(model.input_count())]
    try:
        # It does best when it is told the real sizes.
        for index, array in enumerate(arrays):
            model.set_input_fact(index, ",".join([*map(str, array.shape), short_type(array)]))
        for index in range(model.output_count()):
            model.set_output_fact(index, None)
        plan = model.into_model().into_runnable()
    except tract.TractError:
        plan = tract.onnx().load(MODEL).into_model().into_runnable()
    return [result.convert_to(tract.DatumType.F64).to_numpy() for result in plan.run(arrays)]


def run_mnn(mnn: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    converter, expr = importlib.import_module("_tools"), mnn.expr
    converter.mnnconvert(["", "-f", "ONNX", "--modelFile", MODEL, "--MNNModel", "model.mnn", "--bizCode", "onnxfix"])
    if not Path("model.mnn").exists():
        sys.exit(1)  # The reason is in what it has printed.
    module = mnn.nn.load_module_from_file("model.mnn", list(feed), outputs, precision_mode=expr.PrecisionMode.High)
    variables = []
    for array in feed.values():
        kinds = {"f": ("float32", expr.float), "u": ("uint8", expr.uint8)}
        numpy_type, mnn_type = kinds.get(array.dtype.kind, ("int32", expr.int))
        variables.append(expr.const(array.astype(numpy_type).flatten(), list(array.shape), expr.NCHW, mnn_type))
    results = [expr.convert(result, expr.NCHW) for result in module.forward(variables)]
    if not results:
        sys.exit(1)
    return [numpy.array(result.read()) for result in results]


def run_ncnn(ncnn: Any, feed: dict[str, Any], outputs: list[str]) -> Any:
    # Its Python module would import PyTorch, so the converter is started directly.
    converter = Path(ncnn.__file__).parents[1] / "pnnx" / "pnnx"
    shapes = ",".join(str(list(array.shape)).replace(" ", "") + short_type(array) for array in feed.values())
    if subprocess.call([converter, MODEL, f"inputshape={shapes}", "fp16=0"]) != 0:
        sys.exit(1)
    net = ncnn.Net()
    for option in "fp16_storage", "fp16_packed", "fp16_arithmetic", "bf16_storage":
        setattr(net.opt, f"use_{option}", False)
    if net.load_param("model.ncnn.param") != 0 or net.load_model("model.ncnn.bin") != 0:
        sys.exit(1)

    # ncnn treats the batch axis apart, and only the example that the converter writes says which one that is.
    example = Path("model_ncnn.py").read_text()

    def batch_option(pattern: str) -> dict[str, int]:
        found = re.search(pattern + r"batch_index=(\d+)", example)
        return {"batch_index": int(found[1])} if found else {}

    session, results = net.create_extractor(), []
    for index, array in enumerate(feed.values()):
        dropped = tuple(int(axis) for axis in re.findall(rf"\bin{index}\.squeeze\((\d+)\)", example))
        plain = numpy.ascontiguousarray(array.squeeze(dropped), "float32" if array.dtype.kind == "f" else "int32")
        session.input(f"in{index}", ncnn.Mat(plain, **batch_option(rf"\bin{index}\.numpy\(\), ")).clone())
    for index in range(len(outputs)):
        status, result = session.extract(f"out{index}")
        if status != 0:
            sys.exit(1)
        batch = batch_option(rf"\bout{index}\.numpy\(")
        results.append(numpy.array(result.numpy(**batch) if batch else result))
    return results


def short_type(array: Any) -> str:
    """Such as f32 or i64."""
    return "bool" if array.dtype == bool else f"{array.dtype.kind}{8 * array.dtype.itemsize}"


def answer(module: Any, folder: str) -> None:
    os.chdir(folder)
    with open("log.txt", "w") as log:
        os.dup2(log.fileno(), 1)
        os.dup2(log.fileno(), 2)
    outputs = Path("outputs.txt").read_bytes().decode(errors="replace").split("\0")[:-1]
    try:
        results = globals()[f"run_{RUNTIME}"](module, dict(numpy.load("inputs.npz")), outputs)
    except Exception as error:
        Path("error.txt").write_text(
            re.sub(NOISE, "", str(error)) or type(error).__name__, encoding="utf-8", errors="replace"
        )
        sys.exit(1)
    # Sequences, maps and strings are left out. Some runtimes give None for an empty tensor.
    arrays = [numpy.zeros(0) if result is None else result for result in results]
    numeric = [isinstance(array, (numpy.ndarray, numpy.generic)) and array.dtype.kind in "fiub" for array in arrays]
    numpy.savez("outputs.npz", **{f"arr_{index}": array for index, array in enumerate(arrays) if numeric[index]})


def version_of(module: Any) -> str:
    distribution = {"mnn": "MNN"}.get(RUNTIME, RUNTIME)
    if RUNTIME in ("onnxruntime", "opencv"):  # These come in several distributions.
        return str(module.__version__)
    return str(importlib.import_module("importlib.metadata").version(distribution))


def serve() -> None:
    replies = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)
    # These modules report usage over the network, and importing a module that is None fails.
    sys.modules.update(dict.fromkeys(["openvino_telemetry", "MNN.tools"]))  # type: ignore[arg-type]
    os.environ["DO_NOT_TRACK"] = "1"
    module = importlib.import_module(
        {"opencv": "cv2", "mnn": "MNN", "tinygrad": "tinygrad.nn.onnx"}.get(RUNTIME, RUNTIME)
    )
    if PROVIDER and f"{PROVIDER[0]}ExecutionProvider" not in module.get_available_providers():
        sys.exit(f"it has no provider {PROVIDER[0]}, only {', '.join(module.get_available_providers())}")
    print(version_of(module), file=replies)
    for line in sys.stdin:
        # Each model gets a process of its own, so that what one corrupts can't affect the next.
        child = os.fork()
        if child == 0:
            try:
                answer(module, line.rstrip("\n"))
                os._exit(0)
            finally:
                os._exit(1)
        print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), file=replies)


numpy: Any = importlib.import_module("numpy")
serve()
