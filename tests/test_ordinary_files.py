"""A project of each format, saved as people really save files, has the verdicts of a clean one."""

import re
import textwrap
from pathlib import PurePath

import pytest

ROWS = 'id,name\n1,Zoë\n2,"b,\nc"\n'
SQL = "-- A literal of two lines.\nSELECT id, name FROM t WHERE length('\n') = 1\n"
GIVEN = "inputs: &inputs\n    t: {path: data/in.csv}\n"
TESTS = f"""good: &good
  model: s.m
  {GIVEN}  outputs:
    query: {{path: data/out.csv}}
bad:
  <<: *good
  outputs:
    query: [{{id: 1, name: Zoe}}]
"""
DATA = {"data/in.csv": ROWS, "data/out.csv": ROWS}
LOADS = "metadata/tests/load/d/t"
PROJECTS = {
    "native": {"veritable.yaml": "dialect: postgres\n", "models/s/m.sql": SQL, "a.vt.yaml": TESTS, **DATA},
    "vulcan": {
        "config.yaml": "model_defaults:\n  dialect: {{ env_var('DIALECT') }}\n",
        ".env": "DIALECT=duckdb\n",
        "macros/pick.sql": "{% macro pick() %}\nid, name\n{% endmacro %}\n",
        "models/m.sql": "MODEL (\nname s.m\n);\nJINJA_QUERY_BEGIN;\nSELECT {{ pick() }} FROM t\nJINJA_END;",
        "tests/test_a.yaml": TESTS,
        **DATA,
    },
    "rivet": {
        "rivet.yaml": "sources: sources\njoints: joints\n",
        "sources/t.yaml": "name: t\ntype: source\n",
        "joints/m.sql": "-- rivet:upstream: [t]\n-- rivet:assert: not_null(id)\n" + SQL,
        "tests/a.test.yaml": """
            name: good
            <<: {target: m}
            inputs: {t: {file: data/in.csv}}
            expected: {file: data/out.json}
            ---
            name: bad
            extends: good
            expected: {columns: [id], rows: [[3]]}
            """,
        "data/in.csv": ROWS,
        "data/out.json": '[{"id": 1, "name": "Zoë"},\n{"id": 2, "name": "b,\\nc"}]\n',
    },
    "starlake": {
        "metadata/application.sl.yml": "application: {}\n",
        "metadata/load/d/t.sl.yml": """
            table:
              pattern: t.*
              metadata: {separator: ',', multiline: true, encoding: ENCODING}
              attributes: [&id {name: id, type: int}, {<<: *id, name: name, type: string}]
            """,
        f"{LOADS}/good/t.csv": ROWS,
        f"{LOADS}/good/_expected.csv": ROWS,
        f"{LOADS}/bad/t.csv": ROWS,
        f"{LOADS}/bad/_expected.csv": "id,name\n1,Zoe\n",
    },
    "cat": {
        "a.cat.yaml": """
            Data sources:
            - {Name: files, Provider: Csv@2, Connection string: data/*.csv}
            Tests:
            - &good
              Name: good
              First data source: files
              First query: SELECT id, name FROM "in"
              Second data source: files
              Second query: FROM "out"
              Expectation: sets match
            - {<<: *good, Name: bad, Second query: FROM "out" LIMIT 1}
            """,
        **DATA,
    },
}


def in_capitals(name, text):
    return text.replace("id,name", "ID,Name") if name.endswith(".csv") else text


def with_empty_rows(name, text):
    return "\n" + text.replace("Zoë\n", "Zoë\n\n") + "\n\n"


SAVERS = {
    "byte order mark": lambda name, text: text.encode("utf-8-sig"),
    "CRLF": lambda name, text: text.replace("\n", "\r\n").encode(),
    "UTF-16": lambda name, text: text.replace("ENCODING", "UTF-16").replace("\n", "\r\n").encode("utf-16"),
    "capitals and empty rows": lambda name, text: with_empty_rows(name, in_capitals(name, text)).encode(),
}


