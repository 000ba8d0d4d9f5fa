"""Two results whose columns are of different types."""

import itertools
import json

import duckdb
import pytest


@pytest.mark.parametrize(
    ("text", "sql", "is_same"),
    [
        ('{"b": 1, "a": 2}', "{b: 1, a: 2}", True),
        ('{"a": 2, "b": 1}', "{b: 1, a: 2}", True),
        ('{"b": 2, "a": 1}', "{b: 1, a: 2}", False),
        ('{"z": {"b": 1, "a": 2}, "y": null}', "{z: {b: 1, a: 2}, y: NULL::INT}", True),
        ("[0.5]", "[1 / 2]", True),
        ("[33.3333]", "[100 / 3]", False),
    ],
)
def test_text_is_read_as_the_other_type(project, judge, text, sql, is_same):
    queries = [f"SELECT '{text}' AS v", f"SELECT {sql} AS v"]
    for query, file in zip(queries, ["text.parquet", "typed.parquet"], strict=True):
        duckdb.sql(query).write_parquet(str(project.folder / file))
    assert project.diff("text.parquet", "typed.parquet").returncode == (0 if is_same else 1)
    for model, expected in (queries, reversed(queries)):
        result = judge(model, json.dumps({"query": expected}))
        assert result["status"] == ("passed" if is_same else "failed"), result["message"]


UNLIKE = [
    "7",
    "0.5::DECIMAL(38, 20)",
    "0.25::DOUBLE",
    "true",
    "'word'",
    "'x'::ENUM('x')",
    "'bytes'::BLOB",
    "DATE '2024-01-01'",
    "TIMESTAMP '2024-01-01 10:00:00.5'",
    "TIME '10:00:00.5'",
    "INTERVAL 1 DAY",
    "'[2]'::JSON",
    "[1]",
    "[[1]]",
    "[{x: 1}]",
    "{x: 1}",
    "{y: [1], x: 2, a: {b: 1}}",
    "MAP {'k': [1]}",
]


def test_unlike_values_of_any_two_types_fail(project):
    files = {"veritable.yaml": ""} | {f"models/m{place}.sql": f"SELECT {sql} AS v" for place, sql in enumerate(UNLIKE)}
    tests = {}
    for (place, actual), (_, expected) in itertools.permutations(enumerate(UNLIKE), 2):
        to = {"query": f"SELECT {expected} AS v"}
        tests[f"{actual} for {expected}"] = {"model": f"m{place}", "outputs": {"query": to}}
        tests[f"{actual} to {expected}"] = {
            "steps": [{"matches": {"of": {"query": f"SELECT {actual} AS v"}, "to": to}}]
        }
    report = project.write(files | {"a.vt.yaml": json.dumps(tests, indent=1)}).test()
    assert report.statuses == dict.fromkeys(tests, "failed")


def test_a_struct_is_held_whatever_the_order_of_its_fields(judge):
    result = judge("SELECT {b: 1.5, a: 1} AS v", json.dumps({"query": "SELECT {b: 2.5, a: 1} AS v"}))
    assert (result["status"], result.get("notes")) == ("failed", None)
