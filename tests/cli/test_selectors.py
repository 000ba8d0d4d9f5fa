"""--select and --exclude."""

import pytest
from dbt.shop import SHOP, one_value

CHAIN = {"raw/a": "", "mart/b": "a", "mart/c": "b", "side": "a"}


@pytest.fixture
def chain(project):
    """Models that read one another, each with a test that is named after it."""
    project.write(SHOP | {"dbt_project.yml": "{name: shop, profile: shop, models: {shop: {mart: {+tags: money}}}}"})
    for path, parent in CHAIN.items():
        name, dependency = path.split("/")[-1], f"-- {{{{ ref('{parent}') }}}}\n" if parent else ""
        test = one_value(f"t{name}", name, more="config: {tags: [slow]}" if name == "c" else "")
        project.write(
            {f"models/{path}.sql": f"{dependency}select 1 as v", f"models/{path}.yml": f"unit_tests:\n{test}"}
        )
    return project


@pytest.mark.parametrize(
    ("arguments", "tests"),
    [
        ("-s b", "b"),
        ("-s tb side", "b side"),
        ("-s +b", "a b"),
        ("-s a+", "a b c side"),
        ("-s a+1", "a b side"),
        ("-s 1+c", "b c"),
        ("-s @b", "a b c"),
        ("-s a+,+c", "a b c"),
        ("-s tag:money", "b c"),
        ("-s tag:money --exclude tag:slow", "b"),
        ("-s models/mart", "b c"),
        ("-s path:models/raw+ --exclude mart", "a side"),
        ("-s shop.mart.*", "b c"),
        ("-s b.sql", "b"),
        ("-s mart.b.tb unit_test:shop.ta test_name:tc", "a b c"),
        ("--select test_type:unit,unit_test:tc", "c"),
        ("--exclude a+1", "c"),
    ],
)
def test_selectors_as_dbt_has_them(chain, arguments, tests):
    assert sorted(chain.test(*arguments.split()).statuses) == [f"t{name}" for name in tests.split()]


@pytest.mark.parametrize(
    ("selectors", "message"),
    [
        ("b sid", "--select sid names no model and no test"),
        ("state:modified", "no method `state`"),
        ("a,b", "matches none"),
    ],
)
def test_a_selector_that_selects_nothing_is_an_error(chain, selectors, message):
    report = chain.test("--select", selectors)
    assert report.code == 2
    assert message in report.problems["(project 0)"]


@pytest.mark.parametrize(
    "files",
    [
        {
            "veritable.yaml": "",
            "models/s/a.sql": "SELECT 1 AS v",
            "models/s/b.sql": "FROM s.a",
            "models/s/c.sql": "SELECT 1 AS v",
        },
        {
            "config.yaml": "model_defaults: {dialect: duckdb}",
            "veritable.yaml": "",
            "models/a.sql": "MODEL (name s.a); SELECT 1 AS v",
            "models/b.sql": "MODEL (name s.b); SELECT v FROM s.a",
            "models/c.sql": "MODEL (name s.c); SELECT 1 AS v",
        },
    ],
    ids=["plain", "sqlmesh"],
)
def test_the_graph_operators_work_in_other_formats(project, files):
    tests = "".join(f"{name}: {{model: s.{name}, chain: true, outputs: {{query: [{{v: 1}}]}}}}\n" for name in "abc")
    project.write(files | {"a.vt.yaml": tests})
    assert list(project.test("-s", "s.a+").statuses) == ["a", "b"]
    assert list(project.test("--exclude", "+s.b").statuses) == ["c"]
