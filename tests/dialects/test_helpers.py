"""The SQL that rules write means the same whatever the model's names and text are."""

import ast
import re
from pathlib import Path

import pytest
import veritable.dialects
from dialects.harness import check_corpus

CASES = {
    "mysql": [
        "SELECT DATE(p.t) AS v FROM (SELECT '2024/01/31' AS t, 5 AS m) AS p => [{v: 2024-01-31}]",
        "SELECT CONCAT(f.x) AS v FROM (SELECT 1.5e0 AS x, 'z' AS part) AS f => [{v: '1.5'}]",
        "HEX(REVERSE('e\u0301')) => 'CC8165'",
        r"SUBSTRING_INDEX('é\r\nb', '\n', -1) => 'b'",
    ],
    "snowflake": ["HEX_ENCODE(REVERSE('e\u0301')) => 'CC8165'"],
}


@pytest.mark.parametrize("dialect", CASES)
def test_aliases_and_combining_characters_change_no_answer(dialect: str, tmp_path: Path) -> None:
    (tmp_path / "own.cases").write_text("\n".join(CASES[dialect]), encoding="utf-8")
    check_corpus(tmp_path, dialect, tmp_path / "project")


def test_no_lambda_has_a_name_that_a_model_could_use() -> None:
    sources = (path.read_text(encoding="utf-8") for path in Path(veritable.dialects.__file__).parent.rglob("*.py"))
    strings = (text for source in sources for text in _strings_in(source))
    lists = (found for text in strings for found in re.findall(r"lambda ([\w, ]+):", text))
    assert {name for found in lists for name in found.split(", ") if not name.startswith("vt_")} == set()


def _strings_in(source: str) -> list[str]:
    constants = (node.value for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Constant))
    return [value for value in constants if isinstance(value, str)]
