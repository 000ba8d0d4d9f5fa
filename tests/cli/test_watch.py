"""--watch. No test waits for silence: to show that a change reruns nothing, it makes another after it."""

import json
import os
import queue
import shutil
import signal
import threading
import time

import duckdb
import pytest
from dbt.shop import SHOP, one_value, sales
from projects import Report

VULCAN = {
    "config.yaml": "{model_defaults: {dialect: duckdb}, variables: {step: 1}}",
    "macros/twice.py": """
        from sqlmesh import macro

        @macro()
        def twice(evaluator, value):
            return value * 2
        """,
    "macros/thrice.sql": "{% macro thrice(value) %}{{ value }} * 3{% endmacro %}",
    "models/doubled.sql": "MODEL (name s.doubled); SELECT @twice(1) AS v",
    "models/tripled.sql": "MODEL (name s.tripled);\nJINJA_QUERY_BEGIN;\nSELECT {{ thrice(1) }} AS v\nJINJA_END;",
    "models/plain.sql": "MODEL (name s.plain); SELECT 1 AS v",
    "models/codes.sql": "MODEL (name s.codes, kind SEED (path '../seeds/codes.csv'))",
    "seeds/codes.csv": "v\n1\n",
    "models/coded.sql": "MODEL (name s.coded); SELECT typeof(v) AS v FROM s.codes",
    "models/frame.py": """
        import pandas
        from sqlmesh import model
        from helpers.numbers import FOUR

        @model("s.frame", columns={"v": "int"})
        def execute(context, **others):
            return pandas.DataFrame({"v": [FOUR]})
        """,
    "helpers/numbers.py": "FOUR = 4",
    "tests/test_all.yaml": """
        doubled: {model: s.doubled, outputs: {query: [{v: 2}]}}
        tripled: {model: s.tripled, outputs: {query: [{v: 3}]}}
        plain: {model: s.plain, outputs: {query: [{v: 1}]}}
        coded: {model: s.coded, inputs: {s.codes: [{v: 1}]}, outputs: {query: [{v: BIGINT}]}}
        frame: {model: s.frame, outputs: {query: [{v: 4}]}}
        """,
}


class Watching:
    def __init__(self, project, process):
        self.project, self.process, self.lines = project, process, queue.Queue()
        threading.Thread(target=self.listen, args=[os.dup(process.stdout.fileno())], daemon=True).start()

    def listen(self, descriptor):
        with open(descriptor) as output:
            for line in output:
                self.lines.put(line)

    def next(self):
        """The status of each test that ran in the next round."""
        self.last = Report(None, json.loads(self.lines.get(timeout=60)))
        tests = self.last.document["tests"]
        return {test["name"]: test["status"] for test in tests if "not rerun" not in test.get("notes", [])}

    def text(self):
        lines = [self.lines.get(timeout=60)]
        while "Watching for changes" not in lines[-1]:
            lines.append(self.lines.get(timeout=60))
        return "".join(lines)

    def put(self, path, text):
        """In one step, as most editors do."""
        self.project.write({".draft": text})
        os.rename(self.project.folder / ".draft", self.project.folder / path)

    def save(self, path, text):
        self.put(path, text)
        return self.next()

    def edit(self, path, old, new):
        return self.save(path, (self.project.folder / path).read_text().replace(old, new))


@pytest.fixture
def watch(project, start):
    def begin(*arguments):
        watching = Watching(project, start("--watch", "--format", "json", *arguments))
        watching.first = watching.next()
        return watching

    return begin


@pytest.fixture
def pair(plain):
    return plain.write(
        {
            "models/two.sql": "SELECT 2 AS v",
            "a.vt.yaml": "one: {extends: _passes}",
            "b.vt.yaml": "two: {model: two, outputs: {query: {path: two.csv}}}",
            "two.csv": "v\n2\n",
        }
    )


