"""Which joints a test runs: scopes, targets, sinks, checkpoints, dialects and engines."""

import pytest

LOANS = "inputs: {loans: [{id: 1, days: 20}, {id: 2, days: 3}]}"


@pytest.fixture
def run(rivet):
    """Runs one test in the graph loans -> late -> fines. The body starts on line 2 of its file."""
    rivet.write(
        {
            "joints/late.sql": "SELECT id, days - 14 AS extra FROM loans WHERE days > 14;",
            "joints/money/fines.yaml": "{name: fines, type: sql, sql: 'SELECT id, late.extra * 2 AS fine FROM late'}",
        }
    )
    return lambda *lines: rivet.write({"tests/a.test.yaml": "\n".join(["name: it", *lines])}).test()["it"]


def test_joint_scope_needs_a_fixture_for_each_direct_upstream(run):
    assert run("target: fines", "inputs: {late: [{id: 1, extra: 4}]}", "expected: [{fine: 8}]")["status"] == "passed"
    error = run("target: fines", LOANS, "expected: [{fine: 12}]")["error"]
    assert error["message"] == "the test has no input for `late`, which fines reads"
    assert error["hint"] == "give its rows under `inputs`, or let it run with `scope: assembly`"


def test_assembly_scope_runs_the_ancestors(run):
    result = run("target: fines", "scope: assembly", LOANS, "expected: [{fine: 13}]")
    assert result["message"] == "fines: 1 row changed: `fine` is 12, expected 13"


def test_a_fixture_for_a_middle_joint_replaces_it(run):
    inputs = "inputs: {loans: [{id: 1, days: 20}], late: [{id: 1, extra: 50}]}"
    assert run("target: fines", "scope: assembly", inputs, "expected: [{fine: 100}]")["status"] == "passed"


def test_a_source_without_a_fixture_is_not_taken_to_be_empty(run):
    error = run("target: fines", "scope: assembly", "expected: {rows: []}")["error"]
    assert (error["message"], error["file"]) == (
        "the test has no input for `loans`, which late reads",
        "joints/late.sql",
    )


def test_a_fixture_replaces_a_source_with_its_filter_and_assertions(rivet, run):
    rivet.write(
        {
            "sources/loans.yaml": """
                {name: loans, type: source, catalog: shelf, filter: id > 5,
                 quality: {assertions: [{type: row_count, min: 9}]}}
                """
        }
    )
    assert run("target: loans", "scope: assembly", LOANS, "expected: [{id: 1}, {id: 2}]")["status"] == "passed"
    assert run("target: loans", LOANS)["message"] == "loans is a seed or a source, and has no query to test"


def test_every_target_is_compared_with_its_own_rows(run):
    targets = "targets: {fines: {expected: [{fine: 1}]}, late: {expected: [{extra: 2}]}}"
    assert run("scope: assembly", LOANS, targets)["message"] == (
        "fines: 1 row changed: `fine` is 12, expected 1; late: 1 row changed: `extra` is 6, expected 2"
    )


def test_a_target_without_expected_is_an_error(run):
    result = run("scope: assembly", LOANS, "targets: {fines: {expected: [{fine: 12}]}, late: {}}")
    assert result["message"] == "the target `late` has no `expected`, so nothing is checked for it"


def test_wrong_rows_written_beside_targets_do_not_pass(run):
    result = run("target: late", LOANS, "expected: [{extra: 99}]", "targets: {late: {expected: [{extra: 6}]}}")
    assert result["status"] in ("failed", "error")


def test_an_unknown_target_gets_a_suggestion(run):
    error = run("target: fine", LOANS)["error"]
    assert (error["message"], error["hint"], error["line"]) == ("there is no model `fine`", "did you mean `fines`?", 2)


def test_a_cycle_is_an_error(rivet, run):
    rivet.write({"joints/late.sql": "SELECT * FROM fines"})
    result = run("target: fines", "scope: assembly")
    assert result["message"] == "models depend on each other in a cycle: fines -> late -> fines"


