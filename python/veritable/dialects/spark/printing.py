"""`format_string`, which follows Java's Formatter, and `typeof`."""

from __future__ import annotations

import re

from sqlglot import exp

from veritable.dialects.duck import duck
from veritable.dialects.rules import is_guessed, known_type, refuse
from veritable.dialects.shared import text
from veritable.dialects.shared.decimals import Shape
from veritable.dialects.shared.formats import literal_format
from veritable.dialects.shared.types import typed
from veritable.dialects.spark.base import FUNCTIONS
from veritable.dialects.spark.casts import cast, to
from veritable.dialects.spark.types import FLOATING, INTEGRAL, family, holds, named, spelt

_SPECIFIER = re.compile(
    r"%(?:(?P<place>[1-9]\d*)\$)?(?P<flag>-(?=\d)|0(?=\d+[dxX])|,(?=[\d.]*[df]))?(?P<width>[1-9]\d*)?"
    r"(?:\.(?P<places>\d+)(?=[fs]))?(?P<letter>[sdfxX])"
)
_TAKES = {
    "s": ("string", "decimal", "boolean", *INTEGRAL, *FLOATING),
    **dict.fromkeys("dxX", tuple(INTEGRAL)),
    "f": FLOATING,
}
_BITS = {"tinyint": 8, "smallint": 16, "int": 32, "bigint": 64}


def _shown(specifier: re.Match[str], value: exp.Expr) -> exp.Expr:
    flag, width, places, letter = specifier.group("flag", "width", "places", "letter")
    shown = to(value, "string")
    if letter == "f":
        # Java rounds the shortest text half up, and keeps the sign of a small negative number.
        size = typed(duck("abs(CAST({0} AS DOUBLE))", value), named("double"))
        template = (
            "CASE WHEN NOT isfinite({0}) THEN {2} WHEN {3} >= 10 ** {4}"
            " THEN error('cannot translate format_string of so large a float')"
            " ELSE CASE WHEN signbit({0}) THEN '-' ELSE '' END || {1} END"
        )
        digits = to(cast(size, Shape(38, int(places or 6)).type), "string")
        shown = duck(template, value, digits, shown, size, 37 - int(places or 6))
    elif letter in "xX" and family(value) != "void":
        unsigned = duck(f"CAST(CAST({{0}} AS HUGEINT) & {2 ** _BITS[family(value)] - 1} AS UBIGINT)", value)
        shown = duck("printf({0}, {1})", f"%0{width}{letter}" if flag == "0" else f"%{letter}", unsigned)
    elif flag == "0":
        shown = duck("printf({0}, {1})", f"%0{width}d", value)
    absent = ("NULL" if letter == "X" else "null")[: int(places or 6)]
    shown = text.WITH_THOUSANDS(shown) if flag == "," else shown
    shown = duck("left({0}, {1})", shown, int(places)) if places and letter == "s" else shown
    return duck("printf({0}, coalesce({1}, {2}))", f"%{'-' if flag == '-' else ''}{width or ''}s", shown, absent)


@FUNCTIONS.function("format_string|printf(string, any?...) -> string")
def _format_string(template: exp.Expr, *values: exp.Expr) -> exp.Expr:
    parts: list[exp.Expr] = []
    used = 0
    for index, piece in enumerate(re.split(r"(%[^a-zA-Z%]*.?)", literal_format(template, "format_string"))):
        if index % 2 == 0 or piece in ("%%", "%n"):
            parts.append(exp.Literal.string({"%%": "%", "%n": "\n"}.get(piece, piece)))
            continue
        found = _SPECIFIER.fullmatch(piece)
        used += found is None or not found["place"]
        at = int(found["place"] or used) if found else 0
        if found is None or at > len(values) or family(values[at - 1]) not in ("void", *_TAKES[found["letter"]]):
            refuse(template, f"format_string with {piece} for this argument")
        parts.append(_shown(found, values[at - 1].copy()))
    return text.concatenated(*parts)


@FUNCTIONS.function("typeof(any) -> string")
def _typeof(value: exp.Expr) -> exp.Expr:
    kind = known_type(value, "typeof")
    if is_guessed(value) or holds(kind, "unknown") or kind.is_type(exp.DType.CHAR, exp.DType.VARCHAR):
        refuse(value, "typeof of a value whose type is not declared, or has a length")
    # The value stays in the query, where it may be an aggregate.
    return duck("CASE WHEN true OR {1} IS NULL THEN {0} END", spelt(kind), value)
