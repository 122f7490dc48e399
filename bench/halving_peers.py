"""Converts a model to float16 with another tool, with its defaults but for keeping the inputs' and outputs' types."""

import importlib
import sys

import onnx

MODULES = {"onnxconverter-common": "onnxconverter_common.float16", "onnxruntime": "onnxruntime.transformers.float16"}

if __name__ == "__main__":
    peer, source, result = sys.argv[1:]
    converter = importlib.import_module(MODULES[peer])
    onnx.save(converter.convert_float_to_float16(onnx.load(source), keep_io_types=True), result)
