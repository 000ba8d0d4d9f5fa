"""The ordinary slips of a person who writes a fixture, and what each is told."""

import pytest

DOUBLED = "SELECT id, amount * 2 AS twice FROM given"


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("{id: 1, amount: 2,5}", "the comma in 2,5 ends the value of `amount`"),
        ("{id: 1, amount: 2,000 }", "the comma in 2,000 ends the value of `amount`"),
        ("{id: 1, amount:2}", "`amount:2` is read as a column's name"),
    ],
)
def test_a_value_that_yaml_cuts_in_two_is_an_error(judge, row, message):
    test = judge(DOUBLED, "[{id: 1, twice: 4}]", f"[{row}]")
    assert (test["status"], test["message"]) == ("error", message)


def test_a_column_may_be_named_by_a_number_and_be_null(judge):
    assert judge('SELECT id, "2024" FROM given', "[{id: 1, 2024: }]", "[{id: 1, 2024: }]")["status"] == "passed"


def test_a_column_that_is_misspelt_in_one_row_is_pointed_out(judge, project):
    judge(DOUBLED, "[{id: 1, twice: 4}, {id: 2}]", "[{id: 1, amount: 2}, {id: 2, amuont: 3}]")
    assert "no query reads `amuont`, and this row has no `amount`" in project.run().stdout
    judge(DOUBLED, "[{id: 1, twice: 4}, {id: 2}]", "[{id: 1, amount: 2, amounts: 1}, {id: 2, amount2: 3}]")
    assert "no query reads" not in project.run().stdout


def test_a_column_that_is_misspelt_throughout_is_found_in_the_test(judge, project):
    judge(DOUBLED, "[]", "[{id: 1, amuont: 2}]")
    assert "did you mean `amuont`? The input has that at a.vt.yaml:4" in project.run().stdout


@pytest.mark.parametrize(
    ("name", "content", "said"),
    [
        ("in.csv", "id, amount\n1, 2\n", '`amount` of given is text because of " 2" at in.csv:2'),
        ("in.jsonl", '\n\n{"id": 1, "amount": "2"}\n', '`amount` of given is text because of "2" at in.jsonl:2'),
        ("in.csv", "id,amount,,\n1,2,,\n", "remove the separator at the end of each line"),
        ("in.parquet", "PAR1", "in.parquet is not YAML, JSON or CSV"),
    ],
)
def test_a_file_that_cannot_be_used_as_it_is_names_the_cause(judge, project, name, content, said):
    project.write({name: content})
    assert judge(DOUBLED, "[]", f"{{path: {name}}}")["status"] == "error"
    assert said in project.run().stdout


def test_a_name_in_another_letter_case_is_suggested(judge, project):
    project.write({"Rows.csv": "id,amount\n"})
    judge(DOUBLED, "[]", "{path: rows.csv}")
    assert "letter case counts here: did you mean `Rows.csv`?" in project.run().stdout


@pytest.mark.parametrize(
    ("rest", "message"),
    [
        ("inputs:\n    given: []\n    outputs: {query: []}", "`outputs` is indented under `inputs`"),
        ("outputs: [{id: 1}]", "`outputs` must be a map, not a list"),
    ],
)
def test_a_key_at_the_wrong_depth_is_named(project, rest, message):
    project.write({"veritable.yaml": "", "models/m.sql": DOUBLED, "a.vt.yaml": f"it:\n  model: m\n  {rest}\n"})
    assert project.test().problems == {"it": message}


ONE = "it:\n  model: s.m\n  outputs: {query: [{id: 1}]}\n"
VULCAN = {
    "config.yaml": "model_defaults: {dialect: duckdb}",
    "models/m.sql": "MODEL (name s.m); SELECT 1 AS id",
    "tests/test_m.yaml": ONE,
}
PLAIN = {"veritable.yaml": "", "models/s/m.sql": "SELECT 1 AS id", "m.vt.yaml": ONE}


@pytest.mark.parametrize("name", ["more.vt.yaml", "tests/more.vt.yaml"])
def test_our_own_tests_are_not_dropped_for_want_of_a_project_file(project, name):
    report = project.write(VULCAN | {name: ONE}).test()
    assert report.code == 2
    assert report.problems == {"(project 0)": "these tests cannot run, because the project has no veritable.yaml"}


@pytest.mark.parametrize("files", [VULCAN, PLAIN], ids=["vulcan", "plain"])
def test_tests_in_a_file_of_the_wrong_name_are_pointed_out(project, files):
    done = project.write(files | {"tests/m_test.yaml": ONE, "tests/rows.yaml": "- {id: 1}"}).run()
    assert (done.returncode, done.stdout.count("this file seems to hold tests, and is not read")) == (0, 1)


def test_a_test_without_a_name_is_told_so(project):
    report = project.write(PLAIN | {"n.vt.yaml": "model: s.m\noutputs: {query: []}"}).test()
    assert report.problems == {"(project 0)": "the test has no name"}


def test_a_misnamed_folder_of_models_is_suspected(project):
    done = project.write({"veritable.yaml": "", "Models/s/m.sql": "SELECT 1 AS id", "m.vt.yaml": ONE}).run()
    assert "no model was found at all: is their folder misnamed?" in done.stdout


def test_a_model_selected_without_its_schema_is_suggested(project):
    assert "did you mean `s.m`?" in project.write(PLAIN).run("--model", "m").stdout
