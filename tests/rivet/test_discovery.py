"""Where tests are found, and what `extends` hands down."""

import pytest

BASE = """
    name: base
    target: joined
    tags: [smoke]
    compare: unordered
    options: {float_atol: 0.5}
    inputs:
      loans: {rows: [{id: 1, reader: 7}, {id: 2, reader: 7}]}
      readers: {rows: [{reader: 7, fee: 1.0}]}
    expected: {rows: [{id: 2, fee: 1.2}, {id: 1, fee: 1.2}]}
    """


def running(name):
    return f"name: {name}\ntarget: lent\ninputs: {{loans: [{{id: 1}}]}}\n"


@pytest.fixture
def family(rivet):
    return rivet.write(
        {
            "joints/joined.sql": "SELECT id, fee FROM loans JOIN readers USING (reader) ORDER BY id",
            "tests/z.test.yaml": BASE,
        }
    )


def test_tests_are_found_below_tests_and_beside_joints(rivet):
    rivet.write(
        {
            "tests/a.test.yaml": f"---\n{running('first')}---\n{running('second')}---\n",
            "tests/deep/er/b.test.yml": running("deep"),
            "joints/lent.test.yaml": running("beside"),
            "tests/notes.yaml": running("no_test"),
        }
    )
    assert rivet.test().statuses == dict.fromkeys(["first", "second", "deep", "beside"], "passed")


def test_the_manifest_may_name_other_folders(project):
    project.write(
        {
            "rivet.yaml": "{profiles: p.yaml, sources: in, joints: ./logic/, sinks: out, tests: checks}",
            "logic/lent.sql": "FROM loans",
            "checks/a.test.yaml": running("found"),
            "tests/a.test.yaml": running("not_found"),
        }
    )
    assert project.test().statuses == {"found": "passed"}


@pytest.mark.parametrize(
    ("document", "message", "line"),
    [
        (running("sound"), "two tests are named `sound`", 1),
        ("target: lent", "a test must be a map with a `name`", 1),
        ("- name: listed", "a test must be a map with a `name`", 1),
        ("name: torn\n\ttarget: lent", "not valid YAML: found a tab character that violates indentation", 2),
    ],
)
def test_an_unreadable_file_is_a_discovery_error_and_others_still_run(rivet, document, message, line):
    report = rivet.write({"tests/a.test.yaml": running("sound"), "tests/b.test.yaml": document}).test()
    (error,) = report.document["errors"]
    assert (report.code, report.statuses) == (2, {"sound": "passed"})
    assert (error["message"], error["file"], error["line"]) == (message, "tests/b.test.yaml", line)


def test_a_test_without_a_target_is_an_error(rivet):
    report = rivet.write({"tests/a.test.yaml": "name: aimless"}).test()
    assert (report.code, report.problems) == (1, {"aimless": "`target` is missing: it must be text"})


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ("", ""),
        ("compare: exact", "joined: only the order of the rows differs, from row 1 on"),
        ("options: {}", "joined: 2 rows changed: `fee` is 1.0, expected 1.2"),
        ("inputs: {readers: [{reader: 7, fee: 2.5}]}", "joined: 2 rows changed: `fee` is 2.5, expected 1.2"),
        ("expected: {rows: []}", "joined: 2 rows unexpected"),
        ("target: lent\nexpected: [{id: 1, reader: 7}, {id: 2, reader: 7}]", ""),
        ("targets: {lent: {expected: [{id: 1}]}}", "lent: 1 row unexpected"),
    ],
)
def test_what_the_child_writes_wins(family, own, message):
    report = family.write({"tests/a.test.yaml": f"name: child\nextends: base\n{own}"}).test()
    assert (report["child"]["message"], report["base"]["status"]) == (message, "passed")


def test_extends_works_to_any_depth(family):
    heirs = [f"name: heir{n}\nextends: heir{n - 1}" for n in range(1, 6)]
    first = "name: heir0\nextends: base\ninputs: {loans: [{id: 2, reader: 7}]}"
    report = family.write({"tests/a.test.yaml": "\n---\n".join([*heirs, first])}).test("-k", "heir5")
    assert report.problems == {"heir5": "joined: 1 row missing"}


def test_tags_are_inherited_unless_written(family):
    family.write({"tests/a.test.yaml": "name: same\nextends: base\n---\nname: none\nextends: base\ntags: []"})
    assert set(family.test("-t", "smoke").statuses) == {"base", "same"}


def test_a_selected_file_finds_its_base_in_another(family):
    family.write({"tests/a.test.yaml": "name: child\nextends: base"})
    assert family.test("tests/a.test.yaml").statuses == {"child": "passed"}


def test_a_bad_base_costs_only_its_heirs(family):
    family.write({"tests/a.test.yaml": "name: lost\nextends: bace\n---\nname: own\nextends: own"})
    report = family.test()
    assert report.code == 1
    assert report.problems == {
        "lost": "there is no test `bace` to extend",
        "own": "`extends` goes round in a circle through `own`",
    }
    assert (report["lost"]["error"]["hint"], report["lost"]["error"]["line"]) == ("did you mean `base`?", 2)


@pytest.mark.parametrize("manifest", ["sinks: sinks\njoints: joints", "\n{sinks: sinks}"])
def test_a_missing_folder_of_joints_is_named(project, manifest):
    error = project.write({"rivet.yaml": manifest.encode(), "tests/a.test.yaml": running("it")}).test()["it"]["error"]
    assert error["message"] == "the joint `lent` was not found: there is no folder `joints`"
    assert (error["file"], error["line"]) == ("rivet.yaml", 2)


@pytest.mark.parametrize("key", ["sources", "joints", "sinks", "tests", "quality"])
def test_a_misspelt_folder_is_an_error(rivet, key):
    files = {"rivet.yaml": f"profiles: profiles.yaml\n{key}: {key.title()}", f"{key}/.keep": ""}
    report = rivet.write(files | {"tests/a.test.yaml": running("it")}).test()
    error = report.document["errors"][0]
    assert (report.code, error["line"], error["hint"]) == (2, 2, f"did you mean `{key}`?")


def test_a_missing_folder_of_checks_gets_a_warning(rivet):
    done = rivet.write({"rivet.yaml": "quality: checks", "tests/a.test.yaml": running("it")}).run()
    assert done.returncode == 0
    assert "there is no folder `checks`" in done.stdout + done.stderr


def test_a_missing_folder_of_tests_is_named(rivet):
    assert "checks was not read: there is no such folder" in rivet.write({"rivet.yaml": "tests: checks"}).run().stdout
