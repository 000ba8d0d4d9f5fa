"""Times `veritable diff` beside DuckDB itself, datacompy and reladiff."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import duckdb
from measuring import ROOT, VERITABLE, in_turns, install_peer, measure, print_row

sys.path.insert(0, str(ROOT / "tests"))
from servers.postgres import postgres_server

ROWS = 10_000_000
MANY_ROWS = 100_000_000
SERVER_ROWS = 1_000_000
FOUND = "10 rows only in the first set, 10 rows only in the second"
EXCEPT_ALL = """
import duckdb
sides = [f"(FROM '{a}.parquet' EXCEPT ALL FROM '{b}.parquet')" for a, b in ("ab", "ba")]
print("differences:", duckdb.sql(f"SELECT count(*) FROM ({' UNION ALL '.join(sides)})").fetchone()[0])
"""
HASHES = """
import duckdb
print("sums:", len({duckdb.sql(f"SELECT sum(hash(t)) FROM '{name}.parquet' t").fetchone() for name in "ab"}))
"""
DATACOMPY = """
import datacompy, polars
compared = datacompy.PolarsCompare(polars.read_parquet("a.parquet"), polars.read_parquet("b.parquet"), "id")
print("differences:", len(compared.all_mismatch()))
"""


def orders(rows: int, changed: int) -> str:
    """A set with changed rows is in another order too. The SQL suits PostgreSQL as well."""
    extra = f"CASE WHEN id % {rows // changed} = 0 THEN 1 ELSE 0 END" if changed else "0"
    return f"""
        SELECT id, 'customer-' || (id * 7919 % 500009) AS customer, CAST(id % 97 + {extra} AS INTEGER) AS quantity,
               CAST(id * 31 % 99991 / 100.0 AS DECIMAL(12, 2)) AS price, CAST(id % 8191 AS FLOAT8) / 8 AS weight,
               TIMESTAMP '2025-01-01' + id * INTERVAL '1 second' AS placed_at
        FROM (SELECT {f"{rows} + 1 - n" if changed else "n"} AS id
              FROM generate_series(CAST(1 AS BIGINT), {rows}) AS numbers (n)) AS ids"""


def write_files(folder: Path, rows: int, changed: int = 10) -> None:
    for name in "ab":
        query = f"COPY ({orders(rows, changed if name == 'b' else 0)}) TO '{folder / name}.parquet'"
        # Not here, since a child's peak memory starts from its parent's.
        subprocess.run(
            [sys.executable, "-c", "import duckdb, sys; duckdb.execute(sys.argv[1])", query],
            check=True,
            capture_output=True,
        )


def compare_files(folder: Path) -> None:
    write_files(folder, ROWS)
    diff = [str(VERITABLE), "diff", "a.parquet", "b.parquet"]
    ours, floor = in_turns(
        7,
        lambda: measure(diff, folder, FOUND, runs=1),
        lambda: measure([sys.executable, "-c", HASHES], folder, "sums: 2", runs=1),
    )
    theirs = measure([sys.executable, "-c", EXCEPT_ALL], folder, "differences: 20", runs=1)
    speed = f"{theirs.times(ours)} as fast"
    print_row("10M rows of Parquet, no key", ours, f"DuckDB {duckdb.__version__}, EXCEPT ALL", theirs, speed)
    print_row("The same", ours, "DuckDB, sum(hash(t)) of each side", floor, f"{ours.times(floor)} as slow")

    programs, version = install_peer("datacompy", "datacompy", "polars")
    ours = measure([*diff, "--key", "id"], folder, "10 rows changed", runs=3)
    theirs = measure([programs / "python", "-c", DATACOMPY], folder, "differences: 10", runs=1)
    speed = f"{theirs.times(ours)} as fast"
    print_row("10M rows of Parquet, by key", ours, f"datacompy {version}, on Polars", theirs, speed)


def compare_unlike_files(folder: Path) -> None:
    write_files(folder, ROWS, changed=ROWS)
    diff = [str(VERITABLE), "diff", "a.parquet", "b.parquet"]
    theirs = measure([sys.executable, "-c", EXCEPT_ALL], folder, f"differences: {2 * ROWS}", runs=1)
    for label, key, found in (("no key", [], "rows only in the second"), ("by key", ["--key", "id"], "rows changed")):
        ours = measure([*diff, *key], folder, f"{ROWS:,} {found}", runs=1)
        row = f"10M rows that all differ, {label}"
        print_row(row, ours, "DuckDB, EXCEPT ALL", theirs, f"{ours.times(theirs)} as slow")


def compare_systems(folder: Path) -> None:
    import psycopg

    programs, version = install_peer("reladiff", "reladiff", "duckdb", "psycopg2-binary")
    with duckdb.connect(folder / "b.duckdb") as local:
        local.execute(f"CREATE TABLE orders AS {orders(SERVER_ROWS, changed=10)}")
    with postgres_server() as url:
        with psycopg.connect(url, autocommit=True) as server:
            server.execute(f"CREATE TABLE orders AS {orders(SERVER_ROWS, changed=0)}".encode())
            server.execute("ALTER TABLE orders ADD PRIMARY KEY (id)")
            os.environ.update(PGHOST=server.info.host)
        diff = [str(VERITABLE), "diff", f"{url}::orders", "b.duckdb::orders", "--key", "id"]
        ours = measure(diff, folder, "10 rows changed", runs=3)
        sets = ["postgresql://postgres@/postgres", "orders", f"duckdb://{folder}/b.duckdb", "orders"]
        theirs = measure([programs / "reladiff", *sets, "-k", "id", "-c", "%", "--stats"], folder, "10 rows updated", 1)
    speed = f"{theirs.times(ours)} as fast"
    print_row("1M rows, PostgreSQL against DuckDB", ours, f"reladiff {version}", theirs, speed)


def main() -> None:
    print_row(f"Comparing, on {os.cpu_count()} cores", "Veritable", "Peer", "Its figures", "Veritable is", heading=True)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        compare_files(folder)
        compare_unlike_files(folder)
        compare_systems(folder)
        write_files(folder, MANY_ROWS)
        ours = measure([VERITABLE, "diff", "a.parquet", "b.parquet"], folder, FOUND, runs=1)
        print_row("100M rows of Parquet, no key", ours, "", "", "")


if __name__ == "__main__":
    main()
