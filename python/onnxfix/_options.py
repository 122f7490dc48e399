"""The options of the Python package. Generated: onnxfix explain --python-options > python/onnxfix/_options.py"""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict

if TYPE_CHECKING:
    from typing import TypeAlias

    from numpy.typing import ArrayLike

    File: TypeAlias = str | os.PathLike[str]


class Options(TypedDict, total=False):
    """The command line's options, with underscores. Each function takes those of its command."""

    #: Read options from here, not from the nearest onnxfix.toml
    config: File
    #: Read no onnxfix.toml
    no_config: bool
    #: Fix only these, even if unsafe
    select: str | Sequence[str]
    #: Don't fix these
    skip: str | Sequence[str]
    #: Also apply fixes that are only a likely guess
    unsafe: bool
    #: Write the model although defects remain; still exit 1
    partial: bool
    #: When to exit 1: check on error (default) or warning, diff on changes (default) or outputs
    fail_on: str
    #: Convert to this opset, whatever the target's range
    opset: int
    #: Stamp this IR version
    ir_version: int
    #: Convert weights and arithmetic; inputs and outputs keep their types
    precision: str
    #: Leave these in float32 under --precision fp16
    keep_fp32: str | Sequence[str]
    #: Fold constants and shapes, remove what does nothing, and fuse layers
    simplify: bool
    #: Give a dynamic dim a fixed size
    set_dim: Mapping[str, int]
    #: Give an input these sizes; a name frees a fixed dim
    set_shape: Mapping[str, Sequence[int | str]]
    #: onnxruntime[@VERSION], opencv, tinygrad, portable, onnx, or a .toml file
    target: File
    #: Do without these ops or element types
    without: str | Sequence[str]
    #: Make a value an output of the model
    add_output: str | Sequence[str]
    #: Store the weights in OUT.data
    external_data: bool
    #: Store all weights in the model file
    embed_data: bool
    #: Cut the model so that it starts at these values
    inputs: str | Sequence[str]
    #: Cut the model so that it gives just these values
    outputs: str | Sequence[str]
    #: Rename an input, an output or a dim
    rename: Mapping[str, str]
    #: Make an input a constant, and fold what follows
    bind: Mapping[str, File | ArrayLike]
    #: Give an input or output this element type
    set_type: Mapping[str, str]
    #: Give an input or output another layout: 0,2,3,1 for NHWC
    transpose: Mapping[str, Sequence[int | str]]
    #: Make it work there: onnxruntime[:PROVIDER], opencv, openvino, tinygrad, tract, mnn or ncnn
    runtime: str
    #: The Python that has the runtime (default: python3)
    python: File
    #: Any other runtime, as a command
    runtime_command: File
    #: Time limit for one answer of the runtime (default: 60)
    runtime_timeout: float
    #: Inputs and expected outputs: .pb or .npy files, or an .npz
    test_data: File | Mapping[str, ArrayLike]
    #: The data for one input
    input: Mapping[str, File | ArrayLike]
    #: The numbers that an input is meant to hold
    input_range: Mapping[str, str]
    #: The size of a dynamic dim
    test_dim: Mapping[str, int]
    #: For made-up inputs and random ops
    seed: int
    #: Relative tolerance
    rtol: float
    #: Absolute tolerance
    atol: float
    #: Run nothing
    no_verify: bool
    #: Write the model even if a fix could not be exercised
    allow_unverified: bool
    #: Write a report: .json, .jsonl, .xml (JUnit), .md, .html or .txt
    report: File | Sequence[File]
    #: Cores to use (default: all)
    jobs: int
    #: Time limit for one model (default: 600)
    timeout: float
    #: Limit for tensors, such as 2G (default: half of all memory)
    max_memory: int | str
