"""Each way to install gives something that repairs and verifies a model, away from the checkout and its environment."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import onnx
import pytest
from program import ROOT, model_from

ENVIRONMENT = os.environ["CONDA_PREFIX"]
BROKEN = "g (float[n,3] x) => (float[n,3] y) <float[0] e = {}> { c = Concat<axis = 1>(e, x) y = Neg(c) }"


@pytest.fixture
def work(tmp_path):
    onnx.save(model_from(BROKEN), tmp_path / "in.onnx")
    return tmp_path


@pytest.fixture(scope="module")
def dist(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    subprocess.run([ROOT / "tools/package.sh", folder], check=True)
    return folder


def assert_repairs(program, work):
    """With no variables set, and the build environment hidden under an empty mount where the machine allows that."""
    hide = ["unshare", "--map-root-user", "--mount", "sh", "-c", 'mount -t tmpfs none "$0" && exec "$@"', ENVIRONMENT]
    prefix = hide if subprocess.run([*hide, "true"], env={}, capture_output=True).returncode == 0 else []
    assert ENVIRONMENT not in subprocess.check_output(["ldd", program], env={}, text=True)
    printed = subprocess.check_output([*prefix, program, "in.onnx", "out.onnx"], env={}, cwd=work, text=True)
    assert "verified: 1 of 1" in printed
    onnx.checker.check_model(work / "out.onnx", full_check=True)


def new_python(work, *options):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", *options, work / "venv"], check=True)
    return work / "venv/bin/python"


def test_the_tarball(dist, work):
    with tarfile.open(next(dist.glob("*.tar.gz"))) as archive:
        archive.extractall(work / "unpacked", filter="data")
    tree = Path(shutil.move(next((work / "unpacked").iterdir()), work / "moved here"))
    assert_repairs(tree / "bin/onnxfix", work)

    assert "ONNXFIX CHECK" in (tree / "share/man/man1/onnxfix.1").read_text()
    assert all(any(folder.iterdir()) for folder in (tree / "share/doc/onnxfix/licenses").glob("*/"))
    complete = 'source "$0"; COMP_WORDS=(onnxfix check); _onnxfix onnxfix --fail; echo $COMPREPLY'
    script = tree / "share/bash-completion/completions/onnxfix"
    assert subprocess.check_output(["bash", "-c", complete, script], text=True) == "--fail-on\n"

    symbols = subprocess.check_output(["objdump", "-T", tree / "bin/onnxfix", *tree.glob("lib/onnxfix/*")], text=True)
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", symbols))) <= 28


def test_the_wheel(dist, work):
    python = new_python(work)
    (wheel,) = dist.glob("*manylinux_2_28*.whl")
    subprocess.run([sys.executable, "-m", "pip", "--python", python, "install", "--no-index", wheel], check=True)
    assert_repairs(work / "venv/bin/onnxfix", work)
    script = "import onnxfix; print(onnxfix.repair('in.onnx', 'in.onnx').report.verification.verdict)"
    assert subprocess.check_output([python, "-c", script], env={}, cwd=work, text=True) == "equal\n"


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="this is no git checkout")
def test_pip_from_a_git_url(work):
    python = new_python(work, "--system-site-packages")
    # pip builds in a folder under TMPDIR, and with that as its base ccache knows the files.
    variables = os.environ | {"TMPDIR": str(work), "CCACHE_BASEDIR": str(work)}
    install = [python, "-m", "pip", "install", "--no-build-isolation", "--no-index", f"git+file://{ROOT}"]
    subprocess.run(install, env=variables, check=True)
    assert_repairs(work / "venv/bin/onnxfix", work)


def test_a_program_built_against_the_installed_library(work):
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", work / "prefix"], check=True, capture_output=True)
    search = f"-DCMAKE_PREFIX_PATH={work / 'prefix'};{ENVIRONMENT}"
    subprocess.run(["cmake", "-GNinja", "-S", ROOT / "examples/custom_rule", "-B", work / "build", search], check=True)
    subprocess.run(["cmake", "--build", work / "build"], check=True)
    printed = subprocess.check_output([work / "build/custom_rule", "in.onnx", "out.onnx"], cwd=work, text=True)
    assert "no-neg" in printed
    assert "verified: 2 of 2" in printed
    assert [node.op_type for node in onnx.load(work / "out.onnx").graph.node] == ["Concat", "Mul"]
