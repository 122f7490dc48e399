"""Gives static PyTorch exports other input sizes, and judges the results in onnxruntime. Prints docs/sizes.md's table.

Each model is exported at one image of 224×224 pixels, or one text of 56 tokens, by both exporters. It is then changed
in three ways: to twice that size, to a batch of 2 at 192×320 pixels or 80 tokens, and to names. With names it must be
right at both of those sizes.
"""

import argparse
import subprocess
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import onnxruntime

EXPORTERS = ["torchscript", "dynamo"]
# With the data that each is judged on.
CHANGES = {"double": ["double"], "oblong": ["oblong"], "names": ["double", "oblong"]}
HELD_TO_DYNAMIC_EXPORT = ["fcn", "unet", "minilm"]
# These are held to PyTorch.
ARCHITECTURES = [
    "resnet18",
    "densenet",
    "squeezenet1_1",
    "shufflenet_v2_x0_5",
    "mobilenet_v3_small",
    "regnet_y_400mf",
    "lraspp_mobilenet_v3_large",
    "deeplabv3_mobilenet_v3_large",
    "swin",
    "vit",
    "timm.convnextv2_atto",
    "timm.tf_efficientnet_lite0",
    "timm.ghostnet_050",
    "timm.resnest14d",
    "timm.poolformer_s12",
    "timm.pvt_v2_b0",
    "timm.mobilevit_xxs",
    "timm.efficientvit_b0",
    "timm.xcit_nano_12_p16_224",
    "timm.edgenext_xx_small",
]


def judge(model: Path, data: Path) -> str:
    """An error that the runtime raises is no wrong number, so it is told apart."""
    feed = dict(np.load(data))
    expected = feed.pop("y")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = 1, 4
    try:
        (got,) = onnxruntime.InferenceSession(model, options).run(None, feed)
    except Exception:
        return "FAILS"
    is_close = got.shape == expected.shape and np.abs(got - expected).max() <= 1e-3 * np.abs(expected).max()
    return "right" if is_close else "WRONG"


def resize(onnxfix: Path, source: Path, shapes: dict[str, str], data: list[str]) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch) / "out.onnx"
        options = [f"--set-shape={name}={dims}" for name, dims in shapes.items()]
        done = subprocess.run([onnxfix, source, result, *options], capture_output=True, text=True)
        if done.returncode == 1:
            return "refused"
        assert done.returncode == 0, done.stdout + done.stderr
        verdicts = {judge(result, source.with_name(f"{label}.npz")) for label in data}
        return min(verdicts)  # Capitals sort first.


def outcomes(onnxfix: Path, source: Path) -> list[str]:
    """In the order of CHANGES."""
    if source.parent.name == "minilm":
        inputs, shapes = ["ids", "mask"], ["1,112", "2,80", "batch,length"]
    else:
        inputs, shapes = ["image"], ["1,3,448,448", "2,3,192,320", "batch,3,height,width"]
    return [
        resize(onnxfix, source, dict.fromkeys(inputs, shape), data)
        for shape, data in zip(shapes, CHANGES.values(), strict=True)
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("onnxfix", type=Path)
    parser.add_argument("folder", type=Path, help="where resizing_models.py has put the exports")
    parser.add_argument("names", nargs="*", default=[*HELD_TO_DYNAMIC_EXPORT, *ARCHITECTURES])
    options = parser.parse_args()

    columns = [f"{exporter}, {how}" for exporter in EXPORTERS for how in CHANGES]
    print(f"| Model | {' | '.join(columns)} |\n|---|{'---|' * len(columns)}")
    totals: list[Counter[str]] = [Counter() for _ in columns]
    for name in options.names:
        sources = [options.folder / name / f"{exporter}.onnx" for exporter in EXPORTERS]
        row = [outcome for source in sources for outcome in outcomes(options.onnxfix, source)]
        print(f"| {name} | {' | '.join(row)} |", flush=True)
        for total, outcome in zip(totals, row, strict=True):
            total[outcome] += name not in HELD_TO_DYNAMIC_EXPORT
    sums = [", ".join(f"{count} {outcome}" for outcome, count in (+total).most_common()) for total in totals]
    print(f"| Those held to PyTorch | {' | '.join(sums)} |")


if __name__ == "__main__":
    main()
