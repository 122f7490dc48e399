"""Makes the static exports that bench/resizing.py resizes, each with the right outputs at other sizes.

Needs torch, torchvision, timm, transformers and onnxscript from PyPI. All but MiniLM have seeded random weights.
"""

import argparse
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import timm
import torch
import torchvision
import transformers
from models import Traced, perturb
from resizing import ARCHITECTURES, EXPORTERS, HELD_TO_DYNAMIC_EXPORT
from torch import nn

Inputs = dict[str, Any]


class UNet(nn.Module):  # type: ignore[misc]
    """Three levels, each resized to the size of its skip connection."""

    def __init__(self) -> None:
        super().__init__()
        self.down = nn.ModuleList([self.block(3, 8), self.block(8, 16), self.block(16, 32)])
        self.up = nn.ModuleList([self.block(48, 16), self.block(24, 8)])
        self.head = nn.Conv2d(8, 2, 1)

    @staticmethod
    def block(before: int, after: int) -> Any:
        return nn.Sequential(nn.Conv2d(before, after, 3, padding=1), nn.BatchNorm2d(after), nn.ReLU())

    def forward(self, image: Any) -> Any:
        skips = []
        x = nn.functional.max_pool2d(image, 2)
        for block in self.down[:-1]:
            skips.append(block(x))
            x = nn.functional.max_pool2d(skips[-1], 2)
        x = self.down[-1](x)
        for block, skip in zip(self.up, reversed(skips), strict=True):
            x = block(torch.cat([skip, nn.functional.interpolate(x, size=skip.shape[2:], mode="bilinear")], 1))
        return nn.functional.interpolate(self.head(x), size=image.shape[2:], mode="bilinear")


def segmenter(model: Any) -> Any:
    return Traced(model, lambda inner, image: inner(image)["out"])


def fcn() -> Any:
    segmentation = torchvision.models.segmentation
    resnet = torchvision.models.ResNet(
        torchvision.models.resnet.Bottleneck, [1, 1, 1, 1], replace_stride_with_dilation=[False, False, True]
    )
    backbone = torchvision.models._utils.IntermediateLayerGetter(resnet, {"layer4": "out"})
    return segmenter(segmentation.FCN(backbone, segmentation.fcn.FCNHead(2048, 5)))


def minilm() -> Any:
    bert = transformers.AutoModel.from_pretrained("sentence-transformers/all-MiniLM-L6-v2")
    return Traced(bert, lambda inner, ids, mask: inner(input_ids=ids, attention_mask=mask).last_hidden_state)


OWN: dict[str, Callable[[], Any]] = {
    "fcn": fcn,
    "unet": UNet,
    "minilm": minilm,
    "densenet": lambda: torchvision.models.DenseNet(16, (2, 2, 4, 2), 32),
    "swin": lambda: torchvision.models.SwinTransformer([4, 4], 48, [2, 2, 2], [3, 6, 12], [7, 7]),
    "vit": lambda: timm.create_model("vit_tiny_patch16_224", depth=2, dynamic_img_size=True),
}


def build(name: str) -> Any:
    torch.manual_seed(0)
    if name in OWN:
        model = OWN[name]()
    elif name in torchvision.models.list_models(torchvision.models.segmentation):
        model = segmenter(torchvision.models.get_model(name, weights_backbone=None, num_classes=5))
    elif name.startswith("timm."):
        model = timm.create_model(name.removeprefix("timm."))
    else:
        model = torchvision.models.get_model(name)
    if name != "minilm":
        # Fresh batch-norm statistics and layer scales let activations die out, which would hide a wrong rewrite.
        for module in model.modules():
            if isinstance(module, nn.BatchNorm2d):
                module.momentum = 1.0
        perturb(model).train()(*sample(name, 4, 224, 224).values())
    return model.eval()


def sample(name: str, batch: int, height: int, width: int) -> Inputs:
    """An image has coarse patches, so that its parts differ on average. A text is a quarter of `width` long."""
    if name == "minilm":
        mask = torch.ones(batch, width // 4, dtype=torch.long)
        mask[-1, -3:] = 0
        return {"ids": torch.randint(1000, 20000, mask.shape), "mask": mask}
    patches = nn.functional.interpolate(torch.randn(batch, 3, 5, 5), size=(height, width))
    return {"image": patches + 0.5 * torch.randn_like(patches)}


def export(model: Any, inputs: Inputs, path: Path, **options: Any) -> None:
    torch.onnx.export(
        model, tuple(inputs.values()), path, input_names=list(inputs), output_names=["y"], opset_version=18, **options
    )


def reference(name: str, model: Any, folder: Path) -> Callable[[Inputs], Any]:
    if name not in HELD_TO_DYNAMIC_EXPORT:
        return lambda inputs: model(*inputs.values()).numpy()
    traced = sample(name, 2, 224, 224)
    axes = {0: "batch", 1: "length"} if name == "minilm" else {0: "batch", 2: "height", 3: "width"}
    export(model, traced, folder / "dynamic.onnx", dynamo=False, dynamic_axes=dict.fromkeys(traced, axes))
    session = onnxruntime.InferenceSession(folder / "dynamic.onnx")
    return lambda inputs: session.run(None, {key: value.numpy() for key, value in inputs.items()})[0]


def make(name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    model = build(name)
    run = reference(name, model, folder)
    for label, sizes in {"double": (1, 448, 448), "oblong": (2, 192, 320)}.items():
        inputs = sample(name, *sizes)
        np.savez(folder / f"{label}.npz", y=run(inputs), **{key: value.numpy() for key, value in inputs.items()})
    for exporter in EXPORTERS:
        options = {"dynamo": exporter == "dynamo", "external_data": False, "verbose": False}
        export(model, sample(name, 1, 224, 224), folder / f"{exporter}.onnx", **options)
    (folder / ".complete").touch()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=[*HELD_TO_DYNAMIC_EXPORT, *ARCHITECTURES])
    options = parser.parse_args()
    torch.set_num_threads(1)
    with torch.no_grad():
        for name in options.names:
            if not (options.folder / name / ".complete").exists():
                make(name, options.folder / name)


if __name__ == "__main__":
    main()
