"""Times Veritable beside SQLMesh, from PyPI, on the same generated projects."""

from __future__ import annotations

import os
import shutil
import tempfile
from functools import partial
from pathlib import Path

from measuring import VERITABLE, Measure, in_turns, install_peer, measure, print_row
from project import TESTS_PER_MODEL, generate

MODELS = 200
TESTS = MODELS * TESTS_PER_MODEL
ONE_TEST = "tests/test_revenue_7.yaml::test_revenue_7_0"


def passed(tests: int) -> str:
    return rf"\b{tests} passed in|Successfully Ran\W+{tests}\W+[Tt]est"


def report(label: str, ours: Measure, theirs: Measure) -> None:
    print_row(label, ours, theirs, f"{theirs.seconds / ours.seconds:.0f} times")


def scale() -> None:
    print_row("Growth", "Small", "Large", "Time", heading=True)
    veritable = [str(VERITABLE), "test", "-q"]
    with tempfile.TemporaryDirectory() as scratch:
        folders = {models: Path(scratch, str(models)) for models in (1, MODELS, 10 * MODELS)}
        for models, folder in folders.items():
            generate(folder, "duckdb", models)

        def one_test(label: str) -> None:
            command = [*veritable, "tests/test_revenue_0.yaml::test_revenue_0_0"]
            sides = (partial(measure, command, folders[size], passed(1), runs=1) for size in (1, 10 * MODELS))
            small, large = in_turns(21, *sides)
            print_row(label, small, large, large.times(small))

        one_test(f"One test, among 1 and {10 * MODELS:,} models")
        sizes = (MODELS, 10 * MODELS)
        small, large = in_turns(
            3, *(partial(measure, veritable, folders[size], passed(size * TESTS_PER_MODEL), runs=1) for size in sizes)
        )
        print_row(f"{TESTS:,} and {10 * TESTS:,} tests", small, large, large.times(small))
        for folder in folders.values():
            (folder / "external_models.yaml").unlink()
        one_test("One test again, with no external models declared")


def beside_sqlmesh() -> None:
    programs, version = install_peer("sqlmesh")
    print_row(f"Unit tests, on {os.cpu_count()} cores", "Veritable", f"SQLMesh {version}", "Speed", heading=True)
    veritable = [str(VERITABLE), "test", "-q"]
    sqlmesh = [str(programs / "sqlmesh"), "test"]
    with tempfile.TemporaryDirectory() as scratch:
        duckdb, snowflake = Path(scratch, "duckdb"), Path(scratch, "snowflake")
        for folder in (duckdb, snowflake):
            generate(folder, folder.name, MODELS)
            # SQLMesh keeps its parsed models on disk, and is timed with them there.
            measure([*sqlmesh, ONE_TEST], folder, passed(1), runs=1)

        one = measure([*veritable, ONE_TEST], duckdb, passed(1), runs=9)
        report("One test", one, measure([*sqlmesh, ONE_TEST], duckdb, passed(1), runs=3))

        def empty_the_cache() -> None:
            shutil.rmtree(snowflake / ".veritable-cache", ignore_errors=True)

        cold = measure(veritable, snowflake, passed(TESTS), runs=3, before=empty_the_cache)
        warm = measure(veritable, snowflake, passed(TESTS), runs=5)
        plain = measure(veritable, duckdb, passed(TESTS), runs=5)
        report(f"{TESTS:,} tests", plain, measure(sqlmesh, duckdb, passed(TESTS), runs=1))
        theirs = measure(sqlmesh, snowflake, passed(TESTS), runs=1)
        report(f"{TESTS:,} in Snowflake SQL, empty cache", cold, theirs)
        report(f"{TESTS:,} in Snowflake SQL, warm cache", warm, theirs)
        print(f"\nWith a warm cache, Snowflake SQL takes {warm.seconds / plain.seconds:.2f} times as long as DuckDB's.")


if __name__ == "__main__":
    beside_sqlmesh()
    scale()
