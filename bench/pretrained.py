"""Exports pretrained models from Hugging Face, each with a realistic input: NAME.onnx and NAME.npz.

The inputs are English sentences, a photo that comes with scikit-image, and speech that the Piper model makes.
"""

import argparse
import json
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
import scipy.signal
import skimage.data
import torch
import transformers
from huggingface_hub import hf_hub_download
from merged_decoder import merge_decoders
from models import DOWNLOADS, Traced, export

Feed = dict[str, Any]

TEXT = (
    "The lighthouse keeper climbed the stairs at dusk, trimmed the wick, and wrote in his log that the wind had "
    "turned to the north. Two fishing boats were still out, and he meant to stay awake until both had come home."
)
# "The birch canoe slid on the smooth planks. Glue the sheet to the dark blue background."
PHONEMES = "ðə bˈɜːtʃ kənˈuː slˈɪd ɑːnðə smˈuːð plˈæŋks. ɡlˈuː ðə ʃˈiːt tə ðə dˈɑːɹk blˈuː bˈækɡɹaʊnd."  # noqa: RUF001
PIPER_RATE = 22050


def tokens_of(repository: str, text: str) -> Feed:
    return dict(transformers.AutoTokenizer.from_pretrained(repository)(text, return_tensors="pt"))


def photo_for(repository: str, **options: Any) -> Any:
    processor = transformers.AutoImageProcessor.from_pretrained(repository, use_fast=False, **options)
    return processor(skimage.data.astronaut(), return_tensors="pt")["pixel_values"]


def piper_feed() -> Feed:
    repository, file = DOWNLOADS["piper"]
    ids = json.loads(Path(hf_hub_download(repository, file + ".json")).read_text())["phoneme_id_map"]
    sounds = ["^", *(sound for phoneme in PHONEMES for sound in (phoneme, "_")), "$"]
    sequence = np.array([[ids[sound][0] for sound in sounds]])
    # The first and the last scale are those of the noise. Without it, two runs can be compared.
    return {"input": sequence, "input_lengths": np.array([len(sounds)]), "scales": np.array([0, 1, 0], "f4")}


def make_minilm(path: Path) -> Feed:
    shutil.copyfile(hf_hub_download(*DOWNLOADS["minilm"]), path)
    return tokens_of("sentence-transformers/all-MiniLM-L6-v2", TEXT)


def make_piper(path: Path) -> Feed:
    shutil.copyfile(hf_hub_download(*DOWNLOADS["piper"]), path)
    return piper_feed()


def make_dinov2(path: Path) -> Feed:
    repository = "facebook/dinov2-small"
    model = transformers.AutoModel.from_pretrained(repository, attn_implementation="eager")
    inputs = {"pixel_values": photo_for(repository)}
    axes = {"pixel_values": {0: "batch_size", 2: "height", 3: "width"}}
    traced = Traced(model, lambda m, pixels: m(pixels).last_hidden_state)
    export(traced, inputs, path, output_names=["last_hidden_state"], dynamic_axes=axes)
    return inputs


def make_detr(path: Path) -> Feed:
    repository = "facebook/detr-resnet-50"
    model = transformers.DetrForObjectDetection.from_pretrained(repository, use_pretrained_backbone=False)
    inputs = {"pixel_values": photo_for(repository, size={"shortest_edge": 480, "longest_edge": 640})}
    axes = {"pixel_values": {0: "batch_size", 2: "height", 3: "width"}}
    traced = Traced(model, lambda m, pixels: m(pixels, return_dict=False)[:2])
    export(traced, inputs, path, output_names=["logits", "pred_boxes"], dynamic_axes=axes)
    return inputs


def make_whisper_encoder(path: Path) -> Feed:
    repository = "openai/whisper-tiny"
    voice = onnxruntime.InferenceSession(hf_hub_download(*DOWNLOADS["piper"]))
    speech = scipy.signal.resample_poly(voice.run(None, piper_feed())[0].ravel(), 16000, PIPER_RATE)
    extractor = transformers.AutoFeatureExtractor.from_pretrained(repository)
    inputs = {"input_features": extractor(speech, sampling_rate=16000, return_tensors="pt")["input_features"]}
    model = transformers.WhisperModel.from_pretrained(repository, attn_implementation="eager").encoder
    traced = Traced(model, lambda m, features: m(features).last_hidden_state)
    export(traced, inputs, path, output_names=["last_hidden_state"], dynamic_axes={"input_features": {0: "batch_size"}})
    return inputs


