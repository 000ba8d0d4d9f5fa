import contextlib
import os
import subprocess
from pathlib import Path

import pytest


class Disk:
    """A file system of 4 MB on the project's folder, seen only by this project's runs."""

    def __init__(self, project, holder):
        self.enter = ["nsenter", f"--target={holder.pid}", "--user", "--mount", "--preserve-credentials"]
        self.mount_point = project.folder
        project.launcher = [*self.enter, "env", f"--chdir={project.folder}"]
        project.folder = Path(f"/proc/{holder.pid}/root{project.folder}")
        self.filler = project.folder / ".filler"

    def fill(self, leaving=0):
        with contextlib.suppress(OSError):
            self.filler.write_bytes(bytes(5 << 20))
        os.truncate(self.filler, self.filler.stat().st_size - leaving)

    def make_read_only(self):
        subprocess.run([*self.enter, "mount", "-o", "remount,bind,ro", self.mount_point], check=True)


@pytest.fixture
def disk(project):
    script = 'mount -t tmpfs -o size=4m none "$0" && echo mounted && exec cat'
    command = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, project.folder]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        if not holder.stdout.readline():
            pytest.skip("this system lets no user mount a private file system")
        yield Disk(project, holder)


@pytest.fixture(autouse=True)
def temporary(project, tmp_path):
    """The runs' TMPDIR."""
    folder = tmp_path / "temporary"
    folder.mkdir()
    project.environment["TMPDIR"] = str(folder)
    return folder
