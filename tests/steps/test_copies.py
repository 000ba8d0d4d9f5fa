"""Actions run on a throw-away copy: nothing is lost, and nothing is left."""

import json
import signal
import subprocess
import sys
from pathlib import Path

import pytest
from servers.databases import wait_until

WIPE = {"sql": "DELETE FROM loans"}
IS_EMPTY = {"empty": "loans"}
IS_WHOLE = {"row_count": {"of": "loans", "is": 3}}
# Leaves a child behind, writes down both processes, and waits to be let go.
WAIT = {"run": 'sleep 600 & echo $$ $! > "$RUN.new"; mv "$RUN.new" "$RUN"; until [ -e "$RUN.go" ]; do sleep 0.02; done'}
ENDLESS = "WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT count(*) AS c FROM n"


def waiting_run(site, name="first"):
    """A run that has reached WAIT, and its command's processes."""
    run = site.start(RUN=name)
    wait_until(lambda: (site.folder / name).exists() or run.poll() is not None)
    return run, (site.folder / name).read_text().split()


def is_gone(process):
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[0] == "Z"
    except (FileNotFoundError, ProcessLookupError):
        return True


def test_the_original_outlives_each_outcome(site):
    before = site.database.contents()
    drop = {"run": site.database.command("DROP TABLE loans")}
    site.steps(
        by_sql=[WIPE, IS_EMPTY],
        by_given=[{"given": {"loans": [], "extra": [{"a": 1}]}}, IS_EMPTY],
        by_command=[{"run": site.database.command("DELETE FROM loans")}, IS_EMPTY],
        fails=[WIPE, IS_WHOLE],
        errs=[drop, IS_EMPTY],
        slow_command={"timeout": 1, "steps": [WIPE, {"run": "sleep 600"}]},
        slow_sql={"timeout": 1, "steps": [WIPE, {"sql": f"CREATE TABLE slow AS {ENDLESS}"}, IS_EMPTY]},
        a_fresh_copy=[{"sql": "SELECT 1"}, IS_WHOLE],
        no_copy=[IS_WHOLE],
    )
    report = site.test()
    assert {name: status for name, status in report.statuses.items() if status != "passed"} == {
        "fails": "failed",
        "errs": "error",
        "slow_command": "error",
        "slow_sql": "error",
    }, report.problems
    assert "time" in report["slow_command"]["message"]
    assert "time" in report["slow_sql"]["message"]
    assert site.database.contents() == before
    assert site.leftovers() == []


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_leaves_nothing(site, how):
    before = site.database.contents()
    run, processes = waiting_run(site.steps(it=[WIPE, WAIT]))
    assert site.leftovers()
    run.send_signal(how)
    assert json.loads(run.communicate(timeout=60)[0])["interrupted"]
    assert run.returncode == 130
    assert site.leftovers() == []
    assert site.database.contents() == before
    wait_until(lambda: all(map(is_gone, processes)))


def test_the_next_run_removes_a_killed_runs_copies_and_not_a_live_ones(site):
    site.steps(it=[WIPE, WAIT, {"sql": "SELECT 1"}, IS_EMPTY])
    live, left_behind = waiting_run(site, "live")
    of_the_live_run = set(site.leftovers())
    killed, processes = waiting_run(site, "killed")
    killed.kill()
    killed.communicate()
    assert set(site.leftovers()) > of_the_live_run
    wait_until(lambda: all(map(is_gone, processes)))

    site.write({"next.go": ""})
    assert site.test(RUN="next").code == 0
    assert set(site.leftovers()) == of_the_live_run
    site.write({"live.go": ""})
    live.communicate(timeout=60)
    assert (live.returncode, site.leftovers()) == (0, [])
    wait_until(lambda: all(map(is_gone, left_behind)))


def test_a_check_cannot_write(site):
    before = site.database.contents()
    queries = {"bare": "DELETE FROM loans RETURNING id", "second": "SELECT 1; DELETE FROM loans"}
    queries["in_a_cte"] = "WITH gone AS (DELETE FROM loans RETURNING id) SELECT * FROM gone"
    site.steps(**{name: [{"not_empty": {"query": query}}] for name, query in queries.items()})
    assert set(site.test().statuses.values()) == {"error"}
    site.declare(dwh={"url": "${DWH_URL}", "scratch": True})
    site.steps(**{name: [{"sql": "SELECT 1"}, {"not_empty": {"query": query}}] for name, query in queries.items()})
    assert set(site.test().statuses.values()) == {"error"}
    assert site.database.contents() == before


