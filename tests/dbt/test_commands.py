"""The other commands, and Veritable's own tests, in a dbt project."""

import json

import duckdb
import pytest
from dbt.shop import SALES, sales
from projects import Report

TOTALS = f"select item, sum(price) as total\nfrom {SALES}\nwhere price > {{{{ var('least', 1) }}}}\ngroup by item\n"
TEST = f"""
    # Kept by hand.
    unit_tests:
      - name: t
        model: totals
        given: [{sales("[{item: tea, price: 2}, {item: tea, price: 3}]")}]
        expect:
          rows:
            - {{item: tea, total: 5}}  # both
    """


@pytest.fixture
def totals(shop):
    return shop.write({"models/totals.sql": TOTALS, "models/totals.yml": TEST})


def test_a_mutant_is_placed_in_the_template(totals):
    done = totals.veritable("mutate", "-s", "totals")
    assert "1 of 3 caught by 1 test" in done.stdout
    assert "models/totals.sql:3" in done.stdout
    assert "models/sales.sql" not in done.stdout


def test_updating_snapshots_changes_only_the_cell(totals):
    before = (totals.folder / "models/totals.yml").read_text()
    totals.write({"models/totals.sql": TOTALS.replace("sum", "max")})
    assert totals.run("--update-snapshots").returncode == 0
    assert (totals.folder / "models/totals.yml").read_text() == before.replace("total: 5", "total: 3.00")


@pytest.mark.parametrize("path", [[], ["--path", "models/totals.yml"]], ids=["a new file", "an existing file"])
def test_a_written_test_is_in_dbts_yaml(totals, path):
    query = "select 1 as id, 'NO' as item, 2.5 as price"
    done = totals.veritable("create_test", "totals", "--query", "sales", query, "--name", "written", *path)
    assert done.returncode == 0, done.stdout + done.stderr
    report = totals.test()
    assert report.statuses == {"t": "passed", "written": "passed"}
    text = (totals.folder / report["written"]["file"]).read_text()
    assert "- input: ref('sales')" in text
    assert "{item: 'NO', total: 2.50}" in text.replace('"', "'")


def own_tests(shop, text):
    return shop.write({"veritable.yaml": "", "tests/a.vt.yaml": text}).test()


def test_our_own_tests_check_ctes_chains_and_macros(totals):
    totals.write(
        {
            "macros/half.sql": "{% macro half(n) %}{{ n }} / 2{% endmacro %}",
            "models/top.sql": "with t as (from {{ ref('totals') }}) select max(total) as v from t",
        }
    )
    report = own_tests(
        totals,
        """
        chain:
          model: top
          chain: true
          vars: {least: 2}
          inputs: {till.sales: [{id: 1, item: a, price: 2, day: null}, {id: 2, item: b, price: 3, day: null}]}
          outputs: {ctes: {t: [{item: b, total: 3}]}, query: [{v: 3}]}
        macro:
          query: select {{ half('price') }} as v from {{ ref('sales') }}
          inputs: {sales: [{price: 5}]}
          outputs: {query: [{v: 2.5}]}
        wrong:
          query: |
            select 1 as a,
              {{ half('missing') }} as v
          outputs: {query: []}
        """,
    )
    assert report.statuses == {"t": "passed", "chain": "passed", "macro": "passed", "wrong": "error"}
    assert (report["wrong"]["error"]["file"], report["wrong"]["error"]["line"]) == ("tests/a.vt.yaml", 14)


def builds(model, *extracts):
    """Steps that give each extract and then build the model, a day later each time."""
    return "".join(
        f"    - given: {{till.items: {rows}}}\n"
        f"    - build: {{model: {model}, vars: {{execution_time: 2024-03-0{day}}}}}\n"
        for day, rows in enumerate(extracts, 1)
    )


