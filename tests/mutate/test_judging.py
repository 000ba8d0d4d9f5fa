import json
import signal
import subprocess
import threading
import time

import duckdb
import psycopg
import pytest
from projects import BINARY
from servers.postgres import postgres_server


def unit(name, model, inputs, expected, more=""):
    return f"{name}: {{model: {model}, inputs: {{{inputs}}}, outputs: {{query: {expected}}}, {more}}}\n"


WEAK = unit("weak", "big", "orders: [{amount: 50}, {amount: 150}]", "[{amount: 150}]")
ON_THE_BOUND = unit("bound", "big", "orders: [{amount: 100}]", "[]", "tags: [edge]")
SHOP = {"veritable.yaml": "", "models/big.sql": "SELECT amount\nFROM orders\nWHERE amount > 100", "big.vt.yaml": WEAK}
DOUBLED = {
    "models/doubled.sql": "SELECT amount * 2 AS amount FROM big",
    "doubled.vt.yaml": unit(
        "chained", "doubled", "orders: [{amount: 100}, {amount: 101}]", "[{amount: 202}]", "chain: true"
    ),
}


def test_an_untested_boundary_survives_until_a_row_is_on_it(mutate):
    weak = mutate(SHOP)
    assert weak.code == 0
    assert list(weak)[1] == {
        "file": "models/big.sql",
        "line": 3,
        "column": 14,
        "original": ">",
        "replacement": ">=",
        "status": "survived",
        "kind": "boundary",
        "model": "big",
        "advice": "a row where `amount` is exactly 100",
    }
    assert weak.document["summary"] == {"score": 33.3, "caught": 1, "survived": 2, "invalid": 0}
    strong = mutate({"bound.vt.yaml": ON_THE_BOUND})
    assert strong.changes("caught") == ["amount > 100 -> TRUE", "> -> >=", "100 -> 99"]


@pytest.mark.parametrize(("minimum", "code"), [("33.3", 0), ("34", 1), ("34%", 1), ("0.34", 1), ("0.5%", 0), ("0", 0)])
def test_the_minimum_score_gates(mutate, minimum, code):
    assert mutate(SHOP, "--min-score", minimum).code == code


def test_a_perfect_score_meets_any_minimum(mutate):
    assert mutate(SHOP | {"bound.vt.yaml": ON_THE_BOUND}, "--min-score", "100").code == 0


@pytest.mark.parametrize("minimum", ["101", "most", "-1"])
def test_a_minimum_must_be_a_percentage(project, minimum):
    done = project.write(SHOP).veritable("mutate", f"--min-score={minimum}")
    assert done.returncode == 2
    assert "it must be a percentage from 0 to 100" in done.stderr


def test_a_mutant_that_does_not_compile_does_not_count(mutate):
    test = unit("it", "days", "stays: [{first: 2024-01-01, last: 2024-01-03, rate: 5}]", "[{cost: 10}]")
    mutants = mutate(
        {"veritable.yaml": "", "models/days.sql": "SELECT (last - first) * rate AS cost FROM stays", "a.vt.yaml": test}
    )
    assert (mutants.changes("invalid"), mutants.changes("caught")) == (["- -> +"], ["* -> /"])
    assert mutants.document["summary"]["score"] == 100


def test_an_error_at_run_time_is_a_catch(mutate):
    test = unit("it", "numbers", "cells: [{text: '7', kind: n}, {text: seven, kind: w}]", "[{n: 7}]")
    query = "SELECT CAST(text AS INT) AS n FROM cells WHERE kind = 'n'"
    mutants = mutate({"veritable.yaml": "", "models/numbers.sql": query, "a.vt.yaml": test})
    assert mutants.changes("caught") == ["kind = 'n' -> TRUE", "'n' -> 'Xn'"]


def test_a_mutant_that_never_ends_is_caught(mutate):
    query = "WITH RECURSIVE r AS (SELECT FALSE AS done UNION ALL SELECT TRUE FROM r WHERE NOT done) SELECT * FROM r"
    test = unit("it", "steps", "", "[{done: false}, {done: true}]")
    mutants = mutate({"veritable.yaml": "", "models/steps.sql": query, "a.vt.yaml": test})
    assert "NOT done -> TRUE" in mutants.changes("caught")


def test_a_model_whose_tests_fail_is_not_scored(mutate, project):
    other = {
        "models/half.sql": "SELECT n / 2 AS n FROM t",
        "half.vt.yaml": unit("wrong", "half", "t: [{n: 4}]", "[{n: 3}]"),
    }
    mutants = mutate(SHOP | other | {"models/idle.sql": "SELECT 1 AS n"})
    assert mutants.code == 1
    assert mutants.unscored == {"half": "its test `wrong` does not pass", "idle": "no selected test runs it"}
    assert {mutant["model"] for mutant in mutants} == {"big"}
    assert [test["id"] for test in mutants.document["failing_tests"]] == ["half.vt.yaml::wrong"]
    shown = project.veritable("mutate").stdout
    assert "FAIL  half.vt.yaml::wrong\nhalf: 1 row changed" in shown
    assert "not scored, as its test `wrong` does not pass: half\n" in shown


