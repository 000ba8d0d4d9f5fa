"""Inputs that once crashed one of our parsers. `make fuzz` looks for more."""

import pytest

NOTHING = "@DEF(e, @IF(FALSE, 1));"


@pytest.mark.parametrize(
    ("header", "body", "said"),
    [
        ("", NOTHING + "@UNION(@e)", "@UNION has an argument that expands to nothing"),
        ("dialect spark", NOTHING + "@DEDUPLICATE(@e, [a], [b])", "@DEDUPLICATE has an argument that expands to"),
    ],
)
def test_models(project, header, body, said):
    files = {
        "config.yaml": "model_defaults: {dialect: duckdb}",
        "models/m.sql": f"MODEL (name s.m, {header});\n{body}",
        "tests/test_a.yaml": "it: {model: s.m, outputs: {query: []}}",
    }
    done = project.write(files).run()
    assert done.returncode == 1
    assert said in done.stdout
    assert "--> models/m.sql" in done.stdout