@pytest.mark.parametrize(
    ("config", "rows"),
    [
        ("materialized='table'", "[{id: 1, n: 3}, {id: 3, n: 0}]"),
        ("materialized='incremental'", "[{id: 1, n: 1}, {id: 2, n: 1}, {id: 1, n: 3}]"),
        ("materialized='incremental', unique_key='id'", "[{id: 1, n: 3}, {id: 2, n: 1}]"),
        (
            "materialized='incremental', unique_key=['id'], incremental_strategy='merge'",
            "[{id: 1, n: 3}, {id: 2, n: 1}]",
        ),
    ],
)
def test_a_build_follows_the_materialization(shop, config, rows):
    model = f"""
        {{{{ config({config}, schema='mart', alias='stock') }}}}
        select id, n from {{{{ source('till', 'items') }}}}
        {{% if is_incremental() %}} where n > (select max(n) from {{{{ this }}}}) {{% endif %}}"""
    steps = builds("m", "[{id: 1, n: 1}, {id: 2, n: 1}]", "[{id: 1, n: 3}, {id: 3, n: 0}]")
    test = f"t:\n  steps:\n{steps}    - matches: {{of: main_mart.stock, to: {{rows: {rows}}}}}"
    assert own_tests(shop.write({"models/m.sql": model}), test).problems == {}


@pytest.mark.parametrize(
    ("config", "first", "second"),
    [
        ("strategy: check, check_cols: [n]", "2024-03-01", "2024-03-02"),
        ("strategy: timestamp, updated_at: seen", "2020-01-01", "2021-01-01"),
    ],
)
def test_a_build_of_a_snapshot_keeps_history(shop, config, first, second):
    snapshot = f"snapshots: [{{name: s, relation: \"source('till', 'items')\", config: {{unique_key: id, {config}}}}}]"
    steps = builds("s", "[{id: 1, n: 1, seen: 2020-01-01}]", "[{id: 1, n: 2, seen: 2021-01-01}]")
    rows = f"[{{n: 1, dbt_valid_from: {first}, dbt_valid_to: {second}}}, {{n: 2, dbt_valid_from: {second}}}]"
    test = f"t:\n  steps:\n{steps}    - matches: {{of: main.s, partial: true, to: {{rows: {rows}}}}}"
    assert own_tests(shop.write({"snapshots/s.yml": snapshot}), test).problems == {}


def test_a_build_runs_the_models_data_tests(shop):
    shop.write(
        {
            "models/m.sql": "select id from {{ source('till', 'items') }}",
            "models/m.yml": "models: [{name: m, columns: [{name: id, data_tests: [unique]}]}]",
        }
    )
    result = own_tests(shop, f"t:\n  steps:\n{builds('m', '[{id: 1}, {id: 1}]')}")["t"]
    assert result["status"] == "failed"
    assert "unique_m_id" in result["message"]


DATA_TESTS = {
    "models/sources.yml": """
        sources:
          - name: till
            schema: raw
            tables: [{name: sales}, {name: items, identifier: stock, columns: [{name: name, tests: [not_null]}]}]
        """,
    "models/sales.yml": """
        models:
          - name: sales
            columns:
              - name: id
                data_tests:
                  - unique
                  - not_null: {config: {where: "day > '2024-01-01'"}}
              - name: item
                data_tests:
                  - accepted_values: {arguments: {values: [tea, bun]}, config: {severity: warn}}
                  - relationships: {arguments: {to: "source('till', 'items')", field: name}}
              - name: price
                data_tests:
                  - at_least: {arguments: {least: 2}, config: {error_if: ">2"}}
                  - at_least: {name: dear, arguments: {least: 9}, config: {error_if: ">2"}}
        """,
    "tests/generic/at_least.sql": """
        {% test at_least(model, column_name, least) %}
        select * from {{ model }} where {{ column_name }} < {{ least }}
        {% endtest %}
        """,
    "tests/nothing_is_free.sql": "select * from {{ ref('sales') }} where price = 0",
}
WAREHOUSE = """
    CREATE SCHEMA raw;
    CREATE TABLE raw.stock AS FROM (VALUES ('tea'), ('bun')) t (name);
    CREATE TABLE raw.sales AS FROM (VALUES
      (1, 'tea', 1, '2024-02-01'), (1, 'pie', 3, '2024-02-01'),
      (NULL, NULL, 3, '2023-01-01'), (NULL, 'bun', 3, '2023-01-01')
    ) t (id, item, price, day);
    CREATE TABLE sales AS SELECT id, item, price, day::DATE AS day FROM raw.sales"""
