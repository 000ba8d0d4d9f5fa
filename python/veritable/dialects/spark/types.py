"""Spark's types: their families, how two of them meet in ANSI mode, and the DuckDB type that holds each."""

from __future__ import annotations

from collections.abc import Iterable

from sqlglot import exp

from veritable.dialects.settings import settings
from veritable.dialects.shared import types as shared
from veritable.dialects.shared.decimals import MAX_PRECISION, Shape, common_shape, shape_of_type
from veritable.dialects.shared.types import T, array_of, struct_of, type_of
from veritable.dialects.spark.parser import FIELDS

Type = exp.DataType

# The integer types from narrow to wide, each with the precision of its equivalent DECIMAL.
INTEGRAL = {"tinyint": 3, "smallint": 5, "int": 10, "bigint": 20}
FLOATING = ("float", "double")
NUMERIC = (*INTEGRAL, "decimal", *FLOATING)
DATETIME = ("date", "timestamp")
# The kinds of interval: year-month, day-time, and the legacy one that has both.
INTERVALS = ("months", "duration", "interval")
NESTED = ("array", "map", "struct")

PLAIN = {
    **{"void": T.NULL, "boolean": T.BOOLEAN, "string": T.TEXT, "binary": T.VARBINARY, "variant": T.VARIANT},
    **{"tinyint": T.TINYINT, "smallint": T.SMALLINT, "int": T.INT, "bigint": T.BIGINT},
    **{"float": T.FLOAT, "double": T.DOUBLE, "date": T.DATE, "timestamp": T.TIMESTAMP},
    **{"interval": T.INTERVAL, "unknown": T.UNKNOWN},
}
_FAMILIES = {
    **dict.fromkeys((*shared.TEXTS, T.JSON, T.UUID), "string"),
    **dict.fromkeys(shared.BINARIES, "binary"),
    **dict.fromkeys(shared.TIMESTAMPS, "timestamp"),
    **dict.fromkeys((T.DECIMAL, T.INT128, T.UBIGINT), "decimal"),
    **{T.ARRAY: "array", T.MAP: "map", T.STRUCT: "struct"},
    **{kind: name for name, kind in PLAIN.items()},
}
_DUCKDB_NAMES = {
    **{"void": "INTEGER", "string": "VARCHAR", "binary": "BLOB", "variant": "JSON"},
    **dict.fromkeys(INTERVALS, "INTERVAL"),
}


def named(name: str) -> Type:
    """A type without parameters, or an array of one as `string[]`."""
    if name.endswith("[]"):
        return array_of(named(name[:-2]))
    if name in ("months", "duration"):
        return interval_of("year", "month") if name == "months" else interval_of("day", "second")
    return (T.TIMESTAMPNTZ if name == "timestamp_ntz" else PLAIN[name]).into_expr()


def family(subject: exp.Expr) -> str:
    """The name of a type, or of a node's type, without its parameters."""
    kind = subject if isinstance(subject, Type) else subject.type
    if kind is None:
        return "unknown"
    if isinstance(kind.this, exp.Interval):
        return "months" if interval_fields(kind)[0] in FIELDS[:2] else "duration"
    return _FAMILIES.get(kind.this, "unknown")


def interval_of(first: str, last: str) -> Type:
    return Type(this=exp.Interval(unit=exp.IntervalSpan(this=exp.var(first), expression=exp.var(last))))


def interval_fields(kind: Type) -> tuple[str, str]:
    unit = kind.this.unit
    first, last = (unit.this, unit.expression) if isinstance(unit, exp.IntervalSpan) else (unit, unit)
    return first.name.lower(), last.name.lower()


def shape(kind: Type) -> Shape:
    """The digits of an integral or decimal type."""
    if family(kind) in INTEGRAL:
        return Shape(INTEGRAL[family(kind)], 0)
    return shape_of_type(kind) or Shape(10, 0)


def bounded(precision: int, scale: int) -> Type:
    return Shape(min(precision, MAX_PRECISION), min(scale, MAX_PRECISION)).type


def element(subject: exp.Expr) -> Type:
    """The type of an array's elements, or of a map's keys."""
    kind = subject if isinstance(subject, Type) else type_of(subject)
    return kind.expressions[0] if kind.expressions else named("void" if family(kind) == "void" else "unknown")


def map_of(key: Type, value: Type) -> Type:
    return Type(this=T.MAP, expressions=[key.copy(), value.copy()], nested=True)


def map_value(subject: exp.Expr) -> Type:
    kind = subject if isinstance(subject, Type) else type_of(subject)
    return kind.expressions[1] if len(kind.expressions) == 2 else named("unknown")


def fields(subject: exp.Expr) -> list[tuple[str, Type]]:
    kind = subject if isinstance(subject, Type) else type_of(subject)
    return [(column.name, column.args.get("kind") or named("unknown")) for column in kind.expressions]


def is_instant(subject: exp.Expr) -> bool:
    """Whether it is a TIMESTAMP, as against a TIMESTAMP_NTZ."""
    return family(subject) == "timestamp" and not subject.is_type(T.TIMESTAMPNTZ)


def is_zoned(subject: exp.Expr) -> bool:
    """Whether DuckDB holds it as a TIMESTAMPTZ."""
    return bool(settings().timezone) and is_instant(subject)


def parts_of(subject: exp.Expr) -> list[Type]:
    """A type, or a node's, and every type inside it."""
    kind = subject if isinstance(subject, Type) else type_of(subject)
    return [part for part in kind.walk(prune=lambda part: isinstance(part, exp.Interval)) if isinstance(part, Type)]


