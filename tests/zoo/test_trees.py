"""Which files a batch takes, and where they go."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
from program import call
from zoos import WEIGHTS, Run, files_in, put, timeless, weights_of, with_data

IN, OUT = Path("in"), Path("out")
LFS_POINTER = b"version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 12\n"


def test_results_and_outputs_equal_those_of_single_runs():
    models = {"a b/modèle.ONNX": "repaired", "a.onnx": "clean", "z/y/-x.onnx": "failed", "lfs.onnx": LFS_POINTER}
    for name, content in models.items():
        put(IN / name, content)
    put(IN / "config.json", b"{}")
    batch = Run(IN, OUT, "--jobs", 3)
    assert batch.code == 2
    assert list(batch.statuses.values()) == ["repaired", "clean", "error", "failed"]
    assert "LFS" in batch.results["in/lfs.onnx"]["error"]
    assert files_in(OUT) == ["a b/modèle.ONNX", "a.onnx"]
    OUT.rename("batch")
    for name in models:
        (single,) = Run(IN / name, OUT / name).results.values()
        assert timeless(single) == timeless(batch.results[f"in/{name}"])
    assert all((OUT / name).read_bytes() == Path("batch", name).read_bytes() for name in files_in("batch"))


def test_check_dry_run_and_in_place_take_files_and_folders():
    paths = [put(IN / "a.onnx", "repaired"), put(IN / "b.onnx", "clean"), put(Path("c.onnx"), "repaired")]
    before = [path.read_bytes() for path in paths]
    checked = Run("check", IN, "c.onnx", "in/../c.onnx")
    assert (checked.code, checked.statuses) == (1, {"c.onnx": "failed", "in/a.onnx": "failed", "in/b.onnx": "clean"})
    assert list(Run(IN, "c.onnx", "--dry-run").statuses.values()) == ["repaired", "repaired", "clean"]
    assert Run("--in-place", "c.onnx", "absent.onnx").code == 2
    assert [path.read_bytes() for path in paths] == before
    assert Run("--in-place", IN, "c.onnx").code == 0
    assert Run("check", ".").statuses == dict.fromkeys(["c.onnx", "in/a.onnx", "in/b.onnx"], "clean")
    assert sorted(os.listdir(IN)) == ["a.onnx", "b.onnx"]


def test_a_folder_without_models_is_an_error():
    put(IN / "notes.txt", b"")
    assert "no .onnx file" in Run(IN, OUT).stderr
    assert not OUT.exists()


@pytest.mark.parametrize(
    ("pattern", "left"),
    [
        ("old", ["a", "b/c"]),
        ("old/", ["a", "b/c"]),
        ("b/old", ["a", "b/c", "old/e"]),
        ("in/b", ["a", "old/e"]),
        ("[ac].onnx", ["b/old/d", "old/e"]),
        ("*/*.onnx", ["b/old/d"]),
        ("b/**/*.onnx", ["a", "old/e"]),
    ],
)
def test_exclude(pattern, left):
    for name in ["a", "b/c", "b/old/d", "old/e"]:
        put(IN / f"{name}.onnx", "clean")
    assert list(Run("check", IN, "--exclude", pattern).results) == [f"in/{name}.onnx" for name in left]


def test_links_and_hidden_folders():
    put(IN / "v2/a.onnx", "repaired")
    put(IN / ".venv/b.onnx", "failed")
    put(IN / "v2/._a.onnx", b"attributes")
    elsewhere = put(Path("elsewhere/c.onnx"), "repaired")
    links = {"v2/loop": "..", "up": "..", "self": "self", "far": "../elsewhere", "latest.onnx": "v2/a.onnx"}
    for link, target in links.items():
        (IN / link).symlink_to(target)
    Path("elsewhere/again").symlink_to(".")
    assert Run(IN, OUT).code == 0
    assert files_in(OUT) == ["far/c.onnx", "latest.onnx", "v2/a.onnx"]

    before = elsewhere.read_bytes()
    assert Run(IN, "--in-place").statuses == {"in/v2/a.onnx": "repaired"}
    assert (IN / "latest.onnx").is_symlink()
    assert elsewhere.read_bytes() == before


def test_out_inside_in_is_not_an_input():
    put(IN / "a.onnx", "repaired")
    for _ in range(2):
        assert list(Run(IN, IN / "fixed", "--copy-rest").results) == ["in/a.onnx"]
    assert files_in(IN) == ["a.onnx", "fixed/a.onnx"]


def test_no_output_replaces_an_input():
    before = put(IN / "a.onnx", "clean").read_bytes()
    put(IN / "in/a.onnx", "repaired")
    assert "would replace the input" in Run(IN, ".").stderr
    assert (IN / "a.onnx").read_bytes() == before


def test_hugging_face_cache():
    snapshot = Path("models--a--b/snapshots/1f")
    (snapshot / "onnx").mkdir(parents=True)
    files = {"onnx/model.onnx": with_data("model.onnx_data"), "onnx/model.onnx_data": WEIGHTS.tobytes(), "t.json": b"1"}
    for number, (name, content) in enumerate(files.items()):
        blob = put(Path(f"models--a--b/blobs/{number}"), content)
        (snapshot / name).symlink_to(os.path.relpath(blob, (snapshot / name).parent))
    put(Path("models--a--b/.no_exist/1f/other.onnx"), b"")
    (snapshot / "secret").symlink_to(put(Path("private/key"), b"secret").resolve())

    run = Run(snapshot, OUT, "--copy-rest")
    assert (run.code, files_in(OUT)) == (0, sorted(files))
    assert "secret" in run.stderr
    assert not any(path.is_symlink() for path in OUT.rglob("*"))
    assert np.array_equal(weights_of(OUT / "onnx/model.onnx"), WEIGHTS)

    assert Run("models--a--b", "--in-place").code == 0
    assert np.array_equal(weights_of(snapshot / "onnx/model.onnx"), WEIGHTS)
    assert [Path(f"models--a--b/blobs/{number}").read_bytes() for number in range(3)] == list(files.values())


@pytest.mark.parametrize("options", [[], ["--precision", "fp16"], ["--external-data"]])
@pytest.mark.parametrize("destination", [[OUT, "--copy-rest"], ["--in-place"]])
def test_models_share_a_data_file(destination, options):
    models = {"a.onnx": "x/y/w.bin", "x/y/b.onnx": "w.bin", "x/y/c.onnx": "w.bin", "x/d.onnx": "y/w.bin"}
    put(IN / "x/y/w.bin", np.concatenate([WEIGHTS + number for number in range(4)]).tobytes())
    for number, (name, location) in enumerate(models.items()):
        put(IN / name, with_data(location, number * WEIGHTS.nbytes))
    assert Run(IN, *destination, *options, "--jobs", 4).code == 0
    folder = OUT if OUT in destination else IN
    for number, name in enumerate(models):
        assert np.allclose(weights_of(folder / name), WEIGHTS + number, atol=0.01)
    if not options:
        assert files_in(folder) == sorted([*models, "x/y/w.bin"])


def test_the_rest_is_copied_once_and_keeps_its_mode():
    put(IN / "a.onnx", "clean")
    put(IN / "token", b"one").chmod(0o600)
    Run(IN, OUT, "--copy-rest")
    first = (OUT / "token").stat()
    assert first.st_mode & 0o777 == 0o600
    Run(IN, OUT, "--copy-rest")
    assert (OUT / "token").stat().st_ino == first.st_ino
    put(IN / "token", b"two")
    Run(IN, OUT, "--copy-rest")
    assert (OUT / "token").read_bytes() == b"two"


def test_disk_space_is_checked_first():
    put(IN / "a.onnx", "clean")
    for number in range(shutil.disk_usage(".").free // 2**40 + 2):
        os.truncate(put(IN / f"sparse{number}", b""), 2**40)
    run = Run(IN, OUT, "--copy-rest")
    assert (run.code, files_in(OUT)) == (2, [])
    assert "free" in run.stderr


def test_shards_are_stable_and_merge_into_the_whole():
    for number in range(30):
        put(IN / f"{number}.onnx", "repaired" if number else "failed")
    for shard in (1, 2, 3):
        call(IN, OUT, "--shard", f"{shard}/3", "--report", f"{shard}.jsonl")
    parts = [[json.loads(line)["input"] for line in Path(f"{k}.jsonl").read_text().splitlines()] for k in (1, 2, 3)]
    assert sum(map(len, parts)) == 30
    assert min(map(len, parts)) >= 5

    merged, whole = Run("merge", "3.jsonl", "1.jsonl", "2.jsonl"), Run(IN, OUT)
    assert "skipping 30 models" in whole.stderr
    assert merged.code == whole.code == 1
    assert list(map(timeless, merged.results.values())) == list(whole.results.values())

    Path(parts[0][0]).unlink()
    assert list(Run("check", IN, "--shard", "2/3").results) == parts[1]
    assert all(Run("check", IN, "--shard", shard).code == 2 for shard in ["0/3", "4/3", "1", "1/x", "-1/3"])
    assert "bad.jsonl:2" in Run("merge", put(Path("bad.jsonl"), b"\n{")).stderr
