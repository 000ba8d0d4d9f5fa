import pytest
from dbt.shop import SHOP


@pytest.fixture
def shop(project):
    return project.write(SHOP)


@pytest.fixture
def judge(shop):
    """Runs one test of the model `m`, and gives "passed" or else its result."""

    def run(sql, expected, *given, more="", flags=(), **environment):
        expect = expected if expected.startswith("{") else f"{{rows: {expected}}}"
        test = f"{{name: t, model: m, given: [{', '.join(given)}], expect: {expect}, {more}}}"
        report = shop.write({"models/m.sql": sql, "models/m.yml": f"unit_tests: [{test}]"}).test(*flags, **environment)
        assert report.document["errors"] == []
        return "passed" if report["t"]["status"] == "passed" else report["t"]

    return run