VERDICTS = {
    "source_not_null_till_items_name": "passed",
    "unique_sales_id": "failed",
    "not_null_sales_id": "passed",
    "accepted_values_sales_item__tea__bun": "warned",
    "relationships_sales_item__name__source_till_items_": "failed",
    "at_least_sales_price__2": "warned",
    "dear": "failed",
    "nothing_is_free": "passed",
}


def audited(shop, *arguments):
    done = shop.veritable("audit", "--format", "json", *arguments)
    tests = Report(done.returncode, json.loads(done.stdout)).document["tests"]
    return {test["name"]: "warned" if test.get("warnings") else test["status"] for test in tests}


def test_data_tests_run_on_the_profiles_target(shop):
    duckdb.connect(shop.write(DATA_TESTS).folder / "shop.duckdb").execute(WAREHOUSE).close()
    assert audited(shop) == VERDICTS
    assert audited(shop, "--select", "test_type:singular", "source:till,test_name:not_null") == {
        "source_not_null_till_items_name": "passed",
        "nothing_is_free": "passed",
    }


def test_data_tests_run_on_postgres(shop, postgres_url):
    import psycopg

    with psycopg.connect(postgres_url) as database:
        database.execute(WAREHOUSE.replace("AS FROM", "AS SELECT * FROM"))
        output = {
            "type": "postgres",
            "schema": "public",
            **{key: getattr(database.info, key) for key in ("host", "port", "user", "dbname")},
        }
    shop.write(DATA_TESTS | {"profiles.yml": json.dumps({"shop": {"target": "dev", "outputs": {"dev": output}}})})
    assert audited(shop) == VERDICTS


def test_init_writes_a_first_test_in_dbts_yaml(shop):
    assert shop.veritable("init").returncode == 0
    assert shop.test("models/sales_unit_tests.yml").statuses == {"test_sales": "passed"}


def test_each_table_that_a_data_test_reads_selects_it(shop):
    duckdb.connect(shop.write(DATA_TESTS).folder / "shop.duckdb").execute(WAREHOUSE).close()
    assert list(audited(shop, "--select", "source:till.items,test_name:relationships").values()) == ["failed"]


def test_a_data_tests_settings_follow_the_folder_of_its_own_file(shop):
    duckdb.connect(shop.folder / "shop.duckdb").execute("CREATE TABLE m AS SELECT NULL::INT AS id").close()
    project = "{name: shop, profile: shop, data_tests: {shop: {old: {+severity: warn}}}}"
    tests = "models: [{name: m, columns: [{name: id, data_tests: [not_null]}]}]"
    shop.write({"dbt_project.yml": project, "models/old/m.sql": "select 1 as id", "models/m.yml": tests})
    assert audited(shop) == {"not_null_m_id": "failed"}


@pytest.mark.parametrize(("sql", "message"), [("1 as id, 2 as more", "does not list"), ("null::int as id", "not_null")])
def test_a_build_checks_a_contract(shop, sql, message):
    columns = "[{name: id, data_type: int, constraints: [{type: not_null}]}]"
    contract = f"models: [{{name: m, config: {{contract: {{enforced: true}}}}, columns: {columns}}}]"
    shop.write({"models/m.sql": f"select {sql}", "models/m.yml": contract})
    assert message in own_tests(shop, "t: {steps: [{build: m}]}").problems["t"]


def test_a_written_test_names_its_models_version(shop):
    versions = "models: [{name: p, versions: [{v: 1}, {v: 2}]}]"
    shop.write(
        {"models/p_v1.sql": "select 1 as v", "models/p_v2.sql": f"select id from {SALES}", "models/p.yml": versions}
    )
    assert shop.veritable("create_test", "p_v2", "-q", "sales", "select 1 as id", "-n", "t").returncode == 0
    assert shop.test().statuses == {"t/v2": "passed"}
