"""What users write today: load, save, check, and run each file once in onnxruntime.

baseline.py IN OUT          one model
baseline.py IN_DIR OUT_DIR  a folder, in one process per core
baseline.py MODEL           print the seconds that onnxruntime needs to create a session and run once
"""

import multiprocessing
import os
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from sizes import SIZES


def run_once(path: Path, threads: int) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.log_severity_level = 3
    session = onnxruntime.InferenceSession(path, options, providers=["CPUExecutionProvider"])
    feed = {}
    for port in session.get_inputs():
        shape = [SIZES.get(dim, dim) for dim in port.shape]
        is_float = port.type == "tensor(float)"
        feed[port.name] = np.random.default_rng(0).random(shape, np.float32) if is_float else np.ones(shape, np.int64)
    return session.run(None, feed)


def load_and_compare(source: Path, target: Path, threads: int = 0) -> None:
    onnx.save(onnx.load(source), target)
    onnx.checker.check_model(target, full_check=True)
    for before, after in zip(run_once(source, threads), run_once(target, threads), strict=True):
        assert np.allclose(before, after, equal_nan=True)


def main() -> None:
    source, *targets = map(Path, sys.argv[1:])
    if not targets:
        start = time.perf_counter()
        run_once(source, 0)
        print(time.perf_counter() - start)
    elif source.is_dir():
        targets[0].mkdir(exist_ok=True)
        with multiprocessing.Pool(len(os.sched_getaffinity(0))) as pool:
            pool.starmap(load_and_compare, [(path, targets[0] / path.name, 1) for path in source.glob("*.onnx")])
    else:
        load_and_compare(source, targets[0])


if __name__ == "__main__":
    main()
