"""Fixtures, their types, and verdicts."""

import pytest
from dbt.shop import ITEMS, SALES, given, items, one_value, place, sales

TOTAL = f"select item, sum(price) as total from {SALES} group by item"


def test_only_the_expected_columns_are_compared_and_in_any_order(judge):
    rows = sales("[{item: tea, price: 1.50}, {item: tea, price: 2}, {item: bun, price: 1}]")
    assert judge(f"{TOTAL} order by total", "[{total: 3.5}, {total: 1}]", rows) == "passed"
    assert judge(TOTAL, "[{total: 3.5}]", rows)["status"] == "failed"
    assert judge(TOTAL, "[]", rows)["status"] == "failed"


def test_a_column_that_the_rows_leave_out_is_a_null_of_its_type(judge):
    sql = f"select typeof(price) as type, day + 1 as next from {SALES}"
    assert judge(sql, "[{type: 'DECIMAL(8,2)', next: null}]", sales("[{id: 1}]")) == "passed"
    assert judge(sql, "[{next: null}]", sales("[{}]")) == "passed"
    assert judge(sql, "[]", sales("[]")) == "passed"


def test_a_column_that_a_known_input_lacks_is_an_error(judge):
    assert "price" in judge(TOTAL, "[]", sales("[{item: tea, prise: 1}]"))["error"]["hint"]
    assert place(judge(f"select\n  cost from {SALES}", "[]", sales("[{id: 1}]"))) == "models/m.sql:2"


def test_what_the_model_reads_of_an_unknown_input_is_null_with_a_warning(judge, shop):
    sql = f"select name, coalesce(colour, 'plain') as colour from {ITEMS}"
    assert judge(sql, "[{name: cup, colour: plain}]", items("[{name: cup}]")) == "passed"
    assert "colour" in shop.test()["t"]["warnings"][0]["message"]
    slip = judge(sql, "[{name: cup, colour: plain}]", items("[{name: cup, colur: red}]"))
    assert slip["message"].startswith("nothing reads `colur`")


@pytest.mark.parametrize(
    "files",
    [
        {"models/up.yml": "models: [{name: up, columns: [{name: code, data_type: varchar}]}]"},
        {
            "target/catalog.json": '{"nodes": {"model.shop.up": {"columns":'
            ' {"code": {"name": "code", "type": "TEXT", "index": 1}}}}}'
        },
        {"models/up.sql": f"with a as (select item as code from {SALES}) select * from a"},
        {
            "models/up.py": "def model(dbt, session): ...",
            "models/up.sql": None,
            "models/up.yml": "models: [{name: up, config: {contract: {enforced: true}},"
            " columns: [{name: code, data_type: text}]}]",
        },
    ],
    ids=["data_type", "catalog", "upstream SQL", "contract"],
)
def test_where_an_inputs_types_come_from(judge, shop, files):
    all_files = {"models/up.sql": f"select code from {ITEMS}"} | files
    shop.write({name: text for name, text in all_files.items() if text is not None})
    assert (
        judge("select code || '!' as v from {{ ref('up') }}", "[{v: '010!'}]", given("ref('up')", "[{code: 010}]"))
        == "passed"
    )


def test_fixtures_in_csv_and_sql_inline_and_in_files(judge, shop):
    shop.write(
        {
            "tests/fixtures/a/two.csv": 'item,price\ntea,1\n"",2\n',
            "tests/fixtures/one.sql": "select 'tea' as item, {{ 1 + 1 }} as price",
        }
    )
    two = "[{item: tea, total: 1}, {item: null, total: 2}]"
    assert judge(TOTAL, two, "{input: ref('sales'), format: csv, fixture: two}") == "passed"
    assert (
        judge(TOTAL, '{format: csv, rows: "total\\n2"}', "{input: ref('sales'), format: sql, fixture: one}") == "passed"
    )
    query = "{input: ref('sales'), format: sql, rows: \"select 'a' as item, 3 as price\"}"
    assert judge(TOTAL, "{format: sql, rows: \"select 3 as total, 'a' as item\"}", query) == "passed"
    assert judge(TOTAL, "{format: sql, rows: select 3 as total}", query)["status"] != "passed"
    assert (
        judge(TOTAL, two, "{input: ref('sales'), format: csv, fixture: twoo}")["error"]["hint"] == "did you mean `two`?"
    )


