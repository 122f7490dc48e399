"""Repairs a zoo on a Dask cluster whose workers share a file system with this machine.

Each task is one shard of `onnxfix IN_DIR OUT_DIR`. Arguments after -- go to those runs.
"""

from __future__ import annotations

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from distributed import Client

from onnxfix import program_path


def run_shard(arguments: list[str], folder: str, shard: str) -> tuple[int, str, str]:
    """The exit code, the JSON Lines report and the messages."""
    command = [program_path(), *arguments, f"--shard={shard}", "--format=jsonl"]
    done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8", errors="replace")
    if done.returncode < 0:
        raise RuntimeError(f"shard {shard} was killed by signal {-done.returncode}")  # So that Dask tries again.
    return done.returncode, done.stdout, done.stderr


def main() -> int:
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    parser = argparse.ArgumentParser(prog="python -m onnxfix.cluster", description=__doc__)
    parser.add_argument("in_dir", metavar="IN_DIR")
    parser.add_argument("out_dir", metavar="OUT_DIR")
    parser.add_argument("--scheduler", required=True, metavar="ADDRESS")
    parser.add_argument("--shards", type=int, help="how many tasks (default: 4 for each worker thread)")
    parser.add_argument("--report", action="append", default=[], metavar="FILE", help="the merged report; repeatable")
    options = parser.parse_args(sys.argv[1:split])
    # Dask gives each task one thread.
    passed_on = sys.argv[split + 1 :]
    jobs = [] if any(word.startswith(("--jobs", "-j")) for word in passed_on) else ["--jobs=1"]
    arguments = [options.in_dir, options.out_dir, *jobs, *passed_on]

    with Client(options.scheduler) as client:
        count = options.shards or 4 * max(1, sum(client.nthreads().values()))
        shards = [f"{index + 1}/{count}" for index in range(count)]
        tasks = [client.submit(run_shard, arguments, os.getcwd(), shard, retries=3, pure=False) for shard in shards]
        results: list[tuple[int, str, str]] = client.gather(tasks)

    for code, lines, messages in results:
        if code != 0 and not lines:
            sys.stderr.write(messages)
            return code
    # Every shard says which onnxfix.toml it obeyed or ignored. Once is enough.
    notes = (line for _, _, messages in results for line in messages.splitlines(True) if line.startswith("note: "))
    sys.stderr.writelines(dict.fromkeys(notes))
    with tempfile.TemporaryDirectory() as scratch:
        merged = Path(scratch, "shards.jsonl")
        merged.write_text("".join(lines for _, lines, _ in results), encoding="utf-8")
        return subprocess.run([program_path(), "merge", merged, *(f"--report={r}" for r in options.report)]).returncode


if __name__ == "__main__":
    sys.exit(main())
