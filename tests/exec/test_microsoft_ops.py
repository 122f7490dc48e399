"""The com.microsoft ops have no standard and no test suite: onnxruntime defines them, so it is the judge."""

import numpy as np
import onnx
import pytest
from one_node import check, one_node_model
from program import onnxfix, session

RANDOM = np.random.default_rng(0)
CASES = []


def case(op, *inputs, domain="com.microsoft", **options):
    CASES.append(pytest.param(one_node_model(op, inputs, domain=domain, **options), id=f"{op}-{len(CASES)}"))


def reals(*shape, dtype="float32"):
    return RANDOM.normal(size=shape).astype(dtype)


def ints(high, *shape, dtype="int32", low=0):
    return RANDOM.integers(low, high, shape).astype(dtype)


def octets(*shape):
    return ints(256, *shape, dtype="uint8")


def signed(*shape):
    # Larger weights would saturate onnxruntime's sums on CPUs without VNNI.
    return ints(64, *shape, dtype="int8", low=-64)


def scales(*shape):
    return RANDOM.uniform(0.01, 0.03, shape).astype("float32")


def int32(values):
    return np.array(values, "int32")


case("Gelu", reals(2, 5))
case("BiasGelu", reals(2, 3, 5), reals(5))
case("FastGelu", reals(2, 5))
case("FastGelu", reals(2, 3, 5), reals(5))
case("QuickGelu", reals(2, 5))
case("QuickGelu", reals(2, 5), alpha=1.0)

for name, parameters in [("Relu", []), ("Tanh", []), ("LeakyRelu", [0.3]), ("Clip", [-1.0, 2.0])]:
    activation = {"activation": name} | ({"activation_params": parameters} if parameters else {})
    case("FusedConv", reals(2, 4, 5, 6), reals(6, 2, 3, 3), reals(6), group=2, pads=[1, 0, 1, 1], **activation)
hard_sigmoid = {"activation": "HardSigmoid", "activation_params": [0.1, 0.4]}
case("FusedConv", reals(1, 2, 4), reals(3, 2, 1), reals(3), reals(1, 3, 4), **hard_sigmoid)
case("FusedGemm", reals(3, 4), reals(5, 4), reals(5), transB=1, beta=0.5, activation="Relu")
case("FusedGemm", reals(3, 4), reals(4, 5), activation="HardSigmoid", activation_alpha=0.1, activation_beta=0.3)
case("FusedGemm", reals(3, 4), reals(4, 5), activation="Selu", activation_alpha=1.5, activation_gamma=0.5)
case("FusedMatMul", reals(2, 4, 3), reals(5, 4), transA=1, transB=1, alpha=0.5)
case("FusedMatMul", reals(3, 2, 6, 4), reals(5, 2, 6, 4), transBatchA=1, transBatchB=1, transB=1)
case("FusedMatMul", reals(4), reals(2, 4, 5), transA=1)

with_sum = [True, False, False, True]
case("SkipLayerNormalization", reals(2, 3, 8), reals(2, 3, 8), reals(8), reals(8), reals(8), outputs=with_sum)
case("SkipLayerNormalization", reals(2, 3, 8), reals(3, 8), reals(8), epsilon=0.1)
case("SkipLayerNormalization", *(reals(*shape, dtype="float16") for shape in [(2, 3, 8), (2, 3, 8), (8,), (8,)]))
case("SkipSimplifiedLayerNormalization", reals(2, 3, 8), reals(1, 3, 8), reals(8), reals(8), outputs=with_sum)
case("SimplifiedLayerNormalization", reals(2, 3, 8), reals(3, 8), axis=1, epsilon=0.1, outputs=2, domain="")
tables, norm, padding = [reals(9, 8), reals(5, 8)], [reals(8), reals(8)], int32([[1, 1, 1], [1, 1, 0]])
case("EmbedLayerNormalization", ints(9, 2, 3), ints(2, 2, 3), *tables, reals(2, 8), *norm, padding, outputs=3)
case("EmbedLayerNormalization", ints(9, 2, 3), None, *tables, None, *norm, None, ints(5, 1, 3), outputs=2)

projection = [reals(2, 3, 8), reals(8, 24) / 3, reals(24)]
for mask in [None, int32([2, 0]), int32([3, 2, 1, 0]), padding, ints(2, 2, 3, 3)]:
    case("Attention", *projection, mask, num_heads=2)
case("Attention", *projection, padding, None, reals(1, 2, 3, 3), num_heads=2, scale=0.3, mask_filter_value=-2.0)
case("Attention", *projection, ints(2, 2, 7), reals(2, 2, 2, 4, 4), num_heads=2, unidirectional=1, outputs=2)
case("Attention", *projection, num_heads=2, qkv_hidden_sizes=[6, 6, 12])
quantized_projection = [octets(2, 3, 8), signed(8, 24), reals(24), scales(), scales(24)]
case("QAttention", *quantized_projection, padding, octets(), signed(24), num_heads=2, unidirectional=1)

operands = [reals(2, 3, 8), reals(2, 5, 8), reals(2, 5, 12)]
case("MultiHeadAttention", *operands, reals(28), num_heads=2)
case("MultiHeadAttention", *operands, None, ints(2, 2, 5), reals(2, 1, 3, 5), num_heads=2, scale=0.2)
case("MultiHeadAttention", *operands, None, int32([5, 2]), num_heads=2)
case("MultiHeadAttention", reals(2, 3, 8), reals(2, 2, 5, 4), reals(2, 2, 5, 4), num_heads=2)
tokens, pasts = [reals(2, 3, 8) for _ in range(3)], [reals(2, 2, 4, 4) for _ in range(2)]
case("MultiHeadAttention", *tokens, reals(24), None, None, *pasts, num_heads=2, unidirectional=1, outputs=3)

