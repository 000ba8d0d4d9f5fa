from pathlib import Path

import pytest
from dialects.harness import REJECTION, check_corpus, read_cases
from dialects.spark.engine import running_spark
from veritable.dialects.settings import Settings
from veritable.dialects.translate import translate
from veritable.errors import Rejection

HERE = Path(__file__).parent


@pytest.fixture(scope="module")
def spark():
    with running_spark() as engine:
        yield engine


@pytest.mark.engines
def test_agrees_with_spark(spark, tmp_path: Path) -> None:
    check_corpus(HERE, "spark", tmp_path, spark)
    rejected = [case for path in HERE.glob("*.cases") for case in read_cases(path) if case.refused == REJECTION]
    assert [case.text for case in rejected if not spark.rejects(case.sql())] == []


@pytest.mark.engines
def test_pads_char_columns_as_spark_does(spark, tmp_path: Path) -> None:
    check_corpus(HERE / "padded", "spark", tmp_path, spark)


@pytest.mark.engines
def test_agrees_with_spark_in_another_time_zone(spark, tmp_path: Path) -> None:
    spark.use_time_zone("Europe/Oslo")
    try:
        check_corpus(HERE / "zoned", "spark", tmp_path, spark, more="settings: {timezone: Europe/Oslo}")
    finally:
        spark.use_time_zone("UTC")


def test_agrees_with_the_databricks_documentation(tmp_path: Path) -> None:
    check_corpus(HERE / "databricks", "databricks", tmp_path)


@pytest.fixture
def judge(project):
    def run(sql, visits, expected, more=""):
        project.write(
            {
                "veritable.yaml": f"dialect: spark\n{more}",
                "models/m.sql": sql,
                "a.vt.yaml": f"t: {{model: m, inputs: {{visits: {visits}}}, outputs: {{query: {expected}}}}}",
            }
        )
        result = project.test()["t"]
        return "passed" if result["status"] == "passed" else result["message"]

    return run


def test_a_value_that_cannot_be_reproduced_stops_only_a_test_that_checks_it(judge) -> None:
    sql = (
        "SELECT page, sha2(page, 512) AS key, hll_sketch_estimate(hll_sketch_agg(who)) AS people,"
        " approx_count_distinct(who, 0.01) AS about, current_user() AS author, count(*) AS n FROM visits GROUP BY page"
    )
    visits = "[{page: home, who: 1}, {page: home, who: 2}]"
    assert judge(sql, visits, "{partial: true, rows: [{page: home, n: 2}]}") == "passed"
    assert "the function hll_sketch_estimate" in judge(sql, visits, "{partial: true, rows: [{people: 2}]}")


def test_a_fault_in_a_cte_that_nothing_reads_is_an_error(judge) -> None:
    def verdict(unread: str) -> str:
        sql = f"WITH spare AS ({unread}) SELECT page FROM visits"
        return judge(sql, "[{page: home, who: 0}]", "[{page: home}]")

    assert verdict("SELECT 1 / who AS share FROM visits") == "passed"
    assert "referrer" in verdict("SELECT referrer FROM visits")
    assert "GROUP BY" in verdict("SELECT page, count(*) AS n FROM visits")


def test_a_timestamp_without_a_declared_type_follows_the_time_zone(judge) -> None:
    sql, zone = "SELECT hour(at) AS h, unix_timestamp(at) AS s FROM visits", "settings: {timezone: Asia/Tokyo}"
    assert judge(sql, "[{at: 1970-01-01 09:00:05}]", "[{h: 9, s: 5}]", zone) == "passed"
    assert judge(sql, "[{at: 1970-01-01 00:00:05Z}]", "[{h: 9, s: 5}]", zone) == "passed"


@pytest.mark.parametrize(
    ("value", "message"),
    [
        ("try_make_timestamp_ntz(2024, 1, 1, 0, 0, -2147483648)", "cannot translate make_timestamp"),
        ("to_timestamp(2, NULL)", "cannot translate to_timestamp(int, NULL)"),
        ("width_bucket(who, 1, 1, double('nan'))", "out of range"),
    ],
)
def test_a_useless_argument_is_no_answer(judge, value, message) -> None:
    assert message in judge(f"SELECT {value} AS v FROM visits", "[{who: 1}]", "[{v: null}]")


def test_a_short_name_of_a_zone_is_refused(judge) -> None:
    message = judge("SELECT who FROM visits", "[{who: 1}]", "[{who: 1}]", "settings: {timezone: EST}")
    assert message == "cannot translate the time zone EST"


def test_a_type_that_is_only_inferred_rejects_no_query(judge) -> None:
    sql = "SELECT count(*) AS n FROM visits WHERE seen"
    assert judge(sql, "[{seen: null}]", "[{n: 0}]") == "passed"
    assert "would reject" in judge(sql, "{columns: {seen: STRING}, rows: [{seen: null}]}", "[{n: 0}]")


@pytest.mark.parametrize(
    "sql",
    [
        "SELECT CONCAT(COALESCE(CAST(n AS TEXT), '_null_'), '|') AS key FROM VALUES (1) t (n)",
        "SELECT n * 2 AS twice FROM VALUES (1) t (n) WHERE twice > 1",
        "SELECT DISTINCT ON (n) n FROM VALUES (1, 2) t (n, m) ORDER BY n, m",
        "SELECT n FROM VALUES (1) t (n) FETCH FIRST 1 ROWS ONLY",
    ],
)
def test_what_sqlmesh_rewrites_is_allowed_only_in_its_projects(sql: str) -> None:
    assert translate(sql, "databricks", [], [], Settings(transpiled=True))["sql"]
    with pytest.raises(Rejection):
        translate(sql, "databricks", [], [])


def test_a_table_may_stand_for_a_query(judge) -> None:
    assert judge("SELECT 1 AS who UNION ALL TABLE visits", "[{who: 2}]", "[{who: 1}, {who: 2}]") == "passed"


def test_values_may_stand_for_a_query(judge) -> None:
    sql = "WITH known (who) AS ((VALUES (2), (3))) SELECT 1 + who AS next FROM visits JOIN known USING (who)"
    assert judge(f"{sql} GROUP BY who + 1", "[{who: 2}]", "[{next: 3}]") == "passed"
    assert (
        judge("SELECT who FROM visits WHERE who IN (VALUES (2), (3))", "[{who: 2}, {who: 4}]", "[{who: 2}]") == "passed"
    )


@pytest.mark.parametrize(
    "sql", ["SELECT * AS k FROM VALUES (1)", "WITH a AS (SELECT 1 AS k), WITH b AS (SELECT 2 AS j) SELECT * FROM a, b"]
)
def test_syntax_that_only_sqlglot_takes_is_rejected(sql: str) -> None:
    with pytest.raises(Rejection):
        translate(sql, "spark", [], [])
