"""Workflow commands under GitHub Actions."""

import json
import re
from urllib.parse import unquote

import pytest

FORGED = "::error::forged\n \u00a0::stop-commands::x\r::add-mask::y ##[error]z"


def commands(output):
    """As the runner reads them."""
    found = []
    for line in re.split("[\r\n]", output):
        if match := re.match(r"\s*::(\S+?)(?: (.*?))?::(.*)", line):
            pairs = [pair.split("=", 1) for pair in (match[2] or "").split(",") if pair]
            found.append({"level": match[1], "message": unquote(match[3])} | {key: unquote(v) for key, v in pairs})
        else:
            assert "##[" not in line
    return found


@pytest.fixture
def actions(plain):
    plain.environment |= {"GITHUB_ACTIONS": "true", "GITHUB_WORKSPACE": str(plain.folder.parent)}
    return plain


def test_each_fault_is_annotated_at_its_place(actions, suite):
    suite(good="passes", idle="skips").write(
        {
            "models/torn.sql": "SELECT\n  nope",
            "a, b.vt.yaml": """
                50% off:
                  model: one
                  outputs: {query: [{v: 2}]}
                torn: {extends: _passes, model: torn}
                """,
            "c.vt.yaml": "\n\n\n[1]",
        }
    )
    found = commands(actions.run().stdout)
    assert [(one["level"], one["file"], one["line"], one["title"]) for one in found] == [
        ("error", "project/c.vt.yaml", "3", "Veritable"),
        ("error", "project/a, b.vt.yaml", "3", "a, b.vt.yaml::50% off"),
        ("error", "project/models/torn.sql", "2", "a, b.vt.yaml::torn"),
    ]
    assert found[1]["message"].startswith("one: 1 row changed: `v` is 1, expected 2\n")


def test_paths_are_relative_to_the_checkout(actions, suite):
    suite(bad="fails").write({".git": ""})
    assert commands(actions.run(cwd="models").stdout)[0]["file"] == "bases.vt.yaml"


def test_json_stays_whole(actions, suite):
    done = suite(bad="fails").run("--format", "json")
    assert (json.loads(done.stdout)["summary"]["failed"], len(commands(done.stderr))) == (1, 1)


def test_there_are_none_elsewhere(suite):
    assert commands(suite(bad="fails").run().stdout) == []


def test_no_text_of_the_users_is_a_command(actions):
    test = {"model": "one", "description": FORGED, "outputs": {"query": [{"v": FORGED}]}}
    actions.write({"a.vt.yaml": json.dumps({FORGED: test}), "a.csv": "v\n##[error]a\n", "b.csv": "v\nb\n"})
    for form in ("text", "json"):
        done = actions.run("--format", form)
        assert [one["file"] for one in commands(done.stdout + done.stderr)] == ["project/a.vt.yaml"]
    assert json.loads(done.stdout)["tests"][0]["name"] == FORGED
    assert commands(actions.run("--x\n" + FORGED).stderr) == []
    assert commands(actions.diff("a.csv", "b.csv").stdout) == []
