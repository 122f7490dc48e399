"""Makes the real models that the benchmarks use: exports from PyTorch, and downloads from Hugging Face.

Needs torch, torchvision and transformers from PyPI. The exports have seeded random weights.
"""

import argparse
import shutil
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from huggingface_hub import hf_hub_download

DOWNLOADS = {
    "minilm": ("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"),
    "minilm-quantized": ("Xenova/all-MiniLM-L6-v2", "onnx/model_quantized.onnx"),
    "piper": ("rhasspy/piper-voices", "en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx"),
    "kokoro": ("onnx-community/Kokoro-82M-v1.0-ONNX", "onnx/model.onnx"),
}


class Traced(torch.nn.Module):  # type: ignore[misc]
    """Gives a model the flat tensor interface that an export needs."""

    def __init__(self, model: Any, call: Callable[..., Any]) -> None:
        super().__init__()
        self.model, self.call = model, call

    def forward(self, *inputs: Any) -> Any:
        return self.call(self.model, *inputs)


def export(model: Any, inputs: dict[str, Any], path: Path, **options: Any) -> None:
    arguments = tuple(inputs.values())
    torch.onnx.export(
        model.eval(), arguments, path, input_names=list(inputs), opset_version=17, dynamo=False, **options
    )


def export_vision(name: str, path: Path) -> None:
    detector = "ssd" in name
    model = torchvision.models.get_model(name, weights=None, **({"weights_backbone": None} if detector else {}))
    size = 320 if detector else 224
    # Fresh batch-norm statistics let activations die out, and equal biases would be merged by the exporter.
    for module in model.modules():
        if isinstance(module, torch.nn.BatchNorm2d):
            module.momentum = 1.0
    with torch.no_grad():
        perturb(model)
        (model.backbone if detector else model).train()(torch.rand(4, 3, size, size))
    export(model, {"image": torch.rand(1, 3, size, size)}, path)


def perturb(model: Any) -> Any:
    for parameter in model.parameters():
        if parameter.dim() == 1:
            parameter.data += 0.02 * torch.randn_like(parameter)
    return model


def export_bert(path: Path, dynamic: bool) -> None:
    bert = perturb(transformers.BertModel(transformers.BertConfig(attn_implementation="eager")))
    model = Traced(bert, lambda m, ids, mask: m(input_ids=ids, attention_mask=mask, return_dict=False))
    inputs = {"input_ids": torch.randint(1000, (1, 128)), "attention_mask": torch.ones(1, 128, dtype=torch.long)}
    axes = {name: {0: "batch", 1: "sequence"} for name in inputs} if dynamic else None
    export(model, inputs, path, output_names=["hidden", "pooled"], dynamic_axes=axes)


def export_gpt2(path: Path) -> None:
    def step(model: Any, ids: Any, mask: Any, *past: Any) -> Any:
        cache = tuple(zip(past[::2], past[1::2], strict=True))
        result = model(input_ids=ids, attention_mask=mask, past_key_values=cache, use_cache=True)
        return result.logits, *(tensor for layer in result.past_key_values for tensor in layer)

    gpt2 = perturb(transformers.GPT2LMHeadModel(transformers.GPT2Config(attn_implementation="eager")))
    entries = [f"{layer}.{part}" for layer in range(12) for part in ("key", "value")]
    inputs = {"input_ids": torch.randint(1000, (1, 5)), "attention_mask": torch.ones(1, 8, dtype=torch.long)}
    inputs |= {f"past_key_values.{entry}": torch.rand(1, 12, 3, 64) for entry in entries}
    axes = {name: {0: "batch_size", 2: "past_sequence_length"} for name in inputs}
    axes["input_ids"] = {0: "batch_size", 1: "sequence_length"}
    axes["attention_mask"] = {0: "batch_size", 1: "past_sequence_length + sequence_length"}
    outputs = ["logits", *(f"present.{entry}" for entry in entries)]
    export(Traced(gpt2, step), inputs, path, output_names=outputs, dynamic_axes=axes)


EXPORTS: dict[str, Callable[[Path], None]] = {
    "bert-base": lambda path: export_bert(path, dynamic=True),
    "bert-base-static": lambda path: export_bert(path, dynamic=False),
    "gpt2": export_gpt2,
    "resnet-50": lambda path: export_vision("resnet50", path),
    "swin-t": lambda path: export_vision("swin_t", path),
    "mobilenet-v3": lambda path: export_vision("mobilenet_v3_large", path),
    "ssdlite": lambda path: export_vision("ssdlite320_mobilenet_v3_large", path),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)
    for name in [*DOWNLOADS, *EXPORTS]:
        path = folder / f"{name}.onnx"
        if path.exists():
            continue
        torch.manual_seed(0)
        if name in EXPORTS:
            EXPORTS[name](path)
        else:
            shutil.copyfile(hf_hub_download(*DOWNLOADS[name]), path)


if __name__ == "__main__":
    main()