def holds(subject: exp.Expr, *families: str) -> bool:
    return any(family(part) in families for part in parts_of(subject))


def spelt(kind: Type) -> str:
    """Spark's own spelling of a type."""
    name = family(kind)
    if name == "decimal":
        return "decimal({},{})".format(*shape(kind))
    if name in ("months", "duration"):
        return "interval " + " to ".join(dict.fromkeys(interval_fields(kind)))
    if name == "struct":
        return f"struct<{','.join(f'{key}:{spelt(part)}' for key, part in fields(kind))}>"
    if name in NESTED:
        return f"{name}<{','.join(map(spelt, kind.expressions))}>"
    return "timestamp_ntz" if kind.this == T.TIMESTAMPNTZ else kind.sql().lower() if name == "unknown" else name


def duckdb_type(kind: Type, *, stored: bool = False) -> str:
    """A fixture's TIMESTAMP is `stored` as an instant in every zone, because it may be written with an offset."""
    name = family(kind)
    if is_zoned(kind) or (stored and is_instant(kind)):
        return "TIMESTAMPTZ"
    if name == "decimal":
        return shape(kind).sql
    if name == "array":
        return f"{duckdb_type(element(kind), stored=stored)}[]"
    if name == "map":
        return f"MAP({duckdb_type(element(kind), stored=stored)}, {duckdb_type(map_value(kind), stored=stored)})"
    if name == "struct":
        keyed = ((exp.to_identifier(key, quoted=True).sql(), part) for key, part in fields(kind))
        parts = (f"{key} {duckdb_type(part, stored=stored)}" for key, part in keyed)
        return f"STRUCT({', '.join(parts)})"
    return kind.sql("duckdb") if name == "unknown" else _DUCKDB_NAMES.get(name, name.upper())


def storage_type(kind: Type) -> str | None:
    is_duckdbs = kind.this in (T.JSON, T.UUID, T.INT128, T.UBIGINT)
    return None if is_duckdbs or family(kind) == "unknown" else duckdb_type(kind, stored=True)


def warehouse_type(stored: Type) -> Type:
    """A timestamp without a declared type or an offset is marked as a DATETIME, which counts as a TIMESTAMP."""
    for part in parts_of(stored):
        if part.this in (T.TIMESTAMP, T.TIMESTAMPNTZ):
            part.set("this", T.DATETIME)
    return stored


def common_type(left: Type, right: Type) -> Type | None:
    """The type to which Spark brings two operands, or None if it has none."""
    first, second = family(left), family(right)
    both = {first, second}
    if "void" in both:
        return right if first == "void" else left
    if "unknown" in both:
        return named("unknown")
    if both <= set(NUMERIC):
        return _common_number(left, right)
    if first == second:
        return _common_in_family(left, right)
    if "timestamp" in both and both <= {*DATETIME, "string"}:
        return named("timestamp" if is_instant(left) or is_instant(right) else "timestamp_ntz")
    if "string" not in both or both & {*NESTED, *INTERVALS, "variant"}:
        return None
    other = second if first == "string" else first
    return named("bigint" if other in INTEGRAL else "double" if other in NUMERIC else other)


def _common_number(left: Type, right: Type) -> Type:
    both = {family(left), family(right)}
    if both & set(FLOATING):
        return named("float" if both == {"float"} else "double")
    if "decimal" not in both:
        return named(max(both, key=INTEGRAL.__getitem__))
    wide = common_shape(shape(left), shape(right))
    return bounded(wide.precision, max(wide.scale - max(wide.precision - MAX_PRECISION, 0), 0))


def _common_in_family(left: Type, right: Type) -> Type | None:
    name = family(left)
    if name in ("months", "duration"):
        spanned = sorted((*interval_fields(left), *interval_fields(right)), key=FIELDS.index)
        return interval_of(spanned[0], spanned[-1])
    if name not in NESTED:
        return left if left.this == right.this != T.CHAR else named(name)
    sides = [[kind for _, kind in fields(side)] if name == "struct" else side.expressions for side in (left, right)]
    parts = [kind for pair in zip(*sides, strict=False) if (kind := common_type(*pair)) is not None]
    if not len(parts) == len(sides[0]) == len(sides[1]):
        return None
    if name == "struct":
        return struct_of(zip((key for key, _ in fields(left)), parts, strict=True))
    return array_of(parts[0]) if name == "array" else map_of(*parts)


def widest(kinds: Iterable[Type]) -> Type | None:
    found: Type | None = named("void")
    for kind in kinds:
        found = found and common_type(found, kind)
    return found


def fields_agree(kinds: Iterable[Type]) -> bool:
    """Whether the structs in these types name their fields alike, as the branches of a conditional must."""
    names = {
        tuple(field.name.lower() for field in kind.find_all(exp.ColumnDef))
        for kind in kinds
        if not holds(kind, "void", "unknown")
    }
    return len(names) < 2


def meets_exactly(first: Type, second: Type) -> bool:
    """Where Spark wants the tightest common type, a decimal meets only its own type and the integers that it holds."""
    if first == second or not {family(first), family(second)} <= set(NUMERIC):
        return True
    exact, other = (first, second) if family(first) == "decimal" else (second, first)
    return family(exact) != "decimal" or (family(other) in INTEGRAL and shape(exact).whole >= shape(other).whole)
