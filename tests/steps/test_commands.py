"""`run`, the checks on files, and `extends`, in the sandbox."""

import os
import shutil
import subprocess
import sys

import pytest
from projects import BINARY
from servers.databases import DuckDb


@pytest.fixture
def judge(project):
    """Runs one test, whose steps start on line 3 of its file."""

    def run(*steps, **environment):
        test = "it:\n  steps:\n" + "".join(f"    - {step}\n" for step in steps)
        return project.write({"veritable.yaml": "", "a.vt.yaml": test}).test(**environment)["it"]

    return run


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("'true'", "passed", ""),
        ("echo broken >&2; exit 3", "failed", "exited with 3: broken"),
        ("exit 255", "failed", "exited with 255"),
        ("{command: exit 1, fails: false}", "failed", "exited with 1"),
        ("{command: exit 1, fails: true}", "passed", ""),
        ("{command: 'true', fails: true}", "failed", "should fail, and exited with 0"),
        ("{command: echo login refused, fails: refused}", "failed", "should fail, and exited with 0"),
        ("{command: echo a; echo login refused >&2; exit 1, fails: '^login (refused|denied)$'}", "passed", ""),
        ("{command: echo error 401; exit 1, fails: 401}", "passed", ""),
        ("{command: printf '\\377\\0 refused'; exit 1, fails: refused}", "passed", ""),
        ("{command: seq 900000; echo refused; exit 1, fails: refused}", "passed", ""),
        ("{command: echo disk full; exit 1, fails: refused}", "failed", "does not match `refused`: disk full"),
        ("{command: exit 1, fails: '('}", "error", ""),
        ("{command: ./moved.sh, fails: true}", "error", "could not be run (exit 127)"),
        ("{command: ./moved.sh, fails: '.*'}", "error", "could not be run (exit 127)"),
        ("{command: ./a.vt.yaml, fails: true}", "error", "could not be run (exit 126)"),
        (f"{{command: {sys.executable} moved.py, fails: true}}", "error", "a file is missing"),
        ("{command: sh moved.sh, fails: true}", "error", ""),
        ("{command: . ./moved.sh, fails: true}", "error", ""),
        ("{command: cd moved && ./job.sh, fails: true}", "error", ""),
        ("{command: 'echo \"unclosed', fails: true}", "error", ""),
        ("{command: cat feed.csv, fails: No such file}", "passed", ""),
        ("{command: kill -KILL $$, fails: true}", "error", "signal 9"),
        ("{command: sh -c 'kill -TERM $$'; exit $?, fails: true}", "error", "signal 15"),
        ('{command: \'test "$A,$B,$C" = "007,,no"\', env: {A: 007, B: null, C: no}}', "passed", ""),
        ('test -z "$(cat)"', "passed", ""),
        ("yes | head -1", "passed", ""),
        ("|\n        false\n        true", "passed", ""),
    ],
)
def test_a_commands_outcome(judge, command, status, message):
    test = judge(f"run: {command}")
    assert (test["status"], message in test["message"]) == (status, True), test["message"]


def test_an_action_that_fails_ends_the_test(project, judge):
    test = judge("file_exists: nothing", "run: exit 1", "run: touch later")
    assert test["status"] == "failed"
    assert "no file matches" in test["message"]
    assert not (project.folder / "later").exists()


def test_a_command_runs_in_the_projects_folder_with_an_empty_one_of_its_own(project, judge, tmp_path):
    odd = tmp_path / 'it\'s a [$(odd)] "one"'
    odd.mkdir()
    project.write({"below/kept": ""})
    test = judge(
        'run: test -e veritable.yaml -a -z "$(ls -A "$VERITABLE_TMP")"',
        """run: echo a > ${VERITABLE_TMP}/a.csv; echo 1 >> "${VERITABLE_TMP}/a.csv"; touch '${VERITABLE_TMP}/b'""",
        "row_count: {of: {file: '${VERITABLE_TMP}/a.csv'}, is: 1}",
        "sql: CREATE TABLE t AS FROM read_csv('${VERITABLE_TMP}/a.csv')",
        "matches: {of: t, to: {rows: [{a: 1}]}}",
        "file_exists: ${VERITABLE_TMP}/b",
        cwd="below",
        TMPDIR=str(odd),
    )
    assert test["status"] == "passed", test["message"]
    assert list(odd.iterdir()) == []


def test_a_command_can_open_the_sandbox(judge, tmp_path):
    doubling = DuckDb(tmp_path / "unused").command("UPDATE raw.t SET a = a * 2")
    steps = ["given: {raw.t: [{a: 2}]}", "remember: raw.t", f"run: |\n        {doubling}", "unchanged: raw.t"]
    assert judge(*steps)["message"].endswith("`a` went from 2 to 4")


@pytest.mark.parametrize(
    "sql",
    [
        "COPY (SELECT 1) TO '${VERITABLE_TMP}/../new.csv'",
        "COPY (SELECT 1) TO 'new.csv'",
        "ATTACH 'new.duckdb'",
        "EXPORT DATABASE 'new'",
        "CREATE TABLE t AS FROM read_text('../outside')",
    ],
)
def test_the_sandbox_keeps_sql_in(project, judge, sql):
    project.write({"../outside": "text"})
    assert judge(f"sql: {sql}", "run: 'true'")["status"] == "error"
    assert not list(project.folder.glob("new*"))


