"""The same projects through real dbt, with dbt-duckdb."""

import json
import random
import subprocess

import duckdb
import pytest
from dbt.shop import ITEMS, SALES, given, items, sales
from dbt.test_commands import DATA_TESTS, TEST, TOTALS, VERDICTS, WAREHOUSE
from projects import ROOT

pytestmark = pytest.mark.engines
TILL = "CREATE SCHEMA till; CREATE TABLE till.sales (id INT, item TEXT, price DECIMAL(8, 2), day DATE);"
STATUSES = {"pass": "passed", "fail": "failed", "warn": "warned"}


def dbt(project, *arguments):
    """The status of each node that the command ran."""
    quiet = {"DO_NOT_TRACK": "1", "DBT_SEND_ANONYMOUS_USAGE_STATS": "false"}
    command = [ROOT / ".toolchain-dbt/bin/dbt", "--no-version-check", *arguments]
    done = subprocess.run(command, cwd=project.folder, env=project.environment | quiet, capture_output=True, text=True)
    assert done.returncode < 2, done.stdout + done.stderr
    results = json.loads((project.folder / "target/run_results.json").read_text())["results"]
    names = [(result["unique_id"].split("."), result["status"]) for result in results]
    return {name[-1 if name[0] == "unit_test" else 2]: STATUSES.get(status, status) for name, status in names}


def execute(project, sql):
    with duckdb.connect(project.folder / "shop.duckdb") as database:
        return database.execute(sql).fetchall()


def add_tests(project, cases):
    """Each case is a model's SQL, its inputs, what is expected, and further keys of the test."""
    tests = [
        f"- {{name: t{index}, model: m{index}, given: [{inputs}], expect: {{rows: {expected}}}, {more}}}\n"
        for index, (_, inputs, expected, more) in enumerate(cases)
    ]
    project.write({f"models/m{index}.sql": case[0] for index, case in enumerate(cases)})
    project.write({"models/tests.yml": "unit_tests:\n" + "".join(tests)})
    execute(project, TILL + "CREATE TABLE till.items (id INT, name TEXT)")
    dbt(project, "run", "--select", "sales")


def test_unit_tests_get_dbts_verdicts(shop):
    """Random rows, whose expected result is right, or has a cell changed, a row dropped or a row repeated."""
    chance, cases, verdicts = random.Random(1), [], {}
    sql = f"select item, name, price * {{{{ var('n', 2) }}}} as total, day from {SALES} left join {ITEMS} using (id)"
    for index in range(60):
        factor = chance.choice([2, 3])
        values = {"id": [1, 2], "item": ["tea", "Tea", " tea", "", "null"], "price": [1, 2.25], "day": ["2024-02-29"]}
        rows = [
            {key: chance.choice([*some, None]) for key, some in values.items() if chance.random() < 0.8}
            for _ in range(chance.randint(1, 4))
        ]
        expected = [
            {
                "item": row.get("item"),
                "name": "cup" if row.get("id") == 1 else None,
                "total": row.get("price") and row["price"] * factor,
                "day": row.get("day"),
            }
            for row in rows
        ]
        chance.shuffle(expected)
        fault = chance.choice(["", "", "cell", "drop", "repeat"])
        if fault == "cell":
            expected[0]["item"] = chance.choice(
                [item for item in [*values["item"], None] if item != expected[0]["item"]]
            )
        expected = {"drop": expected[1:], "repeat": expected + expected[:1]}.get(fault, expected)
        inputs = f"{sales(json.dumps(rows))}, {items('[{id: 1, name: cup}]')}"
        cases.append((sql, inputs, json.dumps(expected), f"overrides: {{vars: {{n: {factor}}}}}"))
        verdicts[f"t{index}"] = "failed" if fault else "passed"
    add_tests(shop, cases)
    assert shop.test().statuses == verdicts
    assert dbt(shop, "test") == verdicts


MACROS = [
    *(
        f"dbt.datediff(\"'2023-12-31 23:59:59'\", \"'2024-03-03 00:00:01'\", '{part}')"
        for part in ("year", "quarter", "month", "week", "day", "hour", "minute", "second")
    ),
    *(
        f"dbt.dateadd('{part}', -1, \"date '2024-03-31'\")"
        for part in ("year", "quarter", "month", "week", "day", "hour")
    ),
    *(f"dbt.last_day(\"date '2024-02-10'\", '{part}')" for part in ("year", "quarter", "month")),
    *(f"dbt.cast('1', dbt.type_{name}())" for name in ("string", "int", "bigint", "float", "numeric", "boolean")),
    *(f"dbt.split_part(\"'a-b-c'\", \"'-'\", {part})" for part in (2, -1, 5)),
    "dbt.date_trunc('month', \"date '2024-02-10'\")",
    "dbt.date(2024, 2, 29)",
    "dbt.hash('12')",
    "dbt.concat([\"'a'\", 'null'])",
    "dbt.position(\"'b'\", \"'abc'\")",
    "dbt.right(\"'abc'\", 2)",
    "dbt.length(\"'né'\")",
    "dbt.replace(\"'aba'\", \"'a'\", \"'c'\")",
    'dbt.string_literal(dbt.escape_single_quotes("it\'s"))',
    "dbt.cast_bool_to_text('1 = 1')",
    "dbt.safe_cast(\"'7'\", dbt.type_int())",
    "dbt.equals('null', 'null')",
    "dbt.any_value('1')",
    "dbt.bool_or('true')",
    "dbt.listagg(\"'a'\", \"','\", 'order by 1 + 1', 1)",
    "dbt.array_append(dbt.array_concat(dbt.array_construct([1]), dbt.array_construct([])), 2)",
]


