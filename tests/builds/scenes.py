"""Steps, from rows that are written as `a b c; d e f`, with `-` for NULL and `_` for a blank."""


def rows(columns, text):
    cells = [
        [None if cell == "-" else cell.replace("_", " ") for cell in row.split()]
        for row in text.split(";")
        if row.strip()
    ]
    return [dict(zip(columns, row, strict=True)) for row in cells]


def given(table, columns, text):
    """`columns` are names with their types."""
    return {"given": {table: {"columns": columns, "rows": rows(columns, text)}}}


def build(model, **variables):
    return {"build": {"model": model, "vars": variables}}


def holds(table, columns, text):
    if not text:
        return {"empty": table}
    return {"matches": {"of": table, "partial": True, "to": {"rows": rows(columns.split(), text)}}}
