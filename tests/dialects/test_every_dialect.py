"""What holds in every dialect: DuckDB's own faults, fixtures that fit, settings, and whose words an error has."""

import pytest
from veritable.dialects.parsing import IN_DEPTH
from veritable.dialects.translate import translate

SALES = "[{id: 1, day: 1, units: 1}, {id: 2, day: 1, units: 2}, {id: 3, day: 2, units: 4}, {id: 4, day: 2, units: 8}]"
TABLES = [{"name": ["t"], "columns": [{"name": "a", "type": "INTEGER", "declared": ""}]}]


@pytest.fixture
def judge(project):
    def run(dialect, sql, expected, sales=SALES, more="", keys=""):
        project.write(
            {
                "veritable.yaml": f"dialect: {dialect}\n{more}",
                "models/m.sql": sql,
                "a.vt.yaml": f"t: {{model: m, inputs: {{sales: {sales}}}, outputs: {{query: {expected}}}, {keys}}}",
            }
        )
        result = project.test()["t"]
        return result if result["status"] != "passed" else "passed"

    return run


@pytest.mark.parametrize("dialect", ["duckdb", "postgres", "spark"])
@pytest.mark.parametrize(
    ("frame", "sums"),
    [("1 PRECEDING AND 0 PRECEDING", [3, 3, 15, 15]), ("0 FOLLOWING AND 1 FOLLOWING", [15, 15, 12, 12])],
)
def test_a_range_frame_with_an_offset_of_0_has_every_tied_row(judge, dialect, frame, sums):
    sql = f"SELECT id, sum(units) OVER (ORDER BY day RANGE BETWEEN {frame}) AS v FROM sales"
    assert judge(dialect, sql, [{"id": key, "v": value} for key, value in enumerate(sums, 1)]) == "passed"


def test_the_first_row_of_each_partition_keeps_its_columns_apart(judge):
    sql = """
    WITH d AS (SELECT a AS f, b AS l, 'x' AS r, CAST(n AS VARCHAR) AS s, n + 1 AS k FROM sales)
    SELECT f, l, r, s FROM (SELECT * FROM d QUALIFY row_number() OVER (PARTITION BY s, f, l ORDER BY k DESC) = 1)"""
    assert judge("duckdb", sql, "[{f: first, l: last, r: x, s: '7'}]", sales="[{a: first, b: last, n: 7}]") == "passed"


def test_a_range_offset_that_varies_may_not_be_0(judge):
    sql = "SELECT sum(units) OVER (ORDER BY day RANGE BETWEEN 1 PRECEDING AND day - 1 PRECEDING) AS v FROM sales"
    assert "cannot translate a RANGE frame" in judge("duckdb", sql, "[]")["message"]


def test_a_column_list_leaves_the_aliases_below_it_alone(judge):
    sql = "WITH most (n) AS (SELECT -units AS units FROM sales ORDER BY units LIMIT 1) SELECT n FROM most"
    assert judge("postgres", sql, "[{n: -8}]") == "passed"


def test_a_table_may_stand_in_brackets(judge):
    assert judge("snowflake", "SELECT count(s.id) AS n FROM (sales) AS s", "[{n: 4}]") == "passed"


def test_text_must_fit_its_declared_length(judge):
    def sales(code):
        return f"{{columns: {{code: VARCHAR(2)}}, rows: [{{code: {code}}}]}}"

    assert judge("postgres", "SELECT code FROM sales", "[{code: éé}]", sales("éé")) == "passed"
    result = judge("postgres", "SELECT code FROM sales", "[{code: abc}]", sales("abc"))
    assert result["message"] == '`code` of sales is VARCHAR(2), which cannot hold "abc"'


def test_a_stated_time_zone_governs_the_model_and_the_times_in_the_test(judge):
    sales = "{columns: {at: TIMESTAMPTZ}, rows: [{at: 2025-03-31 22:30:00+00:00}, {at: 2025-01-01 00:30:00}]}"
    expected = "[{day: 2025-04-01, at: 2025-04-01 00:30:00}, {day: 2025-01-01, at: 2024-12-31 23:30:00Z}]"
    sql = 'SELECT CAST("at" AS DATE) AS day, "at" FROM sales'
    assert judge("duckdb", sql, expected, sales, "settings: {timezone: Europe/Oslo}") == "passed"


def test_an_unknown_time_zone_is_named(judge):
    result = judge("duckdb", "SELECT 1 AS v", "[{v: 1}]", more="settings: {timezone: Europe/Olso}")
    assert (result["message"], result["error"]["line"]) == ("there is no time zone `Europe/Olso`", 2)


def test_a_setting_that_a_dialect_cannot_follow_is_refused(judge):
    result = judge("oracle", "SELECT id FROM sales", "[]", more="settings: {week_start: Sunday}")
    assert result["message"] == "cannot translate oracle with the setting `week_start`"


def test_duckdbs_refusal_of_a_translation_names_the_construct(judge):
    result = judge(
        "presto", "SELECT id,\n  1 + wilson_interval_lower(id, 9, 1) AS v FROM sales", "[]", more="approximate: true"
    )
    assert result["message"] == "cannot translate the function wilson_interval_lower in this form"
    assert (result["error"]["line"], result["error"]["column"]) == (2, 7)


