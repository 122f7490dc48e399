"""Finds the program."""

import functools
import importlib.metadata
import os


@functools.cache
def program_path() -> str:
    """The program that was installed with this package, unless the variable ONNXFIX names another."""
    if "ONNXFIX" in os.environ:
        return os.environ["ONNXFIX"]
    files = importlib.metadata.files("onnxfix") or []
    return os.path.normpath(next(str(file.locate()) for file in files if file.parts[-2:] == ("bin", "onnxfix")))
