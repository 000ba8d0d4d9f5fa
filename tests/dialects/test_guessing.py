"""The columns that a query alone tells of, for a skeleton's invented rows."""

import pytest
from veritable.channel import Message
from veritable.guessing import guess_columns


@pytest.mark.parametrize(
    ("condition", "value"),
    [("> '2024-01-31'", {"value": "2024-02-01"}), ("<> '9999-12-31'", {}), ("<> '0000-00-00'", {})],
)
def test_a_date_without_a_next_day_still_tells_the_type(condition, value):
    tables = [{"name": ["t"], "columns": [], "complete": False}]
    request = Message({"sql": f"SELECT 1 FROM t WHERE valid_to {condition}", "dialect": "mysql", "tables": tables})
    assert guess_columns(request, None)["tables"] == [{"valid_to": {"name": "valid_to", "type": "DATE", **value}}]
