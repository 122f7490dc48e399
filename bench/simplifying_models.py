"""Exports the models of the benchmark `simplify`. But for MiniLM, the weights are seeded and random.

Those called dynamo-* come from PyTorch's exporter that is built on torch.export, and the others from its tracer.
"""

import argparse
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import models
import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download
from models import Traced, perturb


def export(model: Any, inputs: dict[str, Any], path: Path, dynamic: Any = None) -> None:
    torch.onnx.export(
        model.eval(),
        tuple(inputs.values()),
        path,
        input_names=list(inputs),
        dynamic_shapes=dynamic,
        dynamo=True,
        external_data=False,
        verbose=False,
    )


def export_vision(name: str, path: Path, dynamic: bool) -> None:
    model = perturb(torchvision.models.get_model(name, weights=None))
    export(model, {"image": torch.rand(2 if dynamic else 1, 3, 224, 224)}, path, ({0: "batch"},) if dynamic else None)


def export_bert(path: Path, dynamic: bool) -> None:
    """It has the size of MiniLM."""
    config = transformers.BertConfig(
        hidden_size=384, intermediate_size=1536, num_hidden_layers=6, attn_implementation="eager"
    )
    bert = perturb(transformers.BertModel(config))
    model = Traced(bert, lambda m, ids, mask: m(input_ids=ids, attention_mask=mask, return_dict=False))
    inputs = {"input_ids": torch.randint(1000, (2, 128)), "attention_mask": torch.ones(2, 128, dtype=torch.long)}
    axes = {0: "batch", 1: "sequence"}
    export(model, inputs, path, ((axes, axes),) if dynamic else None)


def trace_dinov2(path: Path) -> None:
    config = transformers.Dinov2Config(hidden_size=384, num_attention_heads=6, attn_implementation="eager")
    model = Traced(perturb(transformers.Dinov2Model(config)), lambda m, pixels: m(pixels).last_hidden_state)
    models.export(model, {"image": torch.rand(1, 3, 224, 224)}, path)


def trace_with_batch_norm(path: Path) -> None:
    """By default, the exporter itself works each BatchNormalization into its Conv."""
    model = perturb(torchvision.models.resnet50())
    options = {"do_constant_folding": False, "dynamic_axes": {"image": {0: "batch"}}}
    models.export(model, {"image": torch.rand(1, 3, 224, 224)}, path, **options)


EXPORTS: dict[str, Callable[[Path], object]] = {
    **models.EXPORTS,
    "minilm": lambda path: shutil.copyfile(hf_hub_download(*models.DOWNLOADS["minilm"]), path),
    "dinov2-small": trace_dinov2,
    "resnet-50-unfused": trace_with_batch_norm,
    "dynamo-bert": lambda path: export_bert(path, dynamic=True),
    "dynamo-bert-static": lambda path: export_bert(path, dynamic=False),
    "dynamo-convnext": lambda path: export_vision("convnext_tiny", path, dynamic=True),
    "dynamo-swin-t": lambda path: export_vision("swin_t", path, dynamic=False),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="+", choices=EXPORTS)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        torch.manual_seed(0)
        # An export that is cut short must not pass for a whole one.
        with tempfile.TemporaryDirectory(dir=options.folder) as scratch:
            EXPORTS[name](Path(scratch, "model.onnx"))
            Path(scratch, "model.onnx").rename(options.folder / f"{name}.onnx")


if __name__ == "__main__":
    main()
