"""veritable.yaml, and where models and tests are found."""

import pytest

ONE = "outputs: {query: [{v: 1}]}"


def passing(name, model="one"):
    return f"{name}: {{model: {model}, {ONE}}}\n"


def test_a_models_path_is_its_name(project):
    project.write(
        {
            "veritable.yaml": "models: sql",
            "sql/one.sql": "SELECT 1 AS v",
            "sql/mart/one.sql": "SELECT 2 AS v",
            "sql/lake/gold/two.sql": "SELECT 1 AS v",
            "a.vt.yaml": passing("bare") + passing("in_schema", "MART.one") + passing("in_catalog", "lake.gold.two"),
        }
    )
    assert project.test().statuses == {"bare": "passed", "in_schema": "failed", "in_catalog": "passed"}


def test_tests_are_found_anywhere_but_in_hidden_foreign_and_nested_folders(project):
    folders = ["models", "deep/er", ".hidden", "node_modules", "venv", "nested"]
    project.write({f"{folder}/a.vt.yaml": passing(f"in {folder}") for folder in folders})
    project.write({"veritable.yaml": "", "nested/veritable.yaml": "", "venv/pyvenv.cfg": ""})
    project.write({"models/one.sql": "SELECT 1 AS v", "b.vt.yml": passing("short"), "c.yaml": passing("plain")})
    assert project.test().statuses == dict.fromkeys(["short", "in deep/er", "in models"], "passed")


def test_it_adds_to_another_tools_project(project):
    project.write(
        {
            "rivet.yaml": "{sources: sources, joints: joints, sinks: sinks}",
            "veritable.yaml": "functions: {'unit()': '1'}",
            "joints/one.sql": "SELECT unit() AS v",
            "tests/a.test.yaml": "{name: theirs, target: one, expected: [{v: 1}]}",
            "tests/a.vt.yaml": passing("ours"),
        }
    )
    assert project.test().statuses == {"theirs": "passed", "ours": "passed"}


def test_the_dialect_is_that_of_the_models(judge):
    assert judge("SELECT 3 / 2 AS v", ONE, settings="dialect: postgres")["status"] == "passed"
    assert judge("SELECT 3 / 2 AS v", ONE)["message"] == "model: 1 row changed: `v` is 1.5, expected 1"


def test_unit_tests_need_no_source(judge):
    assert judge("SELECT 1 AS v", ONE, settings="sources: {dwh: '${NEVER_SET}'}")["status"] == "passed"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("dialekt: duckdb", "unknown key `dialekt` in veritable.yaml"),
        ("models: gone", "there is no folder `gone`"),
        ("functions: {twice: x * 2}", "`twice` is not a function's name with its parameters"),
        ("functions: [twice]", "`functions` must be a map, not a list"),
    ],
)
def test_bad_settings_are_a_discovery_error(project, settings, message):
    report = project.write({"veritable.yaml": f"# Settings\n{settings}"}).test()
    (error,) = report.document["errors"]
    assert (report.code, error["message"], error["file"], error["line"]) == (2, message, "veritable.yaml", 2)


def test_a_name_is_unique_in_the_project(project):
    files = {"veritable.yaml": "", "models/one.sql": "SELECT 1 AS v"}
    report = project.write(files | {"a.vt.yaml": passing("twin"), "b.vt.yaml": passing("twin")}).test()
    (error,) = report.document["errors"]
    assert (report.code, error["message"], error["file"]) == (2, "two tests are named `twin`", "b.vt.yaml")
    assert error["hint"] == "the other is at a.vt.yaml:1"


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("ticket: 7", "unknown key `ticket` in a test"),
        ("inputs: {t: {rows: [], ticket: 7}}", "unknown key `ticket` in `t`"),
        ("inputs: {t: {rows: [], path: t.csv}}", "`t` has both `rows` and `path`"),
        ("model: other", "the key `model` is written twice"),
        ("chain: maybe", '`chain` must be true or false, not "maybe"'),
        ("timeout: 0", "`timeout` must be more than 0"),
        ("tags: {a: b}", "`tags` must be a list, not a map"),
        ("vars: {execution_time: soon}", '`execution_time` must be a date or a timestamp, not "soon"'),
    ],
)
def test_a_slip_is_that_tests_error(judge, line, message):
    error = judge("SELECT 1 AS v", line, ONE)["error"]
    assert (error["message"], error["file"], error["line"]) == (message, "a.vt.yaml", 3)


def test_a_test_without_outputs_is_an_error(judge):
    assert judge("SELECT 1 AS v")["message"] == "the test checks nothing: it needs `outputs`, with `query` or `ctes`"


@pytest.mark.parametrize(
    ("query", "message", "line"),
    [
        ("SELECT 1 AS v;\nSELECT 2 AS v", "expected one query, and here is a second statement", 2),
        ("-- To do.", "there is no query", 1),
        ("SELECT 1 AS v\nFROM FROM t", 'syntax error at or near "FROM"', 2),
    ],
)
def test_a_model_is_one_query(judge, query, message, line):
    error = judge(query, ONE)["error"]
    assert (error["message"], error["file"], error["line"]) == (message, "models/model.sql", line)


def test_files_saved_on_windows_are_read(project):
    project.write(
        {
            "veritable.yaml": b"\xef\xbb\xbfmodels: models\r\n",
            "models/one.sql": b"\xef\xbb\xbf-- One.\r\nSELECT v\r\nFROM t\r\n",
            "data/t.csv": b"\xef\xbb\xbfv\r\n1\r\n",
            "a.vt.yaml": b"\xef\xbb\xbfit:\r\n  model: one\r\n  inputs: {t: {path: data\\t.csv}}\r\n  " + ONE.encode(),
        }
    )
    assert project.test().statuses == {"it": "passed"}


@pytest.mark.parametrize(("skip", "status"), [("no", "failed"), ("yes", "skipped"), ("not yet", "skipped")])
def test_skip_takes_yes_and_no(judge, skip, status):
    assert judge("SELECT 1 AS v", "outputs: {query: [{v: 2}]}", f"skip: {skip}")["status"] == status


@pytest.mark.parametrize(("fails", "status"), [("no", "failed"), ("yes", "passed"), ("no luck", "passed")])
def test_fails_takes_yes_and_no(project, fails, status):
    test = f"it: {{steps: [run: {{command: echo no luck; exit 1, fails: {fails}}}]}}"
    assert project.write({"veritable.yaml": "", "a.vt.yaml": test}).test().statuses == {"it": status}


def test_two_files_of_settings_are_an_error(project):
    report = project.write({"veritable.yaml": "", "veritable.yml": ""}).test()
    assert report.document["errors"][0]["message"] == "the project has both veritable.yaml and veritable.yml"


def test_sources_must_differ_in_more_than_letter_case(project):
    report = project.write({"veritable.yaml": "sources: {dwh: a.db, DWH: b.db}"}).test()
    assert report.document["errors"][0]["message"] == "two sources are named `DWH`"
