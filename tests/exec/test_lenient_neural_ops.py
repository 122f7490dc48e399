"""Broken nodes that have one evident meaning compute what onnxruntime computes for their proper form."""

import numpy as np
import pytest
from one_node import check, one_node_model
from program import session

RANDOM = np.random.default_rng(0)
X, FILTERS, PER_CHANNEL, SEQUENCE, WEIGHTS = (
    RANDOM.random(shape, "float32") for shape in [(1, 2, 5, 6), (3, 2, 2, 3), (2,), (3, 1, 2), (1, 2, 2)]
)
SCALES, EMPTY, SIZES = np.array([1, 1, 2, 1.5], "float32"), np.zeros(0, "float32"), np.array([1, 2, 4, 7])
OLD_RESIZE = one_node_model("Resize", [X, None, SCALES], mode="linear", coordinate_transformation_mode="asymmetric")

PAIRS = {
    "resize with two inputs": (one_node_model("Resize", [X, SCALES], mode="linear"), OLD_RESIZE),
    "upsample after its removal": (one_node_model("Upsample", [X, SCALES], mode="linear"), OLD_RESIZE),
    "empty roi and scales": (
        one_node_model("Resize", [X, EMPTY, EMPTY, SIZES]),
        one_node_model("Resize", [X, None, None, SIZES]),
    ),
    "spatial=0 with parameters for each channel": (
        one_node_model("BatchNormalization", [X, *[PER_CHANNEL] * 4], spatial=0),
        one_node_model("BatchNormalization", [X, *[PER_CHANNEL] * 4]),
    ),
    "activation in capitals": (
        one_node_model("RNN", [SEQUENCE, WEIGHTS, WEIGHTS], hidden_size=2, activations=["RELU"]),
        one_node_model("RNN", [SEQUENCE, WEIGHTS, WEIGHTS], hidden_size=2, activations=["Relu"]),
    ),
    "same padding with dilation": (
        one_node_model("Conv", [X, FILTERS], dilations=[3, 2], auto_pad="SAME_LOWER"),
        one_node_model("Conv", [X, FILTERS], dilations=[3, 2], pads=[2, 2, 1, 2]),
    ),
}


@pytest.mark.parametrize("name", PAIRS)
def test_means_its_proper_form(name, tmp_path):
    broken, proper = PAIRS[name]
    check(broken, session(proper).run(None, {}), tmp_path)
