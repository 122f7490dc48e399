"""Fills FOLDER/models and FOLDER/arrays with the inputs that fuzzing starts from: seeds.py FOLDER."""

import sys
from pathlib import Path

import numpy as np
import onnx

ROOT = Path(__file__).resolve().parents[1]


def main() -> None:
    models, arrays = Path(sys.argv[1], "models"), Path(sys.argv[1], "arrays")
    models.mkdir(parents=True, exist_ok=True)
    arrays.mkdir(exist_ok=True)
    suite = Path(onnx.__file__).parent / "backend/test/data"
    for path in [*ROOT.glob("testdata/*/*.onnxtxt"), *ROOT.glob("testdata/*/*.textproto"), *suite.rglob("model.onnx")]:
        content = onnx.load(path, load_external_data=False).SerializeToString()
        if len(content) < 4096 and "expanded" not in path.parent.name:
            (models / f"{path.parent.name}-{path.stem}").write_bytes(content)
    for index, element in enumerate(["<f2", ">f4", "<f8", "|i1", ">u2", "<i8", "|b1", "<c8", "<U3", "|S3"]):
        np.save(arrays / str(index), np.arange(6).reshape(2, 3).astype(element, order="F" if index % 2 else "C"))


if __name__ == "__main__":
    main()
