import json
from dataclasses import dataclass

import pytest


@dataclass
class Mutants:
    code: int
    document: dict

    def __iter__(self):
        return iter(self.document["mutants"])

    def changes(self, status=None):
        return [f"{one['original']} -> {one['replacement']}" for one in self if status in (None, one["status"])]

    @property
    def places(self):
        return [(one["line"], one["column"], one["original"]) for one in self]

    @property
    def unscored(self):
        return {model["name"]: model["unscored"] for model in self.document["models"] if model["unscored"]}


@pytest.fixture
def mutate(project):
    """Writes the files and runs `veritable mutate`. Every mutant must be at its place, and no file may change."""

    def snapshot():
        return {path: path.read_bytes() for path in project.folder.rglob("*") if path.is_file()}

    def run(files=None, *arguments):
        project.write(files or {})
        before = snapshot()
        done = project.veritable("mutate", "--format", "json", *arguments)
        assert snapshot() == before
        mutants = Mutants(done.returncode, json.loads(done.stdout))
        for mutant in mutants:
            assert edited(project, mutant)
        return mutants

    return run


def edited(project, mutant):
    text = (project.folder / mutant["file"]).read_bytes().decode("utf-8-sig")
    start = sum(len(line) + 1 for line in text.split("\n")[: mutant["line"] - 1]) + mutant["column"] - 1
    assert text.startswith(mutant["original"], start), mutant
    return text[:start] + mutant["replacement"] + text[start + len(mutant["original"]) :]


@pytest.fixture
def by_hand(project):
    """Writes a mutant into its file, and says what `veritable test` makes of it."""

    def judge(mutant):
        path = project.folder / mutant["file"]
        original = path.read_bytes()
        path.write_text(edited(project, mutant))
        code = project.run().returncode
        path.write_bytes(original)
        return {0: "survived", 1: "caught"}[code]

    return judge
