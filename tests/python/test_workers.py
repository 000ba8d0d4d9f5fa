"""The process that runs users' Python: what it survives, what it imports, and which interpreter it is."""

import sys
import venv
from pathlib import Path

import pytest
from python.sources import macro, python_model
from vulcan.pieces import case, model, outcome, run

CALLS_F = model("SELECT @f() AS a")
# Runs after `t`, and needs Python too.
NEXT_TEST = macro("return 1", name="g") | model("SELECT @g() AS a", name="next") | case(name="u", of="s.next")
DIED = "models/m.sql:2: Python {} before it gave a result"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("raise ValueError('no')", "macros/f.py:6: ValueError: no"),
        ("raise KeyboardInterrupt", "macros/f.py:6: KeyboardInterrupt"),
        ("sys.exit(0)", "macros/f.py:6: SystemExit: 0"),
        ("input()", "macros/f.py:6: EOFError: EOF when reading a line"),
        ("os._exit(0)", DIED.format("exited with status 0")),
        ("os.kill(os.getpid(), 9)", DIED.format("was killed by signal 9")),
        ("os.fork() or time.sleep(600); os._exit(3)", DIED.format("exited with status 3")),
        ("print('{' * 1_000_000); os.write(2, b'\\xff\\0'); return 1", "passed"),
        ("sys.stdout.close(); return 1", "passed"),
        ("os.chdir('..'); os.environ.clear(); return 1", "passed"),
    ],
)
def test_unruly_python_costs_at_most_its_own_test(project, body, expected):
    report = run(project, macro(body) | CALLS_F | case() | NEXT_TEST, "-j", "1", "--timeout", "15")
    assert (outcome(report), outcome(report, "u")) == (expected, "passed")


def test_python_that_hangs_is_stopped_and_shown_where_it_was(project):
    report = run(project, macro("time.sleep(600)") | CALLS_F | case() | NEXT_TEST, "-j", "1", "--timeout", "4")
    assert (report["t"]["message"], outcome(report, "u")) == ("timeout: stopped after 4 s", "passed")
    assert 'macros/f.py", line 6' in report["t"]["error"]["detail"]


def test_an_error_carries_the_users_frames_and_what_was_printed(project):
    files = macro("import rates\nprint('looking')\nreturn rates.find()") | {"rates.py": "def find():\n    return 1 / 0"}
    report = run(project, files | CALLS_F)
    assert outcome(report) == "rates.py:2: ZeroDivisionError: division by zero"
    frames = [line.strip() for line in report["t"]["error"]["detail"].splitlines() if line.startswith("  File")]
    assert frames == ['File "macros/f.py", line 8, in f', 'File "rates.py", line 2, in find']
    assert report["t"]["output"] == "looking\n"


def test_one_worker_serves_many_tests_and_leaves_no_bytecode(project):
    files = macro("print(os.getpid(), file=open('workers', 'a'), flush=True); return 1") | CALLS_F
    assert run(project, files | case() | case(name="u"), "-j", "1").code == 0
    first, second = (project.folder / "workers").read_text().split()
    assert first == second
    assert list(project.folder.rglob("__pycache__")) == []


def test_only_the_python_that_a_test_needs_is_imported(project):
    others = macro("return 1", name="other") | python_model("return None", name="other")
    files = {name: "open('imported', 'w')\n" + text for name, text in others.items()}
    assert outcome(run(project, files | macro("return 1") | CALLS_F)) == "passed"
    assert not (project.folder / "imported").exists()


@pytest.fixture
def bare_environment(tmp_path):
    folder = tmp_path / "venv"
    venv.create(folder, symlinks=True)
    return folder


@pytest.mark.parametrize(("variable", "suffix"), [("VIRTUAL_ENV", ""), ("VERITABLE_PYTHON", "/bin/python")])
def test_imports_resolve_in_the_users_environment(project, bare_environment, variable, suffix):
    chosen = {variable: f"{bare_environment}{suffix}"}
    report = run(project, macro("import tariffs; return tariffs.RATE") | CALLS_F, **chosen)
    lacking = f"{bare_environment}/bin/python"
    assert outcome(report) == f"macros/f.py:6: Python cannot import `tariffs`: {lacking} does not have it"

    (packages,) = bare_environment.glob("lib/*/site-packages")
    (packages / "tariffs.py").write_text("RATE = 1")
    assert outcome(project.test(**chosen)) == "passed"


def test_veritable_python_beats_the_active_environment(project, bare_environment):
    files = macro("return repr(os.path.basename(sys.prefix))") | CALLS_F | case(f"[{{a: '{Path(sys.prefix).name}'}}]")
    assert outcome(run(project, files, VERITABLE_PYTHON=sys.executable, VIRTUAL_ENV=str(bare_environment))) == "passed"


def test_a_missing_interpreter_costs_only_the_tests_that_need_it(project, tmp_path):
    absent = tmp_path / "absent"
    files = macro("return 1") | CALLS_F | case() | model("SELECT 1 AS a", name="plain") | case(name="u", of="s.plain")
    report = run(project, files, VERITABLE_PYTHON=str(absent))
    assert outcome(report) == f"models/m.sql:2: cannot start {absent}: No such file or directory"
    assert outcome(report, "u") == "passed"