def test_a_seed_without_rows_is_its_file(judge, shop):
    shop.write(
        {
            "seeds/rates.csv": "code,rate\n007,2\n,3\n",
            "seeds/s.yml": "seeds: [{name: rates, config: {column_types: {code: text}}}]",
        }
    )
    sql = "select code, rate + 1 as more from {{ ref('rates') }}"
    assert judge(sql, "[{code: '007', more: 3}, {code: null, more: 4}]", "{input: ref('rates')}") == "passed"


def test_a_snapshot_has_dbts_columns(judge, shop):
    shop.write({"snapshots/s.sql": f"{{% snapshot prices %}} select item, price from {SALES} {{% endsnapshot %}}"})
    sql = "select item from {{ ref('prices') }} where dbt_valid_to is null"
    rows = given("ref('prices')", "[{item: tea, dbt_valid_to: 2024-01-01}, {item: bun}]")
    assert judge(sql, "[{item: bun}]", rows) == "passed"


@pytest.mark.parametrize(
    ("value", "expected"),
    [("1", "1.4"), ("0.33::decimal(10, 2)", "0.3333"), ("date '2024-01-02'", "'2024-01-02 08:30:00'")],
)
def test_a_value_that_only_dbts_cast_makes_equal_fails(judge, shop, value, expected):
    assert judge(f"select {value} as v", f"[{{v: {expected}}}]")["status"] == "failed"
    assert "dbt would pass" in shop.run().stdout


@pytest.mark.parametrize(
    ("value", "expected"),
    [("true", "'true'"), ("12", "'12'"), ("'NO'", "NO"), ("(1 / 6)::decimal(38, 9)", "0.16666666666666666")],
)
def test_a_spelling_that_loses_nothing_passes(judge, value, expected):
    assert judge(f"select {value} as v", f"[{{v: {expected}}}]") == "passed"


def test_expected_rows_go_by_name_where_dbt_goes_by_position(judge):
    sql = "select 1 as a, 2 as b union all select 3, 4"
    assert judge(sql, "[{a: 1, b: 2}, {b: 4, a: 3}]") == "passed"
    assert judge(sql, "[{a: 1, b: 2}, {b: 3, a: 4}]")["status"] == "failed"


def test_an_input_that_its_type_would_change_is_an_error(judge):
    assert judge(f"select id from {SALES}", "[{id: 100}]", sales("[{id: 100.4}]"))["status"] == "error"


def test_a_missing_input_is_an_error_at_its_ref(judge):
    result = judge(f"select 1\nfrom {SALES}", "[]")
    assert (result["message"], place(result)) == ("the test has no input for `sales`, which m reads", "models/m.sql:2")


def test_an_incremental_model_needs_its_override_and_this(judge):
    sql = "select id from " + SALES
    sql += " {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}"
    rows, again = sales("[{id: 1}, {id: 2}]"), "overrides: {macros: {is_incremental: true}}"
    assert "is_incremental()" in judge(sql, "[]", rows)["message"]
    assert "no input `this`" in judge(sql, "[]", rows, more=again)["message"]
    assert judge(sql, "[{id: 2}]", rows, "{input: this, rows: [{id: 1}]}", more=again) == "passed"
    assert judge(sql, "[{id: 1}, {id: 2}]", rows, more=again.replace("true", "false")) == "passed"


def test_a_versioned_model_has_a_test_for_each_version(shop):
    versions = "models: [{name: p, latest_version: 2, versions: [{v: 1}, {v: 2}, {v: 3, defined_in: next}]}]"
    tests = one_value("t", "p", 2, "versions: {exclude: [3]}")
    shop.write({"models/p_v1.sql": "select 1 as v", "models/p.sql": "select 2 as v", "models/next.sql": "oops"})
    assert shop.write({"models/p.yml": f"{versions}\nunit_tests:\n{tests}"}).test().statuses == {
        "t/v1": "failed",
        "t/v2": "passed",
    }