def cleaned(files, encoding="UTF-8"):
    return {name: textwrap.dedent(text).replace("ENCODING", encoding) for name, text in files.items()}


@pytest.mark.parametrize("saver", SAVERS)
@pytest.mark.parametrize("form", PROJECTS)
def test_contents(project, form, saver):
    files = cleaned(PROJECTS[form], "UTF-16" if saver == "UTF-16" else "UTF-8")
    report = project.write({name: SAVERS[saver](name, text) for name, text in files.items()}).test()
    assert report.statuses == {"good": "passed", "bad": "failed"}, report.problems


@pytest.mark.parametrize("form", PROJECTS)
def test_paths(project, form, tmp_path):
    project.folder = project.folder.rename(tmp_path / "Zoë's 日本 [a] (1), 100%")
    (tmp_path / "tëmp [x] 'y'").mkdir()

    def renamed(name):
        path = PurePath(re.sub("^data/", "däta 1/", name))
        return (
            str(path.with_suffix(path.suffix.upper()))
            if re.match(r"models|joints|macros|tests|a\.", name)
            else str(path)
        )

    files = {renamed(name): text.replace("data/", "däta 1/") for name, text in cleaned(PROJECTS[form]).items()}
    report = project.write(files).test(LC_ALL="C", TMPDIR=str(tmp_path / "tëmp [x] 'y'"))
    assert report.statuses == {"good": "passed", "bad": "failed"}, report.problems


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("data/in.csv", ROWS.replace("id,name", "id;name"), 'the header is separated by ";", not by ","'),
        ("data/in.csv", "Sales\n" + ROWS, "if it is a title, remove it"),
        ("data/in.csv", "Sales,,\n" + ROWS, "if it is a title, remove it"),
        ("data/in.csv", "sep=,\n" + ROWS, "the first line is Excel's `sep=`"),
        ("data/in.csv", "id,name,\n1,a,\n", "remove the separator at the end of each line"),
        ("data/in.csv", ROWS + ",\n", "data/in.csv:5 has only separators"),
        ("data/out.csv", ROWS + ",\n", "data/out.csv:5 has only separators"),
        ("data/in.csv", ROWS.encode("cp1252"), "the file is not UTF-8 text"),
        ("a.vt.yaml", TESTS.replace("model: ", "model:\u00a0"), "no-break spaces"),
    ],
    ids=lambda value: value if value in DATA else "",
)
def test_the_cause_is_named(project, name, content, said):
    done = project.write(PROJECTS["native"] | {"veritable.yaml": "", name: content}).run("-k", "good")
    assert done.returncode != 0
    assert said in done.stdout


@pytest.mark.parametrize(
    ("settings", "content", "status"),
    [
        ("sep: ';', skiprows: 1, encoding: cp1252", 'Sales\nid;name\n1;Zoë\n2;"b,\nc"'.encode("cp1252"), "passed"),
        ("encoding: utf-8", ROWS.encode("utf-16"), "error"),
    ],
    ids=["as declared", "not as declared"],
)
def test_a_declaration_wins(project, settings, content, status):
    tests = TESTS.replace("in.csv}", f"in.csv, csv_settings: {{{settings}}}}}")
    project.write(PROJECTS["native"] | {"veritable.yaml": "", "a.vt.yaml": tests, "data/in.csv": content})
    assert project.test()["good"]["status"] == status


def test_rows_may_be_json_lines(project):
    files = {"a.vt.yaml": TESTS.replace("in.csv", "in.jsonl"), "veritable.yaml": ""}
    files["data/in.jsonl"] = '{"id": 1, "name": "Zo\\u00eb"}\n{"id": 2, "name": "b,\\nc"}\n'
    assert project.write(PROJECTS["native"] | files).test()["good"]["status"] == "passed"


def test_a_quoted_merge_key_is_a_key(project):
    tests = 'it: {model: m, outputs: {query: [{"<<": 1}]}}'
    project.write({"veritable.yaml": "", "models/m.sql": 'SELECT 1 AS "<<"', "a.vt.yaml": tests})
    assert project.test().statuses == {"it": "passed"}