@pytest.mark.parametrize(
    ("query", "reason"),
    [
        ("SELECT amount FROM orders LIMIT 1 OFFSET 1", "it has nothing to mutate"),
        ("SELECT (", "its test `weak` does not pass"),
    ],
)
def test_a_run_that_scores_nothing_is_an_error(mutate, query, reason):
    mutants = mutate(SHOP | {"models/big.sql": query})
    assert (mutants.code, mutants.unscored) == (2, {"big": reason})
    assert mutants.document["errors"][0]["message"] == "no model was scored"


def test_with_no_project_the_document_is_still_whole(mutate):
    mutants = mutate()
    assert (mutants.code, list(mutants)) == (2, [])
    assert "there is no project" in mutants.document["errors"][0]["message"]


def test_a_test_that_chains_through_a_model_is_one_of_its_tests(mutate):
    mutants = mutate(SHOP | DOUBLED)
    assert mutants.changes("survived") == []
    assert {model["name"]: model["tests"] for model in mutants.document["models"]} == {"big": 2, "doubled": 1}


@pytest.mark.parametrize(
    ("arguments", "models", "survivors"),
    [
        (["--model", "doubled"], {"doubled"}, 0),
        (["models/doubled.sql"], {"doubled"}, 0),
        (["doubled.vt.yaml"], {"big", "doubled"}, 0),
        (["big.vt.yaml::weak"], {"big"}, 2),
        (["-t", "edge"], {"big"}, 0),
        (["--model", "b*", "--exclude-tag", "edge"], {"big"}, 2),
    ],
)
def test_the_selection_picks_the_tests_and_the_models(mutate, arguments, models, survivors):
    mutants = mutate(SHOP | DOUBLED | {"bound.vt.yaml": ON_THE_BOUND}, *arguments)
    assert ({mutant["model"] for mutant in mutants}, len(mutants.changes("survived"))) == (models, survivors)


def test_shards_divide_the_models_and_not_their_tests(mutate):
    whole = mutate(SHOP | DOUBLED | {"models/aside.sql": "SELECT 1 AS n"})
    assert [list(mutate({}, "--shard", f"{shard}/2")) for shard in (1, 2)] == [list(whole)[:3], list(whole)[3:]]


def test_a_model_that_is_edited_meanwhile_has_no_false_survivor(project):
    edits = "it: {steps: [{given: {orders: [{amount: 150}]}}, {build: big}, {run: sh edit.sh}, {not_empty: big}]}"
    script = "[ -e seen ] && echo 'SELECT amount FROM orders' > models/big.sql; touch seen"
    done = project.write(SHOP | {"big.vt.yaml": edits, "edit.sh": script}).veritable("mutate", "-j1")
    assert done.returncode == 2
    assert "error: the model has changed since the run began\n  --> models/big.sql" in done.stdout


def test_a_skipped_test_catches_nothing(mutate):
    mutants = mutate(SHOP | {"bound.vt.yaml": ON_THE_BOUND.replace("tags: [edge]", "skip: later")})
    assert (mutants.code, len(mutants.changes("survived"))) == (0, 2)


def test_a_column_that_no_test_compares_is_named(mutate):
    test = unit("it", "taxed", "orders: [{net: 10, rate: 2}]", "{partial: true, rows: [{net: 10}]}")
    mutants = mutate(
        {"veritable.yaml": "", "models/taxed.sql": "SELECT net, net * rate AS Tax FROM orders", "a.vt.yaml": test}
    )
    assert [mutant["advice"] for mutant in mutants] == ["the column `Tax`, which no test compares"]


STEPS = """
    built:
      {source}
      steps:
        - given: {{orders: [{{amount: 100}}, {{amount: 101}}]}}
        - build: big
        - row_count: {{of: big, is: 1}}
    a_job:
      steps: [{{run: touch ran}}, {{file_exists: ran}}]
    """


@pytest.mark.parametrize("source", ["", "source: dwh"])
def test_steps_that_build_a_model_are_its_tests(mutate, project, source):
    duckdb.connect(project.folder / "dwh.duckdb").close()
    mutants = mutate(
        SHOP | {"veritable.yaml": "sources: {dwh: dwh.duckdb}", "steps.vt.yaml": STEPS.format(source=source)}
    )
    assert (mutants.code, len(mutants.changes("caught"))) == (0, 3)


def test_no_mutant_is_built_in_a_source_that_is_changed_in_place(mutate, project):
    duckdb.connect(project.folder / "dwh.duckdb").close()
    settings = "sources: {dwh: {url: dwh.duckdb, scratch: true}}"
    mutants = mutate(SHOP | {"veritable.yaml": settings, "steps.vt.yaml": STEPS.format(source="source: dwh")})
    assert len(mutants.changes("survived")) == 2
    assert "the test `built` is left out" in mutants.document["warnings"][0]["message"]


def test_mutants_leave_nothing_in_the_cache(mutate, project):
    project.write(SHOP | {"veritable.yaml": "dialect: snowflake"}).run()
    cache = project.folder.parent / "cache"
    before = set(cache.iterdir())
    assert len(list(mutate())) == 3
    assert set(cache.iterdir()) == before != set()


