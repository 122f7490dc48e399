"""Each model fails in a real runtime, and gives the right numbers there once it is converted for it.

A runtime that isn't installed is skipped. OpenCV and tinygrad come from PyPI as opencv-python-headless and tinygrad.
$OLD_ONNXRUNTIME names a folder made by `pip install --target FOLDER onnxruntime==1.16.3 'numpy<2'`.
"""

import os
import subprocess
import sys

import numpy as np
import onnx
import pytest
from program import model_from, onnxfix, session

X = np.random.default_rng(0).normal(size=(2, 3, 3)).astype(np.float32)
SAME = "(float[2,3,3] x) => (float[2,3,3] y)"
MICROSOFT = '13, "com.microsoft": 1'

MODELS = {
    "fused": model_from(f"g {SAME} {{ y = com.microsoft.FusedMatMul<transB = 1, alpha = 0.5>(x, x) }}", MICROSOFT),
    "function": model_from(
        f"g {SAME} {{ y = lib.Square(x) }}"
        '<domain: "lib", opset_import: ["": 13]> Square (a) => (b) { b = Mul(a, a) }',
        '13, "lib": 1',
    ),
    "sequence": model_from(
        f"g {SAME} {{ s = SplitToSequence<axis = 1, keepdims = 0>(x)"
        " y = ConcatFromSequence<axis = 2, new_axis = 1>(s) }"
    ),
    "old softmax": model_from(f"g {SAME} {{ y = Softmax<axis = 1>(x) }}", 11),
    "global pool": model_from("g (float[2,3,3] x) => (float[2,3,1] y) { y = GlobalLpPool(x) }"),
    "huge step": model_from(
        "g (float[2,3,3] x) => (float[1,3,3] y) <int64[1] zero = {0}, int64[1] huge = {9223372036854775807}>"
        "{ y = Slice(x, zero, huge, zero, huge) }"
    ),
    "new opset": model_from(f"g {SAME} {{ y = Gelu(x) }}", 22, 10),
    "int8 weights": model_from(
        "g (float[2,3,3] x) => (int32[2,1,3] y) <int8[1,3,1] w = {-128, 5, 127}>"
        "{ q, scale, zero = DynamicQuantizeLinear(x) y = ConvInteger(q, w, zero) }"
    ),
    "int64 search": model_from(
        "g (float[2,3,3] x) => (int64[2,3,1] y) { i = Cast<to = 7>(x) y = ArgMax<axis = 2>(i) }"
    ),
}


def in_opencv(path):
    net = pytest.importorskip("cv2").dnn.readNetFromONNX(str(path))
    net.setInput(X, "x")
    return net.forward("y")


def in_tinygrad(path):
    os.environ.setdefault("DEV", "PYTHON")
    return pytest.importorskip("tinygrad.nn.onnx").OnnxRunner(str(path))({"x": X})["y"].numpy()


def in_old_onnxruntime(path):
    folder = os.environ.get("OLD_ONNXRUNTIME") or pytest.skip("$OLD_ONNXRUNTIME is not set")
    np.save(path.parent / "x.npy", X)
    script = (
        "import numpy, onnxruntime\n"
        f"model = onnxruntime.InferenceSession('{path.name}', providers=['CPUExecutionProvider'])\n"
        "numpy.save('y.npy', model.run(None, {'x': numpy.load('x.npy')})[0])"
    )
    subprocess.run([sys.executable, "-c", script], cwd=path.parent, env={"PYTHONPATH": folder}, check=True)
    return np.load(path.parent / "y.npy")


RUNTIMES = {
    "opencv": (in_opencv, ["fused", "function", "sequence", "global pool", "huge step"]),
    "tinygrad": (in_tinygrad, ["fused", "function", "sequence", "global pool", "old softmax"]),
    "onnxruntime@1.16": (in_old_onnxruntime, ["new opset", "int8 weights", "int64 search"]),
}


@pytest.mark.parametrize(("target", "name"), [(t, name) for t, (_, names) in RUNTIMES.items() for name in names])
def test_fails_before_and_is_right_after(tmp_path, target, name):
    run = RUNTIMES[target][0]
    before, after = tmp_path / "before.onnx", tmp_path / "after.onnx"
    onnx.save(MODELS[name], before)
    [expected] = session(before).run(None, {"x": X})

    def check(path):
        np.testing.assert_allclose(run(path), expected, rtol=1e-4, atol=1e-5, strict=True)

    with pytest.raises(Exception):  # noqa: B017
        check(before)
    assert onnxfix(before, after, "--target", target).verdict == "equal"
    check(after)