def test_a_disabled_test_or_model_is_skipped(shop):
    tests = one_value("off", "a", more="config: {enabled: false}") + one_value("on", "a") + one_value("of_b", "b")
    shop.write(
        {
            "models/a.sql": "select 1 as v",
            "models/b.sql": "{{ config(enabled=false) }} oops",
            "tests/t.yml": f"unit_tests:\n{tests}",
        }
    )
    assert shop.test().statuses == {"off": "skipped", "on": "passed", "of_b": "skipped"}


def test_a_name_is_unique_for_each_model(shop):
    shop.write({"models/a.sql": "select 1 as v", "models/b.sql": "select 1 as v"})
    assert shop.write({"models/t.yml": "unit_tests:\n" + one_value("t", "a") + one_value("t", "b")}).test().code == 0
    report = shop.write({"models/t.yml": "unit_tests:\n" + one_value("t", "a") * 2}).test()
    assert (report.code, report.problems) == (2, {"(project 0)": "two tests of a are named `t`"})


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("{input: ref('sale'), rows: []}", "sale"),
        ("{input: sales, rows: []}", "`sales` is not an input"),
        ("{input: ref('sales')}", "has neither `rows` nor a `fixture`"),
        ("{input: ref('sales'), row: []}", "unknown key `row`"),
        ("{input: ref('sales'), rows: 'id'}", "must be a list"),
        ("{input: ref('sales'), format: json, rows: []}", "`format`"),
    ],
)
def test_a_bad_input_is_an_error_in_its_file(judge, entry, message):
    result = judge(TOTAL, "[]", entry)
    assert (result["status"], place(result)) == ("error", "models/m.yml:1")
    assert message in result["message"]


def test_a_fixture_that_reads_its_own_table_is_an_error(judge):
    result = judge(
        f"select * from {ITEMS}",
        "[]",
        "{input: \"source('till', 'items')\", format: sql, rows: select * from till.items}",
    )
    assert result["message"] == "the query for the input `till.items` reads that table itself"


def test_a_rows_last_value_for_a_column_counts(judge, shop):
    assert judge(f"select id from {SALES}", "[{id: 2}]", sales("[{id: 1, item: a, id: 2}]")) == "passed"
    assert shop.test()["t"]["warnings"][0]["message"] == "the row has `id` twice, and the last counts"


def test_a_tests_settings_follow_the_folder_of_its_own_file(shop):
    project = "{name: shop, profile: shop, unit_tests: {shop: {old: {+enabled: false}}}}"
    shop.write({"dbt_project.yml": project, "models/old/m.sql": "select 1 as v"})
    for name, path in {"beside": "models/old/t.yml", "above": "models/t.yml", "macros": "macros/t.yml"}.items():
        shop.write({path: "unit_tests:\n" + one_value(name, "m")})
    assert shop.test().statuses == {"beside": "skipped", "above": "passed", "macros": "passed"}


def test_what_cannot_run_in_dbt_is_an_error(judge):
    forgotten = judge("select id from sales", "[{id: 1}]", sales("[{id: 1}]"))
    assert forgotten["error"]["hint"] == "write {{ ref('sales') }}"
    assert place(judge("select ';' as v\n;", "[{v: ;}]")) == "models/m.sql:2"


def test_postgres_reads_its_own_text_for_an_array(judge, shop):
    shop.write({"veritable.yaml": "dialect: postgres", "models/up.sql": "select array[1]::int[] as a"})
    rows = given("ref('up')", "[{a: '{7,8}'}]")
    assert judge("select a[2] as v from {{ ref('up') }}", "[{v: 8}]", rows) == "passed"


@pytest.mark.parametrize("dialect", ["postgres", "bigquery"])
def test_expected_text_that_looks_like_a_constructor_stays_text(judge, shop, dialect):
    shop.write({"veritable.yaml": f"dialect: {dialect}"})
    assert judge("select 'map(north)' as v", "[{v: map(north)}]") == "passed"


def test_postgres_takes_no_input_for_a_constructor(judge, shop):
    shop.write({"veritable.yaml": "dialect: postgres"})
    assert judge(f"select length(name) as v from {ITEMS}", "[{v: 10}]", items("[{name: map(north)}]")) == "passed"