def test_a_file_reruns_the_tests_that_it_bears_on(pair, watch):
    watching = watch()
    assert watching.first == {"one": "passed", "two": "passed"}
    assert watching.save("models/two.sql", "SELECT 3 AS v") == {"two": "failed"}
    assert watching.save("two.csv", "v\n3\n") == {"two": "passed"}
    assert watching.save("a.vt.yaml", "one: {extends: _passes}") == {"one": "passed"}
    assert watching.edit("bases.vt.yaml", "v: 1", "v: 9") == {"one": "failed"}
    assert watching.save("models/endless.sql", "SELECT 1") == {}
    assert watching.save("veritable.yaml", "dialect: duckdb") == {"one": "failed", "two": "passed"}


def test_a_failure_that_was_not_rerun_stays_in_the_totals_and_the_reports(pair, start):
    pair.write({"two.csv": "v\n3\n"})
    watching = Watching(pair, start("--watch", "--junit", "junit.xml"))
    watching.text()
    watching.put("models/one.sql", "SELECT 1 AS v")
    output = watching.text()
    assert output.startswith("\nChanged: models/one.sql\na.vt.yaml\n  PASS  one\n\nFAIL  b.vt.yaml::two\nNot rerun: ")
    assert "\n1 passed, 1 failed in " in output
    assert output.endswith("Reran 1 of 2 tests. Watching for changes; Ctrl-C stops.\n")
    assert "<failure" in (pair.folder / "junit.xml").read_text()


def test_every_way_of_saving_is_seen(pair, watch, tmp_path):
    watching = watch()
    model = pair.folder / "models/two.sql"
    with model.open("r+") as file:
        file.write("SELECT 3")
    assert watching.next() == {"two": "failed"}
    model.rename(model.with_suffix(".sql~"))
    assert watching.next() == {"two": "error"}
    (tmp_path / "outside.sql").write_text("SELECT 2 AS v")
    model.symlink_to(tmp_path / "outside.sql")
    assert watching.next() == {"two": "passed"}
    assert watching.save(tmp_path / "outside.sql", "SELECT 4 AS v") == {"two": "failed"}


def test_folders_come_and_go(pair, watch, tmp_path):
    watching = watch()
    (tmp_path / "new/deep").mkdir(parents=True)
    (tmp_path / "new/deep/c.vt.yaml").write_text("three: {extends: _passes}")
    (tmp_path / "new").rename(pair.folder / "new")
    assert watching.next() == {"three": "passed"}
    assert watching.save("new/deep/c.vt.yaml", "three: {extends: _fails}") == {"three": "failed"}
    shutil.rmtree(pair.folder / "new")
    assert (watching.next(), watching.last.problems) == ({}, {})


@pytest.mark.parametrize(
    ("path", "rerun"), [("b.vt.yaml", {"two"}), ("models/two.sql", {"two"}), ("veritable.yaml", {"one", "two"})]
)
def test_a_broken_file_and_its_repair(pair, watch, path, rerun):
    watching = watch()
    whole = (pair.folder / path).read_text()
    for broken in ("{[", "{[("):
        assert set(watching.save(path, broken)) <= rerun
        assert watching.last.problems != {}
    assert (set(watching.save(path, whole)), watching.last.problems) == (rerun, {})


def test_upstream_models_count_if_they_run_or_give_types(plain, watch):
    plain.write(
        {
            "models/middle.sql": "SELECT v FROM one",
            "models/top.sql": "SELECT typeof(v) AS t FROM middle",
            "a.vt.yaml": """
                typed: {model: top, inputs: {middle: [{v: 1}]}, outputs: {query: [{t: INTEGER}]}}
                chained: {model: top, chain: true, outputs: {query: [{t: INTEGER}]}}
                apart: {model: endless, skip: slow}
                """,
        }
    )
    watching = watch()
    assert watching.save("models/one.sql", "SELECT 1::BIGINT AS v") == {"typed": "failed", "chained": "failed"}
    assert watching.save("models/middle.sql", "SELECT v::INT AS v FROM later") == {
        "typed": "passed",
        "chained": "error",
    }
    assert watching.save("models/later.sql", "SELECT 1 AS v") == {"typed": "passed", "chained": "passed"}


