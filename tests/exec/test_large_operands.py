"""Sizes at which a kernel works in tiles, panels or parts, which the standard's own tests never reach."""

import numpy as np
import pytest
from one_node import check, one_node_model
from program import session

RANDOM = np.random.default_rng(0)


def whole(*shape, dtype="float32", low=-2, high=3):
    """Small whole numbers add up exactly, in any order."""
    return RANDOM.integers(low, high, shape).astype(dtype)


@pytest.mark.parametrize("dtype", ["float32", "float64", "int32", "int64"])
@pytest.mark.parametrize("flags", [(0, 0), (0, 1), (1, 0), (1, 1)])
@pytest.mark.parametrize(("m", "n", "k"), [(1, 70, 300), (70, 1, 300), (13, 37, 290), (270, 410, 290)])
def test_gemm_in_tiles(m, n, k, flags, dtype, tmp_path):
    a, b = whole(m, k, dtype=dtype), whole(k, n, dtype=dtype)
    stored = [x.T.copy() if flag else x for x, flag in zip((a, b), flags, strict=True)]
    expected = (a.astype("float32") @ b.astype("float32")).astype(dtype)
    check(one_node_model("Gemm", stored, transA=flags[0], transB=flags[1]), [expected], tmp_path)


@pytest.mark.parametrize("dtype", ["float32", "float16"])
@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("side", ["transA", "transB"])
def test_a_large_weight_in_panels(side, transposed, dtype, tmp_path):
    weight, x = whole(2100, 2050, low=-1, high=2), whole(2050, 3, low=-1, high=2)
    if side == "transA":
        operands, expected = [weight.T if transposed else weight, x], weight @ x
    else:
        operands, expected = [x.T, weight if transposed else weight.T], (weight @ x).T
    model = one_node_model("Gemm", [operand.astype(dtype) for operand in operands], **{side: transposed})
    check(model, [expected.astype(dtype)], tmp_path)


@pytest.mark.parametrize("rows", [2, 300])
def test_integer_products_are_exact(rows, tmp_path):
    a, b = whole(rows, 3000, dtype="uint8", low=250, high=256), whole(3000, 40, dtype="int8", low=-128, high=-120)
    expected = (a.astype("float64") @ (b.astype("float64") - 127)).astype("int32")
    check(one_node_model("MatMulInteger", [a, b, None, np.array(127, "int8")]), [expected], tmp_path)


WINDOW = {"strides": [1, 2], "dilations": [2, 1], "pads": [2, 0, 1, 2]}


@pytest.mark.parametrize(
    ("op", "shapes", "attributes"),
    [
        ("Conv", [(2, 12, 90, 101), (40, 6, 3, 3), (40,)], {"group": 2, **WINDOW}),
        ("Conv", [(2, 5, 90, 101), (5, 1, 3, 3), (5,)], {"group": 5, **WINDOW}),
        ("Conv", [(2, 5, 90, 101), (5, 1, 1, 1)], {"group": 5}),
        ("Conv", [(1, 70, 30, 31), (300, 70, 1, 1), (300,)], {}),
        ("ConvTranspose", [(2, 6, 70, 71), (6, 35, 3, 3), (70,)], {"group": 2, **WINDOW}),
        ("MaxPool", [(2, 3, 90, 101)], {"kernel_shape": [3, 3], "outputs": 2, "storage_order": 1, **WINDOW}),
        ("AveragePool", [(2, 3, 90, 101)], {"kernel_shape": [3, 3], **WINDOW}),
    ],
)
def test_windows_in_parts(op, shapes, attributes, tmp_path):
    model = one_node_model(op, [whole(*shape) for shape in shapes], **attributes)
    check(model, session(model).run(None, {}), tmp_path)


@pytest.mark.parametrize("length", [1, 134, 100_003])
def test_dft_of_any_length(length, tmp_path):
    x = whole(2, length, 2, dtype="float64")
    y = np.fft.fft(x[..., 0] + 1j * x[..., 1])
    check(one_node_model("DFT", [x]), [np.stack([y.real, y.imag], -1)], tmp_path)
