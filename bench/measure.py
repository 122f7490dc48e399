"""Times whole processes side by side. It imports nothing heavy: a child's peak memory starts from its parent's."""

import os
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

Command = Sequence[str | Path]


@dataclass
class Cost:
    seconds: float
    mebibytes: float
    printed: str
    cpu_seconds: float

    def __str__(self) -> str:
        return f"{self.seconds:.3f} s, {self.mebibytes:,.0f} MiB"


def measure(command: Command) -> Cost:
    with tempfile.TemporaryFile("w+") as output:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=output, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        printed = output.read()
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed:\n{printed[-2000:]}")
    return Cost(seconds, usage.ru_maxrss / 1024, printed, usage.ru_utime + usage.ru_stime)


def side_by_side(commands: Sequence[Command], scratch: Path, rounds: int) -> list[Cost]:
    """The medians of each command. They take turns, after a round that warms the caches, in an empty `scratch`."""
    samples: list[list[Cost]] = [[] for _ in commands]
    for _ in range(rounds + 1):
        for command, costs in zip(commands, samples, strict=True):
            shutil.rmtree(scratch, ignore_errors=True)
            scratch.mkdir()
            costs.append(measure(command))
    shutil.rmtree(scratch)
    return [
        Cost(
            statistics.median(cost.seconds for cost in costs[1:]),
            statistics.median(cost.mebibytes for cost in costs[1:]),
            "".join(cost.printed for cost in costs[1:]),
            statistics.median(cost.cpu_seconds for cost in costs[1:]),
        )
        for costs in samples
    ]
