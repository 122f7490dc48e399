"""Randomly damaged models end in a result, never in a crash or a hang.

DAMAGE_COUNT and DAMAGE_SEED make a longer run, and DAMAGE_FROM names a folder of real models to start from.
"""

import json
import os
import random
from pathlib import Path

import onnx
from program import ROOT, call

NUMBERS = [0, 1, -1, 2, 3, 7, -5, 64, 2**31 - 1, -(2**31), 2**32, 2**62, 2**63 - 1, -(2**63)]
OPS = sorted({schema.name for schema in onnx.defs.get_all_schemas()})
OPTIONS = [[], ["--unsafe", "--target=portable"], ["--opset=21"], ["--opset=11"], ["--precision=fp16"], ["--simplify"]]


def originals():
    if "DAMAGE_FROM" in os.environ:
        paths = sorted(Path(os.environ["DAMAGE_FROM"]).rglob("*.onnx"))
    else:
        suite = Path(onnx.__file__).parent / "backend/test/data"
        paths = sorted([*ROOT.glob("testdata/*/*.onnxtxt"), *suite.glob("node/*/model.onnx")])
    return [path for path in paths if path.stat().st_size < 300_000]


def fields_of(message):
    for field, value in message.ListFields():
        yield message, field
        if field.message_type:
            for inner in value if field.is_repeated else [value]:
                yield from fields_of(inner)


def another_value(field, names, rng):
    if field.type in (field.TYPE_STRING, field.TYPE_BYTES):
        text = rng.choice(OPS if field.name == "op_type" else [*names, ""])
        return text if field.type == field.TYPE_STRING else text.encode()
    if field.type in (field.TYPE_FLOAT, field.TYPE_DOUBLE):
        return rng.choice([0, -1, 1e30, 1e-30, float("nan"), float("inf")])
    if field.type == field.TYPE_ENUM:
        return rng.choice(field.enum_type.values).number
    return rng.choice(NUMBERS) if field.type == field.TYPE_INT64 and rng.random() < 0.7 else rng.randrange(30)


def damage_a_field(model, rng):
    # Each kind of field is as likely as any other, or names would take nearly all the damage.
    by_kind = {}
    for message, field in fields_of(model):
        by_kind.setdefault(field.full_name, []).append((message, field))
    if not by_kind:
        return
    message, field = rng.choice(rng.choice(list(by_kind.values())))
    names = [name for node in model.graph.node for name in (*node.input, *node.output)]
    values = getattr(message, field.name)
    if rng.random() < 0.15 or (field.message_type and not field.is_repeated):
        message.ClearField(field.name)
    elif not field.is_repeated:
        setattr(message, field.name, another_value(field, names, rng))
    elif rng.random() < 0.3:
        values.append(rng.choice(values))
    elif field.message_type or rng.random() < 0.2:
        del values[rng.randrange(len(values))]
    else:
        values[rng.randrange(len(values))] = another_value(field, names, rng)


def damaged(path, rng):
    model = onnx.load(path, load_external_data=False)
    for _ in range(rng.randrange(1, 4)):
        damage_a_field(model, rng)
    content = bytearray(model.SerializeToString())
    for _ in range(rng.randrange(1, 4) if content and rng.random() < 0.2 else 0):
        content[rng.randrange(len(content))] = rng.randrange(256)
    return content


def test_no_crash_and_no_hang(tmp_path):
    seed, count = int(os.environ.get("DAMAGE_SEED", 0)), int(os.environ.get("DAMAGE_COUNT", 1800))
    rng, paths = random.Random(seed), originals()
    # A conversion makes every model run, where a clean one would only be copied.
    for batch, options in enumerate(OPTIONS):
        folder = tmp_path / str(batch)
        folder.mkdir()
        for index in range(count // len(OPTIONS)):
            (folder / f"{index}.onnx").write_bytes(damaged(rng.choice(paths), rng))
        done = call(folder, "--dry-run", "--format=jsonl", "--timeout=5", "--max-memory=500M", *options)
        results = [json.loads(line) for line in done.stdout.split("\n") if line]
        assert len(results) == count // len(OPTIONS)
        assert not [(r["input"], options, r["error"]) for r in results if "the process that" in r.get("error", "")]