def test_a_broken_joint_costs_only_its_own_tests(rivet, run):
    rivet.write({"joints/torn.sql": "-- rivet:name: torn\nSELECT id,\n  dayz\nFROM loans"})
    assert run("target: late", LOANS, "expected: [{extra: 6}]")["status"] == "passed"
    error = run("target: torn", LOANS)["error"]
    assert error["message"] == 'Referenced column "dayz" not found in FROM clause!'
    assert (error["file"], error["line"], error["column"]) == ("joints/torn.sql", 3, 3)


@pytest.mark.parametrize("kind", ["sink", "checkpoint"])
@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ("", "[{id: 1, days: 20}, {id: 2, days: 3}]"),
        ("columns: [id, {hours: days * 24}]\nfilter: days < 10", "[{id: 2, hours: 72}]"),
        ("limit: 1", "[{id: 1, days: 20}]"),
        ("sql: SELECT max(days) AS longest FROM loans", "[{longest: 20}]"),
    ],
)
def test_sinks_and_checkpoints_give_what_they_would_write(rivet, run, kind, fields, expected):
    rivet.write({"sinks/kept.yaml": f"name: kept\ntype: {kind}\ncatalog: shelf\ntable: t\nupstream: [loans]\n{fields}"})
    assert run("target: kept", LOANS, f"expected: {expected}")["status"] == "passed"


def test_a_joint_is_named_by_its_annotation(rivet, run):
    rivet.write({"sinks/x.sql": "-- rivet:name: kept\n-- rivet:type: sink\n-- rivet:upstream: [loans]\n"})
    assert run("target: kept", LOANS, "expected: [{id: 1}, {id: 2}]")["status"] == "passed"


def test_a_joint_in_another_dialect_gives_its_answer(judge):
    joint = "-- rivet:dialect: postgres\nSELECT days / 7 AS weeks FROM loans"
    assert judge(LOANS, "expected: [{weeks: 2}, {weeks: 0}]", joint=joint)["status"] == "passed"


@pytest.mark.parametrize(
    ("engine", "message"),
    [
        ("local", ""),
        ("duckdb", ""),
        ("cluster", "cluster: an engine of the type databricks cannot be reached from its profile"),
        ("locl", "the profile has no engine `locl`"),
    ],
)
def test_an_engine_must_be_known_and_reachable(judge, engine, message):
    result = judge(f"engine: {engine}", LOANS, "expected: [{id: 1}, {id: 2}]")
    assert (result["status"], result["message"]) == ("error" if message else "passed", message)


def test_the_tests_engine_overrides_the_joints(judge):
    error = judge(LOANS, joint="-- rivet:engine: cluster\nSELECT * FROM loans")["error"]
    assert (error["file"], error["line"]) == ("joints/lent.sql", 1)
    assert error["hint"] == "write `engine: cluster` in the test to connect to it, or `engine: duckdb` to run it here"
    assert judge(LOANS, "engine: duckdb")["status"] == "passed"


def test_the_profile_decides_what_an_engine_is(rivet, judge):
    rivet.write({"../home/.rivet/profiles.yaml": "laptop: {engines: [{name: cluster, type: duckdb}]}"})
    assert judge(LOANS, "engine: cluster")["status"] == "error"
    assert rivet.test("--profile", "laptop").code == 0
    assert rivet.test(RIVET_PROFILE="laptop").code == 0
    assert rivet.test("--profile", "labtop").problems == {"(project 0)": "there is no profile `labtop`"}


@pytest.mark.parametrize("dialect", ["duckdb", "spark"])
def test_a_sinks_columns_are_selected_in_its_dialect(rivet, dialect):
    columns = "['id -- the key', {fee due: id * 2}]"
    rivet.write(
        {
            "sinks/out.yaml": f"{{name: out, type: sink, upstream: [loans], dialect: {dialect}, columns: {columns}}}",
            "tests/a.test.yaml": "{name: it, target: out, inputs: {loans: [{id: 1}]}, expected: [{id: 1, fee due: 2}]}",
        }
    )
    assert rivet.test().problems == {}
