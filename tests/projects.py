"""Small projects, run through the real binary."""

import json
import os
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# `make sanitize` names its own builds here.
BINARY = Path(os.environ.get("VERITABLE_BINARY", ROOT / "build" / "veritable")).absolute()
IS_SANITIZED = "VERITABLE_SANITIZER" in os.environ
# Settings of the developer's own that would change what a test sees.
PERSONAL = (
    "VIRTUAL_ENV",
    "VERITABLE_",
    "SQLMESH__",
    "VULCAN__",
    "RIVET_",
    "DBT_",
    "NO_COLOR",
    "FORCE_COLOR",
    "XDG_",
    "GITHUB_",
)


@dataclass
class Report:
    code: int
    document: dict

    def __getitem__(self, name):
        (test,) = [test for test in self.document["tests"] if test["name"] == name]
        return test

    @property
    def statuses(self):
        return {test["name"]: test["status"] for test in self.document["tests"]}

    @property
    def problems(self):
        """The message of each test that did not pass, and of each error of the project. Empty for a green run."""
        found = {test["name"]: test["message"] for test in self.document["tests"] if test["status"] != "passed"}
        return found | {f"(project {index})": error["message"] for index, error in enumerate(self.document["errors"])}


class Project:
    def __init__(self, scratch):
        self.folder = scratch / "project"
        self.folder.mkdir()
        self.launcher = []  # A command that runs the binary, such as prlimit.
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(PERSONAL)}
        self.environment |= {"HOME": str(scratch / "home"), "VERITABLE_CACHE": str(scratch / "cache")}

    def write(self, files):
        """Text is dedented and loses its first line break; bytes are written as they are."""
        for name, content in files.items():
            path = self.folder / name
            path.parent.mkdir(parents=True, exist_ok=True)
            is_text = isinstance(content, str)
            path.write_bytes(textwrap.dedent(content).removeprefix("\n").encode() if is_text else content)
        return self

    def run(self, *arguments, **options):
        """`veritable test`, with its text output."""
        return self.veritable("test", *arguments, **options)

    def diff(self, *arguments, **options):
        return self.veritable("diff", *arguments, **options)

    def veritable(self, *arguments, cwd=".", **environment):
        return subprocess.run(
            [*self.launcher, BINARY, *map(str, arguments)],
            cwd=self.folder / cwd,
            env=self.environment | environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    def test(self, *arguments, **options):
        done = self.run("--format", "json", *arguments, **options)
        return Report(done.returncode, json.loads(done.stdout))
