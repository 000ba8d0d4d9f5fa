"""Finding the dialect, and what a fault elsewhere in the project costs."""

import pytest
from dbt.shop import one_value

FILES = {
    "dbt_project.yml": "{name: shop, profile: shop}",
    "models/m.sql": "select '{{ target.type }}' as v",
    "models/m.yml": "unit_tests:\n" + one_value("t", "m", "snowflake"),
}
PROFILE = """
    shop:
      target: dev
      outputs:
        dev: {type: snowflake, password: "{{ env_var('UNSET') }}", database: "{{ env_var('UNSET') }}"}
        local: {type: duckdb}
    """


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("veritable.yaml", "dialect: snowflake"),
        ("profiles.yml", PROFILE),
        ("../home/.dbt/profiles.yml", PROFILE),
        ("profiles.yml.example", PROFILE),
        ("target/manifest.json", '{"metadata": {"adapter_type": "snowflake"}}'),
        (".sqlfluff", "[sqlfluff]\ndialect = snowflake"),
        ("pyproject.toml", '[project]\ndependencies = ["dbt-core", "dbt-snowflake>=1.8"]'),
        ("requirements.txt", "# dbt-duckdb\ndbt-snowflake==1.9"),
    ],
)
def test_where_the_dialect_comes_from(project, name, text):
    assert project.write(FILES | {name: text}).test().statuses == {"t": "passed"}


def test_an_unknown_dialect_is_never_guessed(project):
    report = project.write(FILES | {"requirements.txt": "dbt-duckdb\ndbt-snowflake"}).test()
    assert (report.code, report.statuses) == (2, {})
    assert "dialect" in report.problems["(project 0)"]


def test_a_flag_chooses_another_target(project):
    project.write(FILES | {"profiles.yml": PROFILE})
    assert project.test("--profile", "local")["t"]["differences"][0]["actual"] == {"v": "duckdb"}
    assert (
        "no target or profile `locl`"
        in project.run("--profile", "locl").stdout + project.run("--profile", "locl").stderr
    )


def test_other_folders_and_ignored_files(project):
    project.write(
        {
            "dbt_project.yml": "{name: shop, model-paths: [sql], macro-paths: [lib], test-paths: [checks]}",
            "veritable.yaml": "dialect: duckdb",
            ".dbtignore": "old/\n",
            "sql/m.sql": "select {{ one() }} as v",
            "sql/old/m.sql": "select 2 as v",
            "lib/one.sql": "{% macro one() %}1{% endmacro %}",
            "checks/m.yml": "unit_tests:\n" + one_value("t", "m"),
        }
    )
    assert project.test().statuses == {"t": "passed"}


def test_a_broken_neighbour_costs_no_test(judge, shop):
    shop.write(
        {
            "models/bad.sql": "{% if %}",
            "macros/bad.sql": "{% macro x( %}",
            "seeds/bad.csv": '"',
            "snapshots/bad.sql": "{% snapshot",
        }
    )
    assert judge("select 1 as v", "[{v: 1}]") == "passed"


@pytest.mark.parametrize("text", ["unit_tests: [{name: lost", "unit_test: [{name: lost}]"])
def test_a_file_of_tests_that_cannot_be_read_is_never_green(judge, shop, text):
    judge("select 1 as v", "[{v: 1}]")
    report = shop.write({"models/other.yml": text}).test()
    assert (report.code, report.statuses, report.document["errors"][0]["file"]) == (
        2,
        {"t": "passed"},
        "models/other.yml",
    )


def test_a_profiles_password_is_masked(judge, shop):
    shop.write({"profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, password: hunter2hunter2}}}"})
    judge("select 'hunter2hunter2' as v, '{{ target.password }}' as w", "[{v: a, w: b}]")
    assert "hunter2" not in shop.run("-v").stdout