def make_smollm2(path: Path) -> Feed:
    repository = "HuggingFaceTB/SmolLM2-135M-Instruct"
    model = transformers.AutoModelForCausalLM.from_pretrained(repository, attn_implementation="eager")

    def step(m: Any, ids: Any, mask: Any, positions: Any, *past: Any) -> Any:
        cache = transformers.DynamicCache.from_legacy_cache(tuple(zip(past[::2], past[1::2], strict=True)))
        result = m(input_ids=ids, attention_mask=mask, position_ids=positions, past_key_values=cache, use_cache=True)
        return result.logits, *(tensor for layer in result.past_key_values.to_legacy_cache() for tensor in layer)

    # The first words are in the cache already.
    ids, cached = tokens_of(repository, TEXT)["input_ids"], 8
    with torch.no_grad():
        past = model(ids[:, :cached], use_cache=True).past_key_values.to_legacy_cache()
    entries = {
        f"{layer}.{part}": past[layer][i] for layer in range(len(past)) for i, part in enumerate(("key", "value"))
    }
    inputs = {
        "input_ids": ids[:, cached:],
        "attention_mask": torch.ones_like(ids),
        "position_ids": torch.arange(cached, ids.shape[1])[None],
    } | {f"past_key_values.{entry}": tensor for entry, tensor in entries.items()}
    axes = {name: {0: "batch_size", 2: "past_sequence_length"} for name in inputs}
    axes["input_ids"] = axes["position_ids"] = {0: "batch_size", 1: "sequence_length"}
    axes["attention_mask"] = {0: "batch_size", 1: "past_sequence_length + sequence_length"}
    outputs = ["logits", *(f"present.{entry}" for entry in entries)]
    export(Traced(model, step), inputs, path, output_names=outputs, dynamic_axes=axes)
    return inputs


def make_t5_decoder(path: Path) -> Feed:
    repository = "google-t5/t5-small"
    model = transformers.T5ForConditionalGeneration.from_pretrained(repository).eval()

    def step(m: Any, mask: Any, ids: Any, encoded: Any, *past: Any) -> Any:
        layers = tuple(past[i : i + 4] for i in range(0, len(past), 4))
        cache = transformers.EncoderDecoderCache.from_legacy_cache(layers or None)
        result = m(attention_mask=mask, decoder_input_ids=ids, encoder_outputs=(encoded,), past_key_values=cache)
        return result.logits, *(tensor for layer in result.past_key_values.to_legacy_cache() for tensor in layer)

    source = tokens_of(repository, "translate English to German: " + TEXT)
    with torch.no_grad():
        encoded = model.encoder(**source).last_hidden_state
        ids = model.generate(**source, max_new_tokens=20)
        past = step(model, source["attention_mask"], ids[:, :-1], encoded)[1:]
    sides = ("decoder", "encoder")
    entries = [f"{layer}.{side}.{part}" for layer in range(6) for side in sides for part in ("key", "value")]
    first = {"encoder_attention_mask": source["attention_mask"], "input_ids": ids, "encoder_hidden_states": encoded}
    later = first | {"input_ids": ids[:, -1:]}
    later |= {f"past_key_values.{entry}": tensor for entry, tensor in zip(entries, past, strict=True)}
    axes = {name: {0: "batch_size", 1: "encoder_sequence_length"} for name in first}
    axes["input_ids"] = {0: "batch_size", 1: "decoder_sequence_length"}
    for entry in entries:
        length = "encoder_sequence_length" if "encoder" in entry else "past_decoder_sequence_length"
        axes[f"past_key_values.{entry}"] = {0: "batch_size", 2: length}

    with tempfile.TemporaryDirectory() as scratch:
        halves = []
        for inputs in (first, later):
            outputs, file = ["logits", *(f"present.{entry}" for entry in entries)], Path(scratch) / "half.onnx"
            own_axes = {name: axes[name] for name in inputs}
            export(Traced(model, step), inputs, file, output_names=outputs, dynamic_axes=own_axes)
            halves.append(onnx.load(file))
    onnx.save(merge_decoders(*halves), path)
    return later | {"use_cache_branch": np.array([True])}


MAKERS: dict[str, Callable[[Path], Feed]] = {
    "minilm": make_minilm,
    "dinov2": make_dinov2,
    "smollm2": make_smollm2,
    "detr": make_detr,
    "t5-decoder": make_t5_decoder,
    "whisper-encoder": make_whisper_encoder,
    "piper": make_piper,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*", default=list(MAKERS))
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    for name in options.names:
        sample = options.folder / f"{name}.npz"
        if not sample.exists():
            feed = MAKERS[name](options.folder / f"{name}.onnx")
            np.savez(sample, **{input_name: np.asarray(data) for input_name, data in feed.items()})


if __name__ == "__main__":
    main()
