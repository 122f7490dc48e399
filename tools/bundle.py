"""Lays out the program under a prefix with all that it needs to run anywhere: bundle.py PROGRAM PREFIX."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from manual_pages import write_manual_pages

ENVIRONMENT = Path(os.environ["CONDA_PREFIX"]).resolve()
#: Compiled into the program, so no shared library points to them.
HEADER_PACKAGES = {"cli11", "eigen", "nlohmann_json", "tomlplusplus"}


def shared_libraries(program: Path) -> dict[str, Path]:
    """Those from the environment, by the name that they are loaded by. The rest is glibc."""
    listing = subprocess.check_output(["ldd", program], text=True)
    found = {Path(path).name: Path(path).resolve() for path in re.findall(r"(/\S+) \(0x", listing)}
    return {name: path for name, path in found.items() if path.is_relative_to(ENVIRONMENT)}


def install_binary(source: Path, target: Path, library_folder: str) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["strip", "--strip-unneeded", "-o", target, source], check=True)
    # RPATH rather than RUNPATH, so that a user's LD_LIBRARY_PATH can't bring in another protobuf.
    subprocess.run(["patchelf", "--force-rpath", "--set-rpath", library_folder, target], check=True)


def copy_licences(libraries: list[Path], folder: Path) -> None:
    files = {str(path.relative_to(ENVIRONMENT)) for path in libraries}
    lines = []
    for record in sorted(ENVIRONMENT.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        if package["name"] not in HEADER_PACKAGES and files.isdisjoint(package["files"]):
            continue
        lines.append(f"{package['name']} {package['version']}: {package['license']}\n")
        # Some packages keep their licence in the environment, and most in the package cache.
        texts = [ENVIRONMENT / name for name in package["files"] if name.startswith("share/licenses/")]
        texts += Path(package["extracted_package_dir"], "info/licenses").rglob("*")
        (folder / package["name"]).mkdir(parents=True, exist_ok=True)
        for text in filter(Path.is_file, texts):
            shutil.copyfile(text, folder / package["name"] / text.name)
    (folder / "INDEX").write_text("".join(lines))


def main() -> None:
    program, prefix = map(Path, sys.argv[1:])
    libraries = shared_libraries(program)
    install_binary(program, prefix / "bin/onnxfix", "$ORIGIN/../lib/onnxfix")
    for name, path in libraries.items():
        install_binary(path, prefix / "lib/onnxfix" / name, "$ORIGIN")
    documents = prefix / "share/doc/onnxfix"
    copy_licences(list(libraries.values()), documents / "licenses")
    shutil.copyfile(Path(__file__).parent.parent / "LICENSE", documents / "LICENSE")
    write_manual_pages(program, prefix / "share")


if __name__ == "__main__":
    main()
