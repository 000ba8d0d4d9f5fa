"""Times Veritable beside dbt with dbt-duckdb, from PyPI, and beside itself on the same tests in SQLMesh's format."""

from __future__ import annotations

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

from measuring import ROOT, VERITABLE, Measure, in_turns, measure, print_row
from project import TESTS_PER_MODEL, generate, generate_dbt, source_tables

MODELS = 200
MANY_MODELS = 1400
TESTS = MODELS * TESTS_PER_MODEL
ONE_TEST = "test_revenue_0_0"
# `make bench` has installed dbt there.
PROGRAMS = ROOT / ".toolchain-dbt" / "bin"
TEST: list[str | Path] = [VERITABLE, "test", "-q"]


def passed(tests: int) -> str:
    return rf"\b{tests} passed in|PASS={tests} WARN=0 ERROR=0"


def python(code: str, folder: Path, text: str = "") -> str:
    return subprocess.check_output([PROGRAMS / "python", "-c", code], cwd=folder, input=text, text=True).strip()


def beside_dbt(folder: Path) -> None:
    version = python("import importlib.metadata as packages; print(packages.version('dbt-core'))", folder)
    print_row("dbt's unit tests", "Veritable", f"dbt {version}", "Speed", heading=True)
    python(
        "import duckdb, sys; duckdb.connect('bench.duckdb').execute(sys.stdin.read())", folder, source_tables(MODELS)
    )
    dbt: list[str | Path] = [PROGRAMS / "dbt", "test"]
    # Each keeps what it has parsed or rendered on disk, and is timed with that there.
    for label, tests, selection, runs in (("One test", 1, ["-s", ONE_TEST], 3), (f"{TESTS:,} tests", TESTS, [], 1)):
        for command in (TEST, dbt) if tests == 1 else (TEST,):
            measure([*command, *selection], folder, passed(tests), runs=1)
        ours = measure([*TEST, *selection], folder, passed(tests), runs=3 * runs)
        theirs = measure([*dbt, *selection], folder, passed(tests), runs=runs)
        print_row(label, ours, theirs, f"{theirs.seconds / ours.seconds:.0f} times")


def beside_sqlmeshs_format(folder: Path, other: Path) -> None:
    print_row(f"Veritable, {TESTS:,} tests", "dbt's format", "SQLMesh's format", "Time", heading=True)

    def cold() -> Measure:
        shutil.rmtree(folder / ".veritable-cache", ignore_errors=True)
        return measure(TEST, folder, passed(TESTS), runs=1)

    sides = (partial(measure, TEST, place, passed(TESTS), runs=1) for place in (folder, other))
    empty, warm, plain = in_turns(5, cold, *sides)
    print_row("Empty cache", empty, plain, empty.times(plain))
    print_row("Warm cache", warm, plain, warm.times(plain))


def scale(scratch: Path) -> None:
    print_row("Growth", "Small", "Large", "Time", heading=True)
    sides = []
    for models, sources_of in ((1, 1), (MANY_MODELS, 100), (MANY_MODELS, MANY_MODELS)):
        folder = scratch / f"{models}-{sources_of}"
        generate_dbt(folder, models, sources_of)
        sides.append(partial(measure, [*TEST, "-s", ONE_TEST], folder, passed(1), runs=1))
    small, *larger = in_turns(21, *sides)
    for large, tables in zip(larger, (300, 3 * MANY_MODELS), strict=True):
        print_row(
            f"One test, among 1 and {MANY_MODELS:,} models with {tables:,} sources", small, large, large.times(small)
        )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        dbt_project, sqlmesh_project = Path(scratch, "dbt"), Path(scratch, "sqlmesh")
        generate_dbt(dbt_project, MODELS)
        generate(sqlmesh_project, "duckdb", MODELS)
        beside_sqlmeshs_format(dbt_project, sqlmesh_project)
        scale(Path(scratch))
        beside_dbt(dbt_project)
