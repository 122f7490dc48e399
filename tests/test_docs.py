"""Runs the ```console blocks of the manual. A line after a command must occur in what the command prints."""

import os
import re
import subprocess
from pathlib import Path

import onnx
import pytest
from program import ONNXFIX, ROOT

PAGES = [path for path in [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))] if "```console" in path.read_text()]
# Each page starts in a new git repository, where these paths hold a model with a defect that gets repaired.
MODELS = ["model.onnx", "models/model.onnx"]


def commands(page):
    for block in re.findall(r"^```console\n(.*?)^```", page.read_text(), re.M | re.S):
        for step in re.split(r"^\$ ", block.replace("\\\n", ""), flags=re.M)[1:]:
            command, *shown = step.splitlines()
            yield command, [line for line in shown if line.strip() != "..."]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_commands_work_as_shown(page, tmp_path):
    broken = onnx.parser.parse_model((ROOT / "testdata/empty-concat-input/other_rank.onnxtxt").read_text())
    for path in MODELS:
        (tmp_path / path).parent.mkdir(exist_ok=True)
        onnx.save(broken, tmp_path / path)
    (tmp_path / "testdata").symlink_to(ROOT / "testdata")
    environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
    environment["PATH"] = f"{Path(ONNXFIX).resolve().parent}:{environment['PATH']}"
    steps = list(commands(page))
    assert steps
    for command, shown in [("git init -q", []), *steps]:
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        printed = done.stdout + done.stderr
        assert done.returncode == 0, f"{command}\n{printed}"
        for line in shown:
            assert re.sub(r" in [\d.]+ s$", "", line) in printed, f"{command}\n{printed}"