@pytest.mark.parametrize("dialect", IN_DEPTH)
@pytest.mark.parametrize("nesting", ["GREATEST({0}, a - {1})", "({0} / (a + {1}))"])
def test_a_translation_grows_as_the_query_does(dialect, nesting):
    def size(depth):
        value = f"CAST(a AS {'FLOAT64' if dialect == 'bigquery' else 'FLOAT'})"
        for level in range(depth):
            value = nesting.format(value, level)
        return len(translate(f"SELECT {value} AS v FROM t", dialect, TABLES, [])["sql"])

    assert size(60) < 3 * size(30)


def test_a_shared_operand_keeps_its_value_and_its_guard(judge):
    value = "units"
    for level in range(12):
        value = f"GREATEST({value}, DIV(12, units - 1) + {level})"
    sql = f"SELECT id, IF(units = 1, 0, {value}) AS v FROM sales"
    assert judge("bigquery", sql, "[{id: 1, v: 0}, {id: 2, v: 23}, {id: 3, v: 15}, {id: 4, v: 12}]") == "passed"


@pytest.mark.parametrize(
    ("dialect", "sales", "value", "outcome"),
    [
        (
            "snowflake",
            "{columns: {x: TIMESTAMP_TZ}, rows: [{x: 2025-03-31 22:30:00-07:00}]}",
            "HOUR(x)",
            "cannot translate",
        ),
        ("postgres", "[{x: 22.04}]", "round(x, 1)", ""),
    ],
    ids=["a lost offset is refused", "a guessed type stays a guess"],
)
def test_what_a_chain_passes_on(project, dialect, sales, value, outcome):
    project.write(
        {
            "veritable.yaml": f"dialect: {dialect}",
            "models/first.sql": "SELECT x FROM sales",
            "models/second.sql": f"SELECT {value} AS v FROM first",
            "a.vt.yaml": f"t: {{model: second, chain: true, inputs: {{sales: {sales}}},\n"
            "  outputs: {query: [{v: 22}]}}",
        }
    )
    assert project.test()["t"]["message"][: len("cannot translate")] == outcome


@pytest.mark.parametrize("sql", ["SELECT 1--1 AS v", "SELECT 1 /*! + 1 */ AS v"])
def test_a_comment_that_mysql_would_run_is_refused(judge, sql):
    assert judge("mysql", sql, "[{v: 1}]")["message"] == "cannot translate a comment that MySQL would run"


@pytest.mark.parametrize(
    ("dialect", "value"),
    [
        ("duckdb", "list_reduce(range(id), lambda a, b: a + units, 0)"),
        ("duckdb", "list_reduce(range(id), (a, b) -> a + units, 0)"),
        ("trino", "reduce(sequence(1, id), BIGINT '0', (a, b) -> a + units, a -> a)"),
    ],
)
def test_a_reduction_reads_the_columns_of_its_own_row(judge, dialect, value):
    expected = "[{id: 1, v: 1}, {id: 2, v: 4}, {id: 3, v: 12}, {id: 4, v: 32}]"
    assert judge(dialect, f"SELECT id, {value} AS v FROM sales", expected) == "passed"


def test_a_fingerprint_does_not_depend_on_the_other_rows(judge):
    sql = """SELECT COUNT(DISTINCT v) AS n FROM (
      SELECT id, FARM_FINGERPRINT(REPEAT(CAST(units AS STRING), 70 * id)) AS v FROM sales
      UNION ALL SELECT 4, FARM_FINGERPRINT(REPEAT('8', 280))) AS both_ways"""
    assert judge("bigquery", sql, "[{n: 4}]") == "passed"


@pytest.mark.parametrize("dialect", ["postgres", "redshift", "snowflake", "databricks"])
def test_a_typed_literal_has_its_own_type_before_it_is_cast(judge, dialect):
    sql = "SELECT TIMESTAMP '2024-01-02 03:04:05'::DATE::VARCHAR(30) AS v"
    assert judge(dialect, sql, "[{v: '2024-01-02'}]") == "passed"


def test_a_share_of_a_total_over_groups_runs(judge):
    sql = """SELECT day, id, sum(sum(units)) OVER (PARTITION BY day) AS total,
      round(sum(units) / sum(sum(units)) OVER (PARTITION BY day) * 100, 2) AS v
    FROM sales WHERE day = 1 GROUP BY day, id ORDER BY day, id"""
    assert (
        judge("postgres", sql, "[{day: 1, id: 1, total: 3, v: 33.33}, {day: 1, id: 2, total: 3, v: 66.67}]") == "passed"
    )


def test_try_around_coalesce_gives_null_for_just_the_rows_that_fail(judge):
    sql = """SELECT count(v) AS n, sum(v) AS total FROM (
      SELECT TRY(coalesce(CAST(a AS INT), CAST(b AS INT))) AS v FROM (
        SELECT CASE i % 3 WHEN 0 THEN 'x' WHEN 1 THEN '1' END AS a, '2' AS b FROM range(3000) t (i) OFFSET 0))"""
    assert judge("duckdb", sql, "[{n: 2000, total: 3000}]") == "passed"


def test_a_fixtures_negative_zero_keeps_its_sign(judge):
    assert judge("duckdb", "SELECT CAST(x AS TEXT) AS v FROM sales", "[{v: '-0.0'}]", "[{x: -0.0}]") == "passed"