def test_dbts_macros_give_its_values_and_types(shop):
    models = [f"select ({{{{ {call} }}}})::text as v, typeof({{{{ {call} }}}}) as type" for call in MACROS]
    shop.write({f"models/m{index}.sql": sql for index, sql in enumerate(models)})
    execute(shop, "SELECT 'a file that both versions of DuckDB open'")
    assert set(dbt(shop, "run", "--exclude", "sales").values()) == {"success"}
    answers = [execute(shop, f"FROM m{index}")[0] for index in range(len(models))]
    add_tests(
        shop,
        [(sql, "", json.dumps([{"v": v, "type": kind}]), "") for sql, (v, kind) in zip(models, answers, strict=True)],
    )
    assert {MACROS[int(name[1:])]: message for name, message in shop.test().problems.items()} == {}


def test_what_dbt_passes_by_a_cast_or_by_position_is_not_green(shop):
    cases = [
        ("select 1 as v", "", "[{v: 1.4}]", ""),
        ("select 0.33::decimal(10, 2) as v", "", "[{v: 0.3333}]", ""),
        ("select date '2024-01-02' as v", "", "[{v: '2024-01-02 08:30:00'}]", ""),
        ("select 1 as a, 2 as b union all select 3, 4", "", "[{a: 1, b: 2}, {b: 3, a: 4}]", ""),
        (f"select id from {SALES}", given("ref('sales')", "[{id: 100.4}]"), "[{id: 100}]", ""),
    ]
    add_tests(shop, cases)
    assert set(dbt(shop, "test").values()) == {"passed"}
    assert list(shop.test().statuses.values()) == ["failed"] * 4 + ["error"]


def test_dbt_passes_what_veritable_writes(shop):
    shop.write(
        {
            "models/totals.sql": TOTALS.replace("sum", "max"),
            "models/totals.yml": TEST,
            "models/copy.sql": f"select * from {SALES}",
        }
    )
    assert shop.run("--update-snapshots").returncode == 0
    texts = ["NO", "010", "1e3", "it''s", "{{ x }}", "null", "", "a: b", "2024-01-01", "two\nlines", "a\\b"]
    rows = ", ".join(f"({index}, '{text}', 0.10, DATE '2024-02-29')" for index, text in enumerate(texts))
    query = f"FROM (VALUES {rows}, (NULL, NULL, NULL, NULL)) t (id, item, price, day)"
    done = shop.veritable("create_test", "copy", "--query", "sales", query)
    assert done.returncode == 0, done.stdout + done.stderr
    execute(shop, TILL)
    dbt(shop, "run")
    assert dbt(shop, "test") == {"t": "passed", "test_copy": "passed"}


def test_data_tests_have_dbts_names_and_verdicts(shop):
    execute(shop.write(DATA_TESTS), WAREHOUSE)
    assert dbt(shop, "test") == VERDICTS


@pytest.mark.parametrize(
    "config",
    [
        "materialized='incremental', unique_key='id'",
        "materialized='incremental', unique_key=['id', 'n']",
        "materialized='incremental', unique_key='id', incremental_strategy='merge'",
        "strategy='timestamp', updated_at='seen', unique_key='id'",
        "strategy='check', check_cols=['n'], updated_at='seen', unique_key='id'",
    ],
)
def test_a_build_leaves_dbts_table(shop, config):
    sql = f"{{{{ config({config}) }}}} select * from {{{{ source('till', 'items') }}}}"
    is_model = "materialized" in config
    shop.write(
        {"models/m.sql": sql} if is_model else {"snapshots/m.sql": f"{{% snapshot m %}}{sql}{{% endsnapshot %}}"}
    )
    chance, steps = random.Random(2), []
    for run in range(1, 5):
        rows = ", ".join(
            f"({key}, {chance.choice([1, 2, 'NULL'])}::INT, TIMESTAMP '2024-01-0{chance.choice([run, run, 1])}')"
            for key in chance.sample(range(5), 3)
        )
        extract = f"""
            CREATE SCHEMA IF NOT EXISTS till;
            CREATE OR REPLACE TABLE till.items AS FROM (VALUES {rows}) t (id, n, seen)"""
        execute(shop, extract)
        assert dbt(shop, "build", "--select", "m") == {"m": "success"}
        steps += [{"sql": extract}, {"build": "m"}]
    execute(shop, f"COPY m TO '{shop.folder}/by_dbt.parquet'")
    steps.append({"matches": {"of": "main.m", "to": {"file": "by_dbt.parquet"}}})
    assert shop.write({"veritable.yaml": "", "a.vt.yaml": json.dumps({"t": {"steps": steps}})}).test().problems == {}
