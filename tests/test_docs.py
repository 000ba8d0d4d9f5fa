"""Runs the manual. A fenced block with a title is a file of that page's project, and a `console` block is a command
with its output, in which durations may differ. A block that `shows` a file is what the commands have left there.
One that `makes` a file is the SQL of that DuckDB database.
The project starts empty, or as the folder that a comment names: `<!-- project: examples/warehouse -->`."""

import re
import shlex
import shutil

import duckdb
import pytest
from projects import ROOT

BLOCK = re.compile(r'^```(\w+)(?: (title|shows|makes)="([^"]+)")?\n(.*?)^```$', re.MULTILINE | re.DOTALL)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
# The reconciliation needs databases: live/test_reconciliation.py makes them and runs it.
EXAMPLES = [path for path in sorted((ROOT / "examples").iterdir()) if path.name != "reconciliation"]


def timeless(output):
    return re.sub(r"\d+ ms|\d+\.\d+ s", "TIME", output).strip()


def name_of(path):
    return str(path.relative_to(ROOT))


@pytest.mark.parametrize("page", [page for page in PAGES if "```console" in page.read_text()], ids=name_of)
def test_the_examples_give_the_output_shown(page, project):
    for folder in re.findall(r"^<!-- project: (\S+) -->$", page.read_text(), re.MULTILINE):
        shutil.copytree(ROOT / folder, project.folder, dirs_exist_ok=True)
    for language, role, path, text in BLOCK.findall(page.read_text()):
        if role == "title":
            project.write({path: text.encode()})
        elif role == "makes":
            duckdb.connect(project.folder / path).execute(text).close()
        elif role == "shows":
            assert (project.folder / path).read_text() == text
        elif language == "console":
            command, _, shown = text.partition("\n")
            assert command.startswith("$ veritable ")
            assert timeless(project.veritable(*shlex.split(command)[2:]).stdout) == timeless(shown)


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    links = re.findall(r"\]\(([^)#:]+)(?:#[^)]*)?\)", BLOCK.sub("", re.sub(r"`[^`\n]+`", "", page.read_text())))
    assert [link for link in links if not (page.parent / link).exists()] == []


@pytest.mark.parametrize("example", EXAMPLES, ids=name_of)
def test_each_example_project_passes(example, project):
    shutil.copytree(example, project.folder, dirs_exist_ok=True)
    report = project.test()
    assert (report.code, report.problems) == (0, {})