@pytest.mark.parametrize(
    ("pattern", "exists"),
    [
        ("in/a.csv", True),
        ("./in/../in/?.csv", True),
        ("in/[!b].csv", True),
        ("in/*/b.csv", False),
        ("in/**/b.csv", True),
        ("in/**/a.csv", True),
        ("**/b.*", True),
        ("in/2024/**", True),
        ("in/2024/*", False),
        ("in/A.csv", False),
        ("in/a.csv/*", False),
        ("out/*.csv", False),
        ("in/a[[]1].csv", True),
        ("hidden/*", False),
        ("hidden/.*", True),
    ],
)
def test_a_pattern(project, pattern, exists):
    project.write(dict.fromkeys(["veritable.yaml", "in/a.csv", "in/a[1].csv", "in/2024/03/b.csv", "hidden/.keep"], ""))
    (project.folder / "in/round").symlink_to(".")
    project.write({"a.vt.yaml": "\n".join(f"{it}: {{steps: [file_{it}: '{pattern}']}}" for it in ("exists", "absent"))})
    assert list(project.test().problems) == ["absent" if exists else "exists"]


@pytest.mark.parametrize(
    ("pattern", "message"),
    [("in", "is a folder"), ("out/", "is a folder"), ("ftp://nowhere.invalid/a", "only here, at s3:// and at gs://")],
)
def test_a_pattern_that_could_never_match_is_an_error(project, judge, pattern, message):
    project.write({"in/a.csv": ""})
    test = judge(f"file_absent: {pattern}")
    assert (test["status"], message in test["message"]) == ("error", True)


@pytest.mark.parametrize("pattern", ["in/*.csv", "in/a.csv", "**/a.csv"])
def test_a_folder_that_cannot_be_read_is_an_error(project, pattern):
    step = "file_absent: '${VERITABLE_TMP}/" + pattern + "'"
    lock = "run: cd $VERITABLE_TMP && mkdir in && touch in/a.csv && chmod 0 in"
    project.write({"veritable.yaml": "", "a.vt.yaml": f"it:\n  steps:\n    - {lock}\n    - {step}"})
    # Root reads anything, until it gives up that right.
    plain = [shutil.which("setpriv"), "--bounding-set=-dac_override,-dac_read_search"] if os.geteuid() == 0 else []
    done = subprocess.run([*plain, BINARY, "test"], cwd=project.folder, env=project.environment, capture_output=True)
    assert done.returncode == 1
    assert b"error: cannot look in" in done.stdout, done


def test_a_base_runs_its_steps_first_and_only_for_its_heirs(project):
    project.write(
        {
            "veritable.yaml": "",
            "a.vt.yaml": """
                _one: {skip: not inherited, steps: [given: {t: [{a: 1}]}]}
                doubled: {extends: _one, steps: [sql: UPDATE t SET a = a * 2, not_empty: {table: t, where: a = 2}]}
                plus_one: {extends: doubled, steps: [sql: UPDATE t SET a = a + 1, not_empty: {table: t, where: a = 3}]}
                as_it_is: {extends: doubled}
                apart: {steps: [not_empty: t]}
                """,
        }
    )
    assert project.test().statuses == dict.fromkeys(["doubled", "plus_one", "as_it_is"], "passed") | {"apart": "error"}


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("uniqe: {of: t, columns: a}", "unknown step `uniqe`"),
        ("empty", "a step is a map with one key"),
        ("{empty: t, where: a > 1}", "a step has one key, and this has `where` beside `empty`"),
        ("empty:", "`empty`"),
        ("empty: [{a: 1}]", "`empty` is a table's name or a map"),
        ("empty: SELECT 1", "a table's name, not a query"),
        ("empty: {table: t, query: SELECT 1}", "needs just one of"),
        ("empty: {table: t, were: a}", "were"),
        ("empty: {table: t, where: }", "`where`"),
        ("empty: {rows: [], source: dwh}", "only a table or a query has a `source`"),
        ("empty: {table: t, source: dwh}", "there is no source `dwh`"),
        ("row_count: {of: t}", "`row_count` needs `is`"),
        ("row_count: {of: t, is: 1.5}", "must be a whole number"),
        ("row_count: {of: t, is: -1}", "`is`"),
        ("row_count: {of: t, is: {min: 2, max: 1}}", "`max` is less than `min`"),
        ("matches: {of: t, to: t, tolerance: much}", "a tolerance is a number or a percentage"),
        ("matches: {of: t, to: t, ordered: true}", "ordered"),
        ("unique: {of: t, columns: []}", "names no column"),
        ("references: {of: t, columns: [a, b], to: t, to_columns: a}", "must name as many columns"),
        ("joins_keep_rows: {}", "takes either `query` or `model`"),
        ("joins_keep_rows: {model: nothing}", "nothing"),
        ("run: {command: 'true', fail: true}", "fail"),
        ("run: {command: 'true', env: {A=B: c}}", "cannot be a variable's name"),
        ("sql: {file: moved.sql}", "moved.sql"),
        ("given: {}", "names no table"),
    ],
)
def test_a_bad_step_is_an_error_at_its_line(judge, step, message):
    test = judge("given: {t: [{a: 1}]}", step, "not_empty: t")
    assert (test["status"], test["error"]["line"]) == ("error", 4)
    assert message in test["message"]


def test_actions_alone_check_nothing(judge):
    assert judge("given: {t: [{a: 1}]}", "sql: DELETE FROM t", "remember: t")["message"] == "the test checks nothing"
