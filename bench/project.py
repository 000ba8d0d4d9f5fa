"""Generates the benchmark's project, for SQLMesh or for dbt: each model joins three tables, and has five tests."""

from __future__ import annotations

import random
from collections import defaultdict
from pathlib import Path

TESTS_PER_MODEL = 5
REGIONS = ("north", "south", "east")

CONFIG = """\
gateways:
  local:
    connection:
      type: duckdb
model_defaults:
  dialect: {dialect}
"""

DBT_PROJECT = "name: bench\nprofile: bench\n"
DBT_PROFILE = "bench: {target: dev, outputs: {dev: {type: duckdb, path: bench.duckdb, threads: 2}}}\n"

COLUMNS = {
    "orders": {"order_id": "INT", "customer_id": "INT", "product_id": "INT", "quantity": "INT", "placed_on": "DATE"},
    "customers": {"customer_id": "INT", "region": "TEXT"},
    "products": {"product_id": "INT", "price": "DECIMAL(9, 2)"},
}

QUERY = """\
SELECT
  c.region,
  COUNT(*) AS orders,
  SUM(o.quantity * p.price) AS revenue,
  {last_order} AS last_order
FROM {orders} AS o
JOIN {customers} AS c ON c.customer_id = o.customer_id
JOIN {products} AS p ON p.product_id = o.product_id
WHERE o.quantity >= {threshold}
GROUP BY c.region
"""
LAST_ORDER = {"duckdb": "MAX(o.placed_on + 1)", "snowflake": "MAX(DATEADD(day, 1, o.placed_on))"}


def generate(folder: Path, dialect: str, models: int) -> None:
    """The project in SQLMesh's format."""
    chance = random.Random(1)
    (folder / "models").mkdir(parents=True)
    (folder / "tests").mkdir()
    (folder / "config.yaml").write_text(CONFIG.format(dialect=dialect))
    external = []
    for n in range(models):
        for table, columns in COLUMNS.items():
            types = ", ".join(f'{name}: "{kind}"' for name, kind in columns.items())
            external.append(f"- name: raw.{table}_{n}\n  columns: {{{types}}}\n")
        query = _query(n, dialect, {table: f"raw.{table}_{n}" for table in COLUMNS})
        (folder / f"models/revenue_{n}.sql").write_text(f"MODEL (name mart.revenue_{n}, kind FULL);\n\n{query}")
        lines = []
        for case in range(TESTS_PER_MODEL):
            inputs, expected = _rows(n, chance)
            lines += [f"test_revenue_{n}_{case}:", f"  model: mart.revenue_{n}", "  inputs:"]
            for table, rows in inputs.items():
                lines += [f"    raw.{table}_{n}:", *(f"      - {row}" for row in rows)]
            lines += ["  outputs:", "    query:", *(f"      - {row}" for row in expected), ""]
        (folder / f"tests/test_revenue_{n}.yaml").write_text("\n".join(lines))
    (folder / "external_models.yaml").write_text("".join(external))


def generate_dbt(folder: Path, models: int, sources_of: int | None = None) -> None:
    """The same project in dbt's format. dbt itself also needs the tables of `source_tables` in bench.duckdb.

    With `sources_of`, only that many models have source tables of their own, and the others share those.
    """
    chance = random.Random(1)
    (folder / "models").mkdir(parents=True)
    (folder / "dbt_project.yml").write_text(DBT_PROJECT)
    (folder / "profiles.yml").write_text(DBT_PROFILE)
    sources = ["sources:", "  - name: raw", "    tables:"]
    for n in range(models):
        owner = n % (sources_of or models)
        calls = {table: f"source('raw', '{table}_{owner}')" for table in COLUMNS}
        for table, columns in COLUMNS.items() if owner == n else ():
            sources += [f"      - name: {table}_{n}", "        columns:"]
            sources += [f'          - {{name: {name}, data_type: "{kind}"}}' for name, kind in columns.items()]
        query = _query(n, "duckdb", {table: f"{{{{ {call} }}}}" for table, call in calls.items()})
        (folder / f"models/revenue_{n}.sql").write_text(query)
        lines = ["unit_tests:"]
        for case in range(TESTS_PER_MODEL):
            inputs, expected = _rows(n, chance)
            lines += [f"  - name: test_revenue_{n}_{case}", f"    model: revenue_{n}", "    given:"]
            for table, rows in inputs.items():
                lines += [f"      - input: {calls[table]}", "        rows:", *(f"          - {row}" for row in rows)]
            lines += ["    expect:", "      rows:", *(f"        - {row}" for row in expected), ""]
        (folder / f"models/revenue_{n}.yml").write_text("\n".join(lines))
    (folder / "models/sources.yml").write_text("\n".join(sources) + "\n")


def source_tables(models: int) -> str:
    """The SQL that makes each table that the models read, without rows."""
    return "CREATE SCHEMA raw;" + "".join(
        f"CREATE TABLE raw.{table}_{n} ({', '.join(f'{name} {kind}' for name, kind in columns.items())});"
        for n in range(models)
        for table, columns in COLUMNS.items()
    )


def _threshold(n: int) -> int:
    return n % 3 + 1


def _query(n: int, dialect: str, tables: dict[str, str]) -> str:
    return QUERY.format(threshold=_threshold(n), last_order=LAST_ORDER[dialect], **tables)


def _rows(n: int, chance: random.Random) -> tuple[dict[str, list[str]], list[str]]:
    """One test's rows for each table, and its expected rows, as YAML."""
    regions = {customer: chance.choice(REGIONS) for customer in range(3)}
    cents = {product: chance.randrange(100, 9999) for product in range(3)}
    orders = [(chance.randrange(3), chance.randrange(3), quantity, chance.randint(10, 27)) for quantity in range(1, 6)]
    by_region: dict[str, list[tuple[int, int]]] = defaultdict(list)
    for customer, product, quantity, day in orders:
        if quantity >= _threshold(n):
            by_region[regions[customer]].append((quantity * cents[product], day))

    inputs = {
        "orders": [
            f"{{order_id: {order}, customer_id: {customer}, product_id: {product}, "
            f"quantity: {quantity}, placed_on: 2025-03-{day}}}"
            for order, (customer, product, quantity, day) in enumerate(orders)
        ],
        "customers": [f"{{customer_id: {customer}, region: {region}}}" for customer, region in regions.items()],
        "products": [f"{{product_id: {product}, price: {price / 100:.2f}}}" for product, price in cents.items()],
    }
    return inputs, [
        f"{{region: {region}, orders: {len(sales)}, revenue: {sum(amount for amount, _ in sales) / 100:.2f}, "
        f"last_order: 2025-03-{max(day for _, day in sales) + 1}}}"
        for region, sales in by_region.items()
    ]
