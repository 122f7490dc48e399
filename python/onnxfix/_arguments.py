"""From keyword arguments to the words of a command line."""

from __future__ import annotations

import sys
import zipfile
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import IO, Any


def arguments(options: Mapping[str, Any], scratch: Path) -> Iterator[str]:
    """Arrays go to files in `scratch`. Only None leaves an option to onnxfix.toml."""
    for name, value in _with_files_for_arrays(options, scratch).items():
        flag = "--" + name.replace("_", "-")
        if isinstance(value, Mapping):
            yield from (f"{flag}={key}={','.join(map(str, v)) if _is_list(v) else v}" for key, v in value.items())
        elif isinstance(value, bool):
            yield flag if value else f"{flag}=false"
        elif value is not None:
            yield from (f"{flag}={item}" for item in (value if _is_list(value) else [value]))


def _is_list(value: Any) -> bool:
    return isinstance(value, (list, tuple))


def _with_files_for_arrays(options: Mapping[str, Any], scratch: Path) -> dict[str, Any]:
    result = dict(options)
    if options.get("runtime") and options.get("python") is None:
        result["python"] = sys.executable
    for option in ("input", "bind"):
        if isinstance(options.get(option), Mapping):
            result[option] = {
                name: _npy_file(value, scratch / f"{option}_{i}.npy") if getattr(value, "ndim", 0) > 0 else value
                for i, (name, value) in enumerate(options[option].items())
            }
    if isinstance(options.get("test_data"), Mapping):
        result["test_data"] = _npz_file(options["test_data"], scratch / "test_data.npz")
    return result


def _npy_file(array: Any, path: Path) -> Path:
    with path.open("wb") as stream:
        _save(array, stream)
    return path


def _npz_file(arrays: Mapping[str, Any], path: Path) -> Path:
    # numpy.savez would take an input named "file" for its own argument.
    with zipfile.ZipFile(path, "w") as archive:
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as stream:
                _save(array, stream)
    return path


def _save(value: Any, stream: IO[bytes]) -> None:
    import numpy as np

    array = np.asarray(value)
    # onnx and onnxruntime hold strings as objects, which NumPy would pickle.
    np.save(stream, array.astype(str) if array.dtype == object else array)