grouped = {"num_heads": 4, "kv_num_heads": 2, "outputs": 3}
angles = [reals(9, 8), reals(9, 8)]
prompt = [reals(2, 5, 64), reals(2, 5, 32), reals(2, 5, 32), None, None, int32([4, 4]), int32(5)]
caches = [reals(2, 2, 6, 16), reals(2, 2, 6, 16)]
step = [reals(2, 1, 64), reals(2, 1, 32), reals(2, 1, 32), *caches, int32([6, 3]), int32(7)]
for given in (prompt, step):
    case("GroupQueryAttention", *given, **grouped)
    case("GroupQueryAttention", *given, *angles, do_rotary=1, local_window_size=2, **grouped)
    case("GroupQueryAttention", *given, *angles, do_rotary=1, rotary_interleaved=1, softcap=1.5, scale=0.4, **grouped)
    case("GroupQueryAttention", *given, smooth_softmax=1, **grouped)
case("GroupQueryAttention", *step, *angles, ints(9, 2, 1, dtype="int64"), do_rotary=1, **grouped)
case("GroupQueryAttention", *step, None, None, None, reals(2, 1, 1, 7), reals(4), **grouped)
chunk = [reals(1, 3, 128), None, None, reals(1, 2, 4, 16), reals(1, 2, 4, 16), int32([4]), int32(5)]
case("GroupQueryAttention", *chunk, *angles, do_rotary=1, **grouped)

case("RotaryEmbedding", reals(2, 3, 32), ints(9, 2, 3, dtype="int64"), *angles)
case("RotaryEmbedding", reals(2, 2, 3, 16), np.array([4]), *angles, interleaved=1)
case("RotaryEmbedding", reals(2, 3, 40), np.array([1]), *angles, num_heads=2, rotary_embedding_dim=16)

for bits in (2, 4, 8):
    packed = [reals(2, 3, 40), octets(5, 3, 2 * bits), scales(15)]
    sizes = {"K": 40, "N": 5, "bits": bits, "block_size": 16}
    case("MatMulNBits", *packed, **sizes)
    case("MatMulNBits", *packed, octets(5, (3 * bits + 7) // 8), None, reals(5), **sizes)
case("MatMulNBits", reals(3, 32), octets(5, 2, 8), scales(5, 2), reals(5, 2), K=32, N=5, bits=4, block_size=16)
case("QuantizeLinear", reals(2, 3), scales(3) / 100, ints(99, 3, dtype="int16"), axis=1)
case("DequantizeLinear", ints(60000, 2, 3, dtype="uint16"), scales(), ints(99, dtype="uint16"))
case("DynamicQuantizeMatMul", reals(2, 3, 8), signed(8, 5), scales(5), signed(5), reals(5))
case("MatMulIntegerToFloat", octets(3, 8), signed(8, 5), scales(1), scales(5), octets(1), signed(5), reals(5))
factors = [octets(3, 8), scales(), octets(), signed(5, 8), scales(5), signed(5), ints(999, 5)]
case("QGemm", *factors, transB=1, alpha=0.5)
case("QGemm", *factors, scales(), octets(), transB=1)


def quantized(*shape):
    return [octets(*shape), scales(), octets()]


case("QLinearAdd", *quantized(2, 5), *quantized(5), scales(), octets())
case("QLinearMul", *quantized(2, 5), *quantized(2, 1), scales(), octets())
case("QLinearSigmoid", *quantized(2, 5), scales(), octets())
case("QLinearLeakyRelu", *quantized(2, 5), scales(), octets(), alpha=0.3)
case("QLinearGlobalAveragePool", *quantized(2, 3, 4, 5), scales(), octets(), channels_last=1)
case("QLinearAveragePool", *quantized(2, 3, 4, 5), scales(), octets(), kernel_shape=[2, 3], pads=[1, 0, 0, 1])
for opset in [11, 13]:
    case("QLinearSoftmax", *quantized(2, 3, 4), np.array(1 / 256, "f"), np.array(0, "uint8"), axis=1, opset=opset)
for bits in [4, 8]:
    table = [octets(5, 4 * bits), ints(5, 2, 3, low=-5), scales(5, 2)]
    case("GatherBlockQuantized", *table, bits=bits, block_size=16)
    case("GatherBlockQuantized", *table, octets(5, bits // 4), bits=bits, block_size=16)
case("QLinearConcat", scales(), octets(), *quantized(2, 3), *quantized(2, 4), axis=1)


@pytest.mark.parametrize("model", CASES)
def test_agrees_with_onnxruntime(model, tmp_path):
    expected = session(model).run(None, {})
    tolerance = 2e-3 if expected[0].dtype == np.float16 else 1e-5
    check(model, expected, tmp_path, atol=tolerance, rtol=tolerance)


@pytest.mark.parametrize("model", CASES)
def test_its_lowering_agrees_with_onnxruntime(model, tmp_path):
    expected = session(model).run(None, {})
    onnx.save(model, tmp_path / "in.onnx")
    outcome = onnxfix(tmp_path / "in.onnx", tmp_path / "out.onnx", "--target", "onnx")
    assert outcome.verdict == "equal", outcome.printed
    lowered = onnx.load(tmp_path / "out.onnx")
    assert {node.domain for node in lowered.graph.node} == {""}
    for got, want in zip(session(lowered).run(None, {}), expected, strict=True):
        tolerance = 2e-3 if want.dtype == np.float16 else 1e-5
        np.testing.assert_allclose(got, want, atol=tolerance, rtol=tolerance, strict=True)