def test_a_file_that_sql_reads_by_name(pair, watch):
    pair.write({"models/one.sql": "SELECT v FROM read_csv('data/*.txt')", "data/a.txt": "v\n1\n"})
    assert watch().save("data/b.txt", "v\n5\n") == {"one": "failed"}


def test_a_fixture_outside_the_project(pair, watch, tmp_path):
    pair.write({"b.vt.yaml": "two: {model: two, outputs: {query: {path: ../two.csv}}}", "../two.csv": "v\n2\n"})
    assert watch().save(tmp_path / "two.csv", "v\n3\n") == {"two": "failed"}


def test_macros_seeds_and_python(project, watch):
    project.write(VULCAN)
    watching = watch()
    assert set(watching.first.values()) == {"passed"}
    # Python may import any macro, and open any file that no model or test names.
    assert watching.edit("macros/twice.py", "* 2", "* 5") == {"doubled": "failed", "frame": "passed"}
    assert watching.edit("macros/thrice.sql", "* 3", "* 5") == {"tripled": "failed", "frame": "passed"}
    assert watching.save("seeds/codes.csv", "v\na\n") == {"coded": "failed"}
    assert watching.save("helpers/numbers.py", "FOUR = 5") == {"frame": "failed"}


def test_a_macro_that_imports_a_helper(project, watch):
    project.write(VULCAN | {"macros/twice.py": VULCAN["macros/twice.py"].replace("2", "__import__('two').TWO")})
    project.write({"two.py": "TWO = 2"})
    assert watch("-k", "doubled", "-k", "plain").save("two.py", "TWO = 3") == {"doubled": "failed"}


def test_rivet(project, watch):
    project.write(
        {
            "rivet.yaml": "{sources: sources, joints: joints, sinks: sinks}",
            "joints/first.sql": "SELECT 1 AS v",
            "joints/copy.py": "# rivet:upstream: [first]\ndef transform(rows):\n    return rows",
            "tests/a.test.yaml": "{name: first, target: first, expected: {columns: [v], rows: [[1]]}}",
            "tests/b.test.yaml": "{name: copy, extends: first, target: copy, scope: assembly}",
        }
    )
    watching = watch()
    watching.put("README.md", "")
    assert watching.edit("joints/copy.py", "return rows", "return 1 / 0") == {"copy": "error"}
    assert watching.save("notes.txt", "") == {"copy": "error"}
    assert watching.save("joints/first.sql", "SELECT 2 AS v") == {"first": "failed", "copy": "error"}
    assert watching.edit("tests/a.test.yaml", "1", "2") == {"first": "passed", "copy": "error"}


def test_starlake(project, watch):
    project.write({"metadata/application.sl.yml": "application: {}"})
    for name in ("a", "b"):
        project.write(
            {
                f"metadata/transform/kpi/{name}.sql": "SELECT v FROM raw.t",
                f"metadata/tests/transform/kpi/{name}/of_{name}/_expected.csv": "v\n1\n",
                f"metadata/tests/transform/kpi/{name}/raw.t.csv": "v\n1\n",
            }
        )
    watching = watch()
    assert watching.save("metadata/transform/kpi/a.sql", "SELECT 2 AS v") == {"of_a": "failed"}
    assert watching.save("metadata/transform/kpi/b.sl.yml", "task: {}") == {"of_b": "passed"}
    assert watching.save("metadata/tests/transform/kpi/b/raw.t.csv", "v\n2\n") == {"of_b": "failed"}
    assert (project.folder / "test-reports/transform/of_a/missing.csv").exists()


def test_a_starlake_input_is_watched_whatever_its_name(project, watch):
    table = "table: {name: hits, pattern: '.*log', attributes: [{name: v, type: long}]}"
    folder = "metadata/tests/load/web/hits/loads"
    project.write(
        {"metadata/load/web/hits.sl.yml": table, f"{folder}/a.log": "v\n1\n", f"{folder}/_expected.csv": "v\n1\n"}
    )
    watching = watch()
    assert watching.first == {"loads": "passed"}
    assert watching.save(f"{folder}/a.log", "v\n2\n") == {"loads": "failed"}


