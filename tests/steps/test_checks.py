"""The cases of checks.yaml, in the sandbox and on each kind of source."""

import functools
from pathlib import Path

import pytest
import yaml
from projects import Project
from servers.databases import DuckDb, Sqlite

HERE = Path(__file__).parent
LIBRARY = (HERE / "library.sql").read_text()
FILES = {
    "library.sql": LIBRARY,
    "members.csv": "id,name,town\n1,Ada,Ely\n2,Bo,\n3,Cy,ely\n",
    "codes.csv": "code,size,kept\n007,1.50,true\n8,2,false\n",
    "stamp.sql": "UPDATE members SET town = '${VERITABLE_NOW}'",
    "models/lenders.sql": "SELECT l.id FROM loans l LEFT JOIN members m ON m.id = l.member WHERE m.name <> 'Bo'",
}


def read_cases(text):
    """By name, the steps as they are spelt, the status and a part of the message."""
    cases = {}
    for name, steps in yaml.compose(text).value:
        key, value = steps.value[-1].value[0]
        outcome = (key.value, value.value) if key.value in ("failed", "error") else ("passed", "")
        if outcome[0] != "passed":
            steps.value.pop()
        steps.flow_style = True
        cases[name.value] = (yaml.serialize(steps, width=10**6).strip(), *outcome)
    return cases


CASES = read_cases((HERE / "checks.yaml").read_text())


@pytest.fixture(scope="module")
def report_on(tmp_path_factory, server):
    @functools.cache
    def run(kind):
        folder = tmp_path_factory.mktemp(kind)
        other = DuckDb(folder / "other.duckdb").execute(LIBRARY)
        sources = {"other": other.url}
        base = "_base: {steps: [sql: {file: library.sql}]}"
        if kind != "sandbox":
            files = {"duckdb": DuckDb(folder / "dwh.duckdb"), "sqlite": Sqlite(folder / "dwh.db")}
            sources["dwh"] = (files.get(kind) or server.new_database()).execute(LIBRARY).url
            base = "_base: {source: dwh}"
        tests = [base, *(f"{name}: {{extends: _base, steps: {steps}}}" for name, (steps, _, _) in CASES.items())]
        settings = yaml.safe_dump({"sources": sources})
        return Project(folder).write(FILES | {"veritable.yaml": settings, "a.vt.yaml": "\n".join(tests)}).test()

    return run


@pytest.mark.parametrize("name", CASES)
@pytest.mark.parametrize("kind", ["sandbox", "duckdb", "sqlite", "postgres"])
def test_case(report_on, kind, name):
    _, status, message = CASES[name]
    test = report_on(kind)[name]
    assert (test["status"], message in test["message"]) == (status, True), test["message"]
