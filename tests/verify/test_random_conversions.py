"""Random models through random conversions, judged in onnxruntime on hard values and at several sizes.

CONVERSION_COUNT and CONVERSION_SEED choose a longer run.
"""

import faulthandler
import multiprocessing
import os
import random
import re
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
import onnx
import pytest
from onnxruntime.capi import onnxruntime_pybind11_state as runtime
from program import call, session
from random_exports import random_export
from random_models import random_model

COUNT = int(os.environ.get("CONVERSION_COUNT", "300"))
FIRST_SEED = int(os.environ.get("CONVERSION_SEED", "0"))
RUNTIME_ERRORS = (runtime.Fail, runtime.InvalidArgument, runtime.InvalidGraph, runtime.RuntimeException)
CRASH = "onnxruntime crashes"
REMOVABLE_OPS = """
    Softplus Softsign Elu Selu Celu HardSigmoid HardSwish Mish Gelu LeakyRelu ThresholdedRelu Shrink Sign Round Cos Tan
    Sinh Cosh Softmax LogSoftmax Trilu Clip IsNaN IsInf Mean Einsum Attention GridSample ReduceLogSumExp ReduceL1
    ReduceL2 ReduceSumSquare MeanVarianceNormalization InstanceNormalization GroupNormalization LayerNormalization
    RMSNormalization DynamicQuantizeLinear GlobalAveragePool GlobalMaxPool BitwiseAnd BitwiseOr BitwiseXor BitwiseNot
    GreaterOrEqual LessOrEqual Mod
"""
LARGE_INTEGERS = [2**24 + 1, 2**31 + 5, 2**53 + 1, -(2**31) - 7, 2**63 - 1, -(2**63) + 1, 127, 255, -128]


def random_conversion(rng, model):
    """Every conversion that promises the same values on all inputs. Narrower types don't."""
    own_ops = sorted({node.op_type for node in model.graph.node if not node.domain})
    removable = [op for op in own_ops if op in REMOVABLE_OPS.split()] or ["uint8"]
    return rng.choice(
        [
            *[[f"--opset={rng.randint(11, 23)}"]] * 5,
            [f"--opset={rng.randint(9, 10)}"],
            [f"--without={rng.choice(removable)}"],
            [f"--without={rng.choice(removable)}"],
            ["--without=uint8,int8"],
            ["--target=portable"],
            ["--target=onnxruntime@1.11"],
        ]
    )


def simplification(rng, model):
    """Half the time it follows another conversion, whose new nodes it meets too."""
    return ["--simplify", *(random_conversion(rng, model) if rng.random() < 0.5 else [])]


def simplification_of_export(rng, _):
    return rng.choice([["--simplify"], ["--simplify"], ["--simplify", "--set-dim=n=2", "--set-dim=w=3"]])


# What makes the model, and what chooses the options for it.
KINDS = {
    "conversions": (random_model, random_conversion),
    "simplified_conversions": (random_model, simplification),
    "simplified_exports": (random_export, simplification_of_export),
}


def feeds(seed, offset):
    """Named inputs: ordinary ones at several sizes, then hard ones."""
    rng = np.random.default_rng(seed)

    def feed(n=2, w=3):
        return {
            "x": rng.normal(size=(n, 4, w)).astype(np.float32),
            "k": rng.integers(-300, 300, (n, 4, w)),
            "flag": np.array(rng.random() < 0.5),
        }

    def with_x(change, at=...):
        inputs = feed()
        inputs["x"][at] = change(inputs["x"][at])
        return inputs

    yield from ((f"n={n}, w={w}", feed(n, w)) for n, w in [(2, 3), (1, 7), (5, 1), (0, 3), (2, 0)])
    yield "a NaN", with_x(lambda _: np.nan, (0, 1, 1))
    yield "an infinity", with_x(lambda _: np.inf, (1, 2, 0))
    yield "a masked row", with_x(lambda _: -np.inf, (0, slice(None), 0))
    yield "±1000", with_x(lambda x: x * 400)
    yield "an offset", with_x(lambda x: x + offset)
    yield "zeros", with_x(lambda _: 0)
    yield "large integers", feed() | {"k": rng.choice(LARGE_INTEGERS, (2, 4, 3))}


def outputs_or_error(loaded, inputs):
    try:
        return loaded.run(None, inputs)
    except RUNTIME_ERRORS as error:
        return str(error)


def largest(array):
    return np.abs(array[np.isfinite(array)]).max(initial=0)


