"""Snowflake's types. VARIANT, ARRAY and OBJECT are all held as JSON."""

from __future__ import annotations

import enum

from sqlglot import exp

from veritable.dialects.shared import types
from veritable.dialects.shared.coercion import Families
from veritable.dialects.shared.decimals import MAX_PRECISION, Shape, shape_of_type
from veritable.dialects.shared.types import T

BARE_NUMBER = Shape(MAX_PRECISION, 0)
# The scale at which text is read where it meets a NUMBER.
TEXT_SCALE = 5
# A fixture may hold semi-structured values in these types.
NATIVE_NESTED = (T.ARRAY, T.STRUCT, T.MAP)


class Family(enum.Enum):
    NULL = "NULL"
    BOOLEAN = "BOOLEAN"
    NUMBER = "NUMBER"
    FLOAT = "FLOAT"
    TEXT = "VARCHAR"
    BINARY = "BINARY"
    DATE = "DATE"
    TIMESTAMP = "TIMESTAMP"
    TIME = "TIME"
    VARIANT = "VARIANT"
    OTHER = "a value of this type"


_MEMBERS = {
    T.NULL: Family.NULL,
    T.BOOLEAN: Family.BOOLEAN,
    T.DATE: Family.DATE,
    T.TIME: Family.TIME,
    **dict.fromkeys(types.INTEGERS | types.DECIMALS - {T.DECFLOAT}, Family.NUMBER),
    **dict.fromkeys(types.FLOATS, Family.FLOAT),
    **dict.fromkeys((*types.TEXTS, T.UUID), Family.TEXT),
    **dict.fromkeys(types.BINARIES, Family.BINARY),
    **dict.fromkeys(types.TIMESTAMPS, Family.TIMESTAMP),
    **dict.fromkeys((T.VARIANT, T.OBJECT, T.JSON, *NATIVE_NESTED), Family.VARIANT),
}
# Where two families meet, the value of the later one is converted to the earlier.
_PRECEDENCE = (
    *(Family.TIMESTAMP, Family.DATE, Family.TIME, Family.BINARY, Family.BOOLEAN),
    *(Family.FLOAT, Family.NUMBER, Family.TEXT, Family.VARIANT, Family.NULL),
)
_STORAGE = {Family.FLOAT: "DOUBLE", Family.TEXT: "VARCHAR", Family.BINARY: "BLOB", Family.TIME: "TIME"}


_FAMILIES = Families(_MEMBERS, Family.OTHER)
family_of, family, known_family = _FAMILIES.of_type, _FAMILIES.of, _FAMILIES.known
cannot_convert = _FAMILIES.cannot_convert


def scale_of(kind: exp.DataType | None) -> int:
    return (shape_of_type(kind, BARE_NUMBER) or BARE_NUMBER).scale


def scale(node: exp.Expr) -> int:
    return scale_of(node.type)


def number(decimals: int) -> exp.DataType:
    """Precision decides only where a cast overflows, so a computed NUMBER has all of it."""
    return Shape(MAX_PRECISION, min(decimals, MAX_PRECISION - 1)).type if decimals > 0 else T.BIGINT.into_expr()


def zoned(zone: str | None) -> exp.DataType:
    """A TIMESTAMP_TZ whose values all have the offsets of one zone, UTC for None. DuckDB holds only the instant."""
    return exp.DataType(this=T.TIMESTAMPTZ, kind=exp.Literal.string(zone) if zone else None)


def zone_of(kind: exp.DataType | None) -> str:
    return kind.text("kind") if kind is not None else ""


def is_zoned(kind: exp.DataType | None) -> bool:
    return kind is not None and kind.this in types.ZONED_TIMESTAMPS


def common_type(a: exp.DataType, b: exp.DataType) -> exp.DataType:
    """The type of a CASE, COALESCE or UNION of the two."""
    if Family.OTHER in (family_of(a), family_of(b)):
        return T.UNKNOWN.into_expr()
    a, b = sorted((a, b), key=lambda kind: _PRECEDENCE.index(family_of(kind)))
    first, second = family_of(a), family_of(b)
    if second is Family.NULL or a == b:
        return a
    if second is Family.VARIANT and first in (Family.BOOLEAN, Family.FLOAT, Family.NUMBER, Family.VARIANT):
        return T.VARIANT.into_expr()
    if first is Family.NUMBER:
        return number(max(scale_of(a), TEXT_SCALE if second is Family.TEXT else scale_of(b)))
    if first is Family.TIMESTAMP and is_zoned(b):
        return b if zone_of(b) else a if is_zoned(a) else b
    return T.VARCHAR.into_expr() if first is Family.TEXT else a


def storage_type(declared: exp.DataType) -> str | None:
    found = family_of(declared)
    if found is Family.NUMBER:
        # Every integer type is NUMBER(38, 0).
        is_narrow = declared.this in (T.TINYINT, T.SMALLINT, T.INT, T.BIGINT)
        return "BIGINT" if is_narrow else None
    if found is Family.TIMESTAMP:
        return "TIMESTAMPTZ" if is_zoned(declared) else "TIMESTAMP"
    if found is Family.VARIANT and not declared.expressions:
        return "JSON"
    return _STORAGE.get(found)