def test_survivors_are_annotations_under_github_actions(project):
    done = project.write(SHOP).veritable("mutate", GITHUB_ACTIONS="true", GITHUB_WORKSPACE=str(project.folder))
    assert "::warning file=models/big.sql,line=3,col=14,title=Veritable::a mutant survived: `>` as `>=`" in done.stdout


def test_an_interrupted_mutant_has_no_verdict(project):
    waits = "it: {steps: [{given: {orders: [{amount: 150}]}}, {build: big}, {run: sh wait.sh}, {not_empty: big}]}"
    script = "if [ -e unmutated ]; then touch mutated; sleep 60; else touch unmutated; fi"
    project.write(SHOP | {"big.vt.yaml": waits, "wait.sh": script})
    command = [BINARY, "mutate", "--format", "json"]
    with subprocess.Popen(command, cwd=project.folder, env=project.environment, stdout=subprocess.PIPE) as process:
        while not (project.folder / "mutated").exists() and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        document = json.load(process.stdout)
    assert (process.returncode, document["mutants"], document["interrupted"]) == (130, [], True)


@pytest.fixture(scope="module")
def postgres():
    with postgres_server() as url:
        yield url


def test_mutants_run_on_an_engine(mutate, postgres):
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("CREATE FUNCTION cents(int) RETURNS int LANGUAGE sql AS 'SELECT 100 * $1'")
    query = "SELECT cents(last - first) / rate AS cost FROM stays WHERE rate > 0"
    rows = "stays: [{first: 2024-01-01, last: 2024-01-03, rate: 5}, {first: 2024-01-01, last: 2024-01-02, rate: 0}]"
    files = {"veritable.yaml": "dialect: postgres", "models/days.sql": query}
    mutants = mutate(files | {"a.vt.yaml": unit("it", "days", rows, "[{cost: 40}]")}, "--engine", postgres)
    assert (mutants.code, mutants.changes("invalid")) == (0, ["- -> +"])
    assert mutants.changes("caught") == ["/ -> *", "rate > 0 -> TRUE", "> -> >=", "0 -> -1"]


def test_an_engine_that_goes_away_gives_no_score(mutate, postgres):
    with psycopg.connect(postgres, autocommit=True) as admin:
        admin.execute("CREATE DATABASE brief")
    with psycopg.connect(postgres.replace("/postgres?", "/brief?"), autocommit=True) as admin:
        # Each query takes a second, so that the database is dropped while mutants are judged.
        admin.execute("CREATE FUNCTION wait(int) RETURNS int LANGUAGE sql AS 'SELECT $1 FROM pg_sleep($1 - 149)'")

    def drop():
        with psycopg.connect(postgres, autocommit=True) as admin:
            while not admin.execute(
                "SELECT 1 FROM pg_stat_activity WHERE datname = 'brief' AND query ~ '>='"
            ).fetchone():
                time.sleep(0.02)
            admin.execute("DROP DATABASE brief WITH (FORCE)")

    threading.Thread(target=drop, daemon=True).start()
    files = SHOP | {"models/big.sql": "SELECT wait(amount) AS amount FROM orders WHERE amount > 100"}
    mutants = mutate(files, "-j1", "--engine", postgres.replace("/postgres?", "/brief?"))
    assert (mutants.code, list(mutants)) == (2, [])
    assert "no longer passes unmutated" in mutants.document["errors"][0]["message"]


@pytest.mark.parametrize("fault", ["exit 127", "exit 1"], ids=["error", "failure"])
def test_a_test_that_breaks_meanwhile_catches_nothing(project, fault):
    breaks = "it: {steps: [{given: {orders: [{amount: 150}]}}, {build: big}, {run: sh job.sh}, {not_empty: big}]}"
    project.write(SHOP | {"big.vt.yaml": breaks, "job.sh": f"[ -e seen ] && {fault}; touch seen"})
    done = project.veritable("mutate")
    assert done.returncode == 2
    assert "error: the test `it` no longer passes unmutated" in done.stdout


def test_a_credential_in_a_model_is_in_no_mutant(project):
    query = "SELECT amount, 'postgresql://qa:Tu1ip@db/dwh' AS origin FROM orders WHERE amount > 100"
    test = unit("it", "big", "orders: [{amount: 150}]", "{partial: true, rows: [{amount: 150}]}")
    project.write(SHOP | {"models/big.sql": query, "big.vt.yaml": test})
    for arguments in (["-v"], ["--format", "json"]):
        done = project.veritable("mutate", *arguments)
        assert (done.returncode, "Tu1ip" in done.stdout) == (0, False)


def test_a_long_chain_of_unread_ctes(mutate):
    uses = " + ".join(["{0}.amount"] * 8)
    ctes = "".join(f", c{n + 1} AS (SELECT {uses.format(f'c{n}')} AS amount FROM c{n})" for n in range(14))
    query = f"WITH c0 AS (SELECT amount + 1 AS amount FROM orders){ctes} SELECT amount FROM orders WHERE amount > 100"
    assert len(list(mutate(SHOP | {"models/big.sql": query}))) == 3