def difference(original, converted, inputs):
    """What is wrong with the converted model's outputs. Only the original's finite values are a promise."""
    expected = outputs_or_error(original, inputs)
    if isinstance(expected, str):
        return None
    got = outputs_or_error(converted, inputs)
    if isinstance(got, str):
        return got
    # What the least change in the inputs does to the original, no other formula need do better.
    nudge = 1 + 5e-7 * np.random.default_rng(0).choice([-1, 1], inputs["x"].shape)
    nearby = original.run(None, inputs | {"x": (inputs["x"] * nudge).astype(np.float32)})
    for ours, theirs, near in zip(got, expected, nearby, strict=True):
        if ours.shape != theirs.shape or ours.dtype != theirs.dtype:
            return f"{ours.dtype}{ours.shape} instead of {theirs.dtype}{theirs.shape}"
        with np.errstate(all="ignore"):
            slack = 1e-3 * np.abs(theirs) + 1e-4 * largest(theirs) + 1e-6 + 16 * largest(near - theirs)
            agrees = np.abs(ours - theirs) <= slack if ours.dtype.kind == "f" else ours == theirs
        if not (agrees | ~np.isfinite(theirs)).all():
            wrong = ~agrees & np.isfinite(theirs)
            return f"{ours[wrong][:3]} instead of {theirs[wrong][:3]}"
        # What later ops make of a value that is no number is up to each of them.
        if not np.isfinite(theirs).all():
            return None
    return None


def in_child(function):
    """What the function returns, or CRASH. onnxruntime crashes on some empty tensors."""
    receiver, sender = multiprocessing.Pipe()
    if (child := os.fork()) == 0:
        faulthandler.disable()
        try:
            sender.send(function())
        finally:
            os._exit(0)
    os.waitpid(child, 0)
    return receiver.recv() if receiver.poll() else CRASH


def fault_on(inputs, original, converted):
    if inputs["x"].size > 0:
        return difference(original, converted, inputs)
    fault = in_child(lambda: difference(original, converted, inputs))
    if fault == CRASH and in_child(lambda: bool(outputs_or_error(original, inputs))) == CRASH:
        return None
    return fault


def judge(seed, kind, folder):
    """Gives "right", "refused", or "skipped" if onnxruntime can't load the original, and else what went wrong."""
    rng = random.Random(seed)
    make_model, choose_options = KINDS[kind]
    model = make_model(rng)
    options = choose_options(rng, model)
    try:
        original = session(model)
    except (*RUNTIME_ERRORS, runtime.NotImplemented):
        return "skipped"
    source, result = folder / f"{seed}.onnx", folder / f"{seed}.out.onnx"
    onnx.save(model, source)
    done = call(source, result, *options)
    if done.returncode == 1:
        print(f"seed {seed} with {options} is refused:\n{done.stdout}", flush=True)
        return "refused"
    if done.returncode != 0:
        return f"seed {seed} with {options}: {done.stderr}"
    try:
        converted = session(result)
    except (*RUNTIME_ERRORS, runtime.NotImplemented) as error:
        return f"seed {seed} with {options} doesn't load: {error}"
    # onnxruntime's own kernels for these take the variance as E[x²] - E[x]², so an offset leaves nothing to judge by.
    cancels = re.search("(Layer|Group|MeanVariance)Normalization", str(model))
    for name, inputs in feeds(seed, offset=10 if cancels else 8000):
        # Beside a NaN, its DynamicQuantizeLinear overlooks other elements too, by where they lie in memory.
        if name == "a NaN" and "DynamicQuantizeLinear" in str(model):
            continue
        if "--set-dim=n=2" in options and inputs["x"].shape != (2, 4, 3):
            continue
        fault = fault_on(inputs, original, converted)
        # onnxruntime's optimizer puts a -1 into a Reshape's target once that is simple, and then fails on empty data.
        if fault and inputs["x"].size == 0 and "--simplify" in options:
            fault = fault_on(inputs, session(model, optimizes=False), session(result, optimizes=False))
        if fault:
            return f"seed {seed} with {options} on {name}: {fault}"
    source.unlink()
    result.unlink()
    return "right"


@pytest.mark.parametrize("kind", KINDS)
def test_no_result_is_wrong_and_few_are_refused(kind, tmp_path):
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        outcomes = Counter(pool.map(partial(judge, kind=kind, folder=tmp_path), range(FIRST_SEED, FIRST_SEED + COUNT)))
    right, refused, skipped = (outcomes.pop(name, 0) for name in ("right", "refused", "skipped"))
    print(f"{right} right, {refused} refused, {skipped} skipped, {len(outcomes)} wrong", *outcomes, sep="\n")
    assert not outcomes
    assert refused < 0.1 * (right + refused)
    assert skipped < 0.1 * COUNT
