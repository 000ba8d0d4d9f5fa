import subprocess
import time

import pytest
from projects import BINARY

FILES = {
    "veritable.yaml": "",
    "models/one.sql": "SELECT 1 AS v",
    "models/endless.sql": "SELECT count(*) AS v FROM range(1000000000000000)",
    "a.vt.yaml": "quick: {model: one, outputs: {query: [v: 1]}}\nstuck: {model: endless, outputs: {query: []}}",
}


@pytest.fixture
def stuck(project, temporary):
    """A run that has a temporary folder and a draft of its report."""
    command = [BINARY, "test", "-k", "stuck", "--report", "out"]
    with subprocess.Popen(command, cwd=project.write(FILES).folder, env=project.environment) as process:
        while not (list(temporary.glob("*/files")) and list(project.folder.glob("out/.veritable-draft-*"))):
            assert process.poll() is None
            time.sleep(0.01)
        yield process
        process.kill()


def test_a_live_runs_folders_stay_and_a_killed_runs_go(project, temporary, stuck):
    def folders_after_a_run():
        assert project.run("-k", "quick", "--report", "out").returncode == 0
        return len(list(temporary.iterdir())), len(list(project.folder.glob("out/.veritable-draft-*")))

    assert folders_after_a_run() == (1, 1)
    stuck.kill()
    stuck.wait()
    assert folders_after_a_run() == (0, 0)


def test_a_folder_that_only_has_such_a_name_stays(project, temporary):
    project.write(FILES | {"../temporary/veritable-backup/files/notes": "", "../elsewhere/veritable.lock": ""})
    (temporary / "veritable-linked").symlink_to("../elsewhere")
    before = set(temporary.parent.rglob("*"))
    assert project.run("-k", "quick").returncode == 0
    assert set(temporary.parent.rglob("*")) == before


def test_with_nowhere_for_them_the_error_says_what_to_set(project):
    error = project.write(FILES).test("-k", "quick", TMPDIR="/dev/null")["quick"]["error"]
    assert error["hint"] == "set TMPDIR to a folder that can be written to"