def test_a_build_runs_the_embedded_models_above_it(project, watch):
    project.write(
        {
            "veritable.yaml": "",
            "config.yaml": "model_defaults: {dialect: duckdb}",
            "models/far.sql": "MODEL (name s.far, kind EMBEDDED); SELECT 1 AS v",
            "models/near.sql": "MODEL (name s.near, kind EMBEDDED, columns (v INT)); SELECT v FROM s.far",
            "models/top.sql": "MODEL (name s.top, kind FULL); SELECT v FROM s.near WHERE v = 1",
            "a.vt.yaml": "built: {steps: [build: s.top, not_empty: s.top]}",
        }
    )
    watching = watch()
    assert watching.first == {"built": "passed"}
    assert watching.edit("models/far.sql", "1", "2") == {"built": "failed"}


def test_the_database_of_an_engine(pair, watch, tmp_path):
    for path, value in [(pair.folder / "dwh.duckdb", 1), (tmp_path / "next.duckdb", 5)]:
        with duckdb.connect(path) as database:
            database.execute(f"CREATE MACRO rate() AS {value}")
    pair.write({"models/one.sql": "SELECT rate() AS v"})
    watching = watch("--engine", "dwh.duckdb", "-k", "one")
    assert watching.first == {"one": "passed"}
    (tmp_path / "next.duckdb").rename(pair.folder / "dwh.duckdb")
    assert watching.next() == {"one": "failed"}


def test_writing_in_a_scratch_file_does_not_rerun_for_ever(pair, watch):
    duckdb.connect(pair.folder / "qa.duckdb").close()
    pair.write(
        {
            "veritable.yaml": "sources: {qa: {url: qa.duckdb, scratch: true}}",
            "c.vt.yaml": "job: {source: qa, steps: [given: {t: [{v: 1}]}, not_empty: t]}",
        }
    )
    watching = watch()
    # The file was there before, so its first change counts as the user's.
    assert watching.next() == {"job": "passed"}
    assert watching.save("a.vt.yaml", "one: {extends: _passes}") == {"one": "passed"}


def test_tests_that_write_nothing_are_never_taken_for_a_writer(pair, watch):
    """Each save falls within a round, which lasts until `slow` times out."""
    pair.write({"models/one.sql": "FROM 'data.csv'", "data.csv": "v\n1\n"})
    watching = watch("-k", "one", "-k", "slow")
    watching.put("c.vt.yaml", "slow: {extends: _hangs, timeout: 2, inputs: {t: {query: FROM 'data.csv'}}}")
    time.sleep(1)
    watching.save("data.csv", "v\n1\n")
    time.sleep(1)
    watching.put("data.csv", "v\n3\n")
    assert watching.next().get("one") == "failed" or watching.next().get("one") == "failed"


def test_cat(project, watch):
    project.write(
        {
            "a/t.csv": "v\n1\n",
            "b/t.csv": "v\n1\n",
            "checks.cat.yaml": """
                Output: [yaml, junit]
                Data Sources:
                - {Name: a, Provider: Csv@1, Connection string: a}
                - {Name: b, Provider: Csv@1, Connection string: b}
                Tests:
                - {Name: of_a, Data source: a, Query: "FROM [t.csv] WHERE v > 1", Expectation: set is empty}
                - {Name: of_b, Data source: b, Query: "FROM [t.csv] WHERE v > 1", Expectation: set is empty}
                """,
        }
    )
    watching = watch()
    assert watching.save("a/t.csv", "v\n2\n") == {"of_a": "failed"}
    assert watching.save("b/t.csv", "v\n0\n") == {"of_b": "passed"}


