"""What the benchmarks have in common: timing a command, and installing a peer in an environment of its own."""

from __future__ import annotations

import os
import re
import statistics
import subprocess
import sys
import tempfile
import time
import venv
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VERITABLE = ROOT / "build" / "veritable"
QUIET = {
    "DO_NOT_TRACK": "1",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
}


@dataclass(frozen=True)
class Measure:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.{3 if self.seconds < 0.2 else 2}f} s, {self.megabytes:,.0f} MB"

    def times(self, other: Measure) -> str:
        return f"{self.seconds / other.seconds:.1f} times"


def measure(
    command: Sequence[str | Path], folder: Path, prints: str, runs: int, before: Callable[[], None] = lambda: None
) -> Measure:
    """The median time, and the highest peak memory of one process. Every run's output must match `prints`."""
    environment = {**os.environ, **QUIET, "VERITABLE_CACHE": str(folder / ".veritable-cache")}
    found = []
    for _ in range(runs):
        before()
        with tempfile.TemporaryFile("w+") as output:
            start = time.perf_counter()
            process = subprocess.Popen(command, cwd=folder, env=environment, stdout=output, stderr=output)
            usage = os.wait4(process.pid, 0)[2]
            found.append(Measure(time.perf_counter() - start, usage.ru_maxrss / 1024))
            output.seek(0)
            text = output.read()
        if not re.search(prints, text):
            sys.exit(f"{command[0]} did not print {prints}:\n{text[-2000:]}")
    return _summed_up(found)


def in_turns(runs: int, *sides: Callable[[], Measure]) -> list[Measure]:
    """For a close ratio: a machine's speed drifts, and this way it drifts for each side alike."""
    rounds = [[side() for side in sides] for _ in range(runs)]
    return [_summed_up(found) for found in zip(*rounds, strict=True)]


def _summed_up(runs: Sequence[Measure]) -> Measure:
    return Measure(statistics.median(run.seconds for run in runs), max(run.megabytes for run in runs))


def install_peer(name: str, *packages: str) -> tuple[Path, str]:
    """The folder of the peer's programs, and the version of the package `name`."""
    home = ROOT / "build" / "peers" / name
    if not (home / "ready").exists():
        venv.create(home, with_pip=True, clear=True)
        subprocess.run([home / "bin" / "pip", "install", "--quiet", *(packages or [name])], check=True)
        (home / "ready").touch()
    ask = f"import importlib.metadata as packages; print(packages.version({name!r}))"
    return home / "bin", subprocess.check_output([home / "bin" / "python", "-c", ask], text=True).strip()


def print_row(*cells: object, heading: bool = False) -> None:
    rule = "\n" + "|---" * len(cells) + "|" if heading else ""
    print(("\n" if heading else "") + "| " + " | ".join(map(str, cells)) + " |" + rule, flush=True)