@pytest.mark.parametrize("kind", ["duckdb", "sqlite"])
def test_sql_cannot_open_the_original_by_its_path(site_on, kind):
    site = site_on(kind)
    before = site.database.contents()
    site.steps(it=[{"sql": f"ATTACH '{site.database.path}' AS real; DELETE FROM real.loans"}, IS_WHOLE])
    assert "ATTACH" in site.test()["it"]["message"]
    assert site.database.contents() == before


def test_a_duckdb_copy_has_its_originals_name_and_log(site_on):
    site = site_on("duckdb")
    crash = "import duckdb, os, sys; c = duckdb.connect(sys.argv[1]); c.execute(sys.argv[2]); os._exit(0)"
    sql = "INSERT INTO loans VALUES (4, 'Ulysses'); CREATE VIEW all_loans AS FROM dwh.main.loans"
    subprocess.run([sys.executable, "-c", crash, site.database.url, sql], check=True)
    before = site.database.contents()
    assert "dwh.duckdb.wal" in before
    site.steps(
        copied=[{"sql": "DELETE FROM dwh.main.loans WHERE id = 1"}, {"row_count": {"of": "all_loans", "is": 3}}],
        read=[{"row_count": {"of": "dwh.main.all_loans", "is": 4}}],
    )
    assert site.test().problems == {}
    assert site.database.contents() == before


def test_a_duckdb_file_that_is_being_written_is_not_copied(site_on):
    site = site_on("duckdb").steps(it=[WIPE, IS_EMPTY])
    with site.database.connect():
        assert "another program has it open for writing" in site.test()["it"]["message"]


def test_a_sqlite_copy_has_what_is_committed_in_the_log(site_on):
    site = site_on("sqlite")
    writer = site.database.connect()
    writer.executescript("PRAGMA journal_mode = WAL; PRAGMA user_version = 7; INSERT INTO loans VALUES (4, 'Ulysses')")
    writer.executescript("BEGIN; INSERT INTO loans VALUES (5, 'Ada')")
    site.steps(
        it=[
            {"run": site.database.command("PRAGMA journal_mode = WAL; DELETE FROM loans WHERE id = 1")},
            {"matches": {"of": {"table": "loans", "columns": "id"}, "to": {"rows": [{"id": id} for id in (2, 3, 4)]}}},
            {"not_empty": {"table": "pragma_user_version", "where": "user_version = 7"}},
        ]
    )
    assert site.test().problems == {}
    writer.execute("COMMIT")
    assert writer.execute("SELECT count(*) FROM loans").fetchone() == (5,)
    writer.close()


def test_a_linked_read_only_file_with_an_odd_name_is_copied(site_on):
    site = site_on("duckdb")
    before = site.database.contents()
    site.database.path.chmod(0o444)
    (site.folder / "o'brien's 100%.duckdb").symlink_to(site.database.path)
    site.declare(dwh="o'brien's 100%.duckdb")
    site.steps(it=[{"run": site.database.command("DELETE FROM loans", "${VERITABLE_SOURCE}")}, IS_EMPTY])
    assert site.test().problems == {}
    assert site.database.contents() == before


def test_a_source_that_cannot_be_copied_is_refused_before_anything_runs(project):
    project.write(
        {
            "veritable.yaml": "sources: {qa: 'odbc:DSN=nowhere'}",
            "a.vt.yaml": """
                it:
                  source: qa
                  steps:
                    - file_absent: ran
                    - run: touch ran
                """,
        }
    )
    error = project.test()["it"]["error"]
    assert (error["message"], error["line"]) == ("an action would change qa, which cannot be copied", 5)
    assert "scratch: true" in error["hint"]
    assert not (project.folder / "ran").exists()


def test_tests_on_a_scratch_source_never_overlap(site):
    alone = {"run": "mkdir busy && sleep 0.05 && rmdir busy"}
    turn = [{"sql": "INSERT INTO loans SELECT max(id) + 1, 'New' FROM loans"}, alone]
    turn += [{"run": site.database.command("UPDATE loans SET title = 'Seen'")}]
    reader = [{"file_absent": "busy/*"}, {"empty": {"table": "loans", "where": "title = 'New'"}}]
    site.declare(dwh={"url": "${DWH_URL}", "scratch": True}, alias={"url": "${DWH_URL}", "scratch": True})
    site.steps(a=turn, b=reader, c={"source": "alias", "steps": turn}, d=reader)
    runs = [site.start("-j", "4") for _ in range(2)]
    reports = [json.loads(run.communicate(timeout=100)[0]) for run in runs]
    assert [test["message"] for report in reports for test in report["tests"] if test["status"] != "passed"] == []
    assert site.database.rows("SELECT count(*) FROM loans") == [(7,)]
    assert site.leftovers() == []