def test_steps(pair, watch):
    pair.write(
        {
            "job.sql": "CREATE TABLE t AS SELECT 1 AS v",
            "c.vt.yaml": "job: {steps: [sql: {file: job.sql}, not_empty: t]}",
            "d.vt.yaml": "built: {steps: [build: two, not_empty: two]}",
        }
    )
    watching = watch()
    assert watching.save("job.sql", "CREATE TABLE t (v INT)") == {"job": "failed"}
    assert watching.save("models/two.sql", "SELECT 2 AS v WHERE false") == {"two": "failed", "built": "failed"}


def test_what_a_run_writes_reruns_nothing(pair, watch):
    pair.write({"c.vt.yaml": "job: {steps: [run: date +%N >> stamps.txt; date +%N > $$.yaml]}"})
    watching = watch("--report", "site", "--junit", "out/junit.xml")
    pair.write({"models/.two.sql.swp": "", "models/two.sql~": "", "models/4913": "", ".git/index": ""})
    for _ in range(2):
        assert watching.save("a.vt.yaml", "one: {extends: _passes}") == {"one": "passed"}
        assert watching.save("job.sh", "") == {"job": "passed"}


def test_a_save_during_a_run_is_not_lost(pair, watch):
    pair.write({"c.vt.yaml": "job: {steps: [run: test -e done || (touch done; echo SELECT 3 AS v > models/two.sql)]}"})
    watching = watch("-j", "1")
    assert (watching.first["two"], watching.next()["two"]) == ("passed", "failed")


def test_tests_that_fail_fast_left_out_run_later(pair, watch):
    pair.write({"a.vt.yaml": "one: {extends: _fails}"})
    watching = watch("--fail-fast")
    assert watching.first == {"one": "failed"}
    assert watching.save("a.vt.yaml", "one: {extends: _passes}") == {"one": "passed", "two": "passed"}


def test_ctrl_c_gives_130_while_waiting_and_while_running(pair, watch, start):
    waiting = watch().process
    pair.write({"a.vt.yaml": "one: {extends: _passes}\nslow: {extends: _hangs}"})
    running = start("--watch")
    assert running.stdout.readline() == b"a.vt.yaml\n"
    for process in (waiting, running):
        process.send_signal(signal.SIGINT)
        assert process.wait(timeout=30) == 130


def test_it_needs_a_project_and_never_updates_expectations(project):
    assert project.test("--watch").code == 2
    done = project.write({"veritable.yaml": ""}).run("--watch", "--update-snapshots")
    assert (done.returncode, done.stderr.split("\n")[0]) == (
        2,
        "error: --watch and --update-snapshots exclude each other",
    )


def test_a_log_file_that_a_model_names_is_watched(plain, watch):
    model = "SELECT v FROM read_csv('access.log')"
    plain.write({"models/one.sql": model, "access.log": "v\n1\n", "a.vt.yaml": "one: {extends: _passes}"})
    assert watch().save("access.log", "v\n2\n") == {"one": "failed"}


def test_a_dbt_macro_reruns_the_tests_that_use_it(project, watch):
    tests = one_value("calls", "calls") + one_value("plain", "plain")
    typed = f"- {{name: typed, model: typed, given: [{sales('[{id: 1}]')}], expect: {{rows: [{{v: INTEGER}}]}}}}"
    project.write(
        SHOP
        | {
            "macros/one.sql": "{% macro one() %}1{% endmacro %}",
            "models/calls.sql": "select {{ one() }} as v",
            "models/plain.sql": "select 1 as v",
            "models/typed.sql": "select typeof(id) as v from {{ ref('sales') }}",
            "models/tests.yml": f"unit_tests:\n{tests}{typed}",
        }
    )
    watching = watch()
    assert watching.first == {"calls": "passed", "plain": "passed", "typed": "passed"}
    assert watching.edit("macros/one.sql", "1", "2") == {"calls": "failed"}
    assert watching.edit("models/sales.sql", "::int", "::bigint") == {"typed": "failed"}
    assert watching.save("models/plain.sql", "select 2 as v") == {"plain": "failed"}
