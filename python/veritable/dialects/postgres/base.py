"""PostgreSQL's rules, the words of its signatures, and the rules for casts and literals."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.duck import duck
from veritable.dialects.postgres import types as pg
from veritable.dialects.postgres.casts import cast_type, convert
from veritable.dialects.postgres.parser import PlainPostgres
from veritable.dialects.rules import Rules
from veritable.dialects.shared import types
from veritable.dialects.shared.aggregates import AGGREGATES, WINDOW_FUNCTIONS
from veritable.dialects.shared.overloads import Overloads, Parameter
from veritable.dialects.shared.types import T, kind_of

RULES = Rules(PlainPostgres, storage_type=pg.storage_type, warehouse_type=pg.warehouse_type)
RULES.agree(*AGGREGATES, *WINDOW_FUNCTIONS, exp.AnyValue)

_NAIVE = types.TIMESTAMPS - types.ZONED_TIMESTAMPS
_WORDS = {
    "any": Parameter(frozenset(T)),
    "scalar": Parameter(frozenset(T) - pg.JSONS),
    "text": Parameter(types.TEXTS, T.TEXT.into_expr()),
    "bool": Parameter({T.BOOLEAN}, T.BOOLEAN.into_expr()),
    "int": Parameter(pg.INTEGERS, T.INT.into_expr()),
    "bigint": Parameter(pg.INTEGERS, T.BIGINT.into_expr()),
    "numeric": Parameter(pg.EXACT, T.DECIMAL.into_expr()),
    "approximate": Parameter(pg.EXACT | {pg.APPROXIMATE}, pg.APPROXIMATE.into_expr(), converts=True),
    "real": Parameter({T.FLOAT}, T.FLOAT.into_expr()),
    "float": Parameter(pg.NUMBERS, T.DOUBLE.into_expr(), converts=True),
    "number": Parameter(pg.NUMBERS, T.DECIMAL.into_expr()),
    "date": Parameter({T.DATE}, T.DATE.into_expr()),
    "time": Parameter({T.TIME}, T.TIME.into_expr()),
    "naive": Parameter(_NAIVE, T.TIMESTAMP.into_expr()),
    "timestamp": Parameter(_NAIVE | {T.DATE}, T.TIMESTAMP.into_expr(), converts=True),
    "timestamptz": Parameter(pg.MOMENTS, T.TIMESTAMPTZ.into_expr(), converts=True),
    # Any date or timestamp, as the clock shows it in UTC.
    "moment": Parameter(pg.MOMENTS, T.TIMESTAMP.into_expr(), converts=True),
    "interval": Parameter({T.INTERVAL}, T.INTERVAL.into_expr()),
    "array": Parameter({T.ARRAY}),
    "texts": Parameter({T.ARRAY}, types.array_of(T.TEXT)),
    # A map in a fixture without declared types is a struct.
    "json": Parameter(pg.JSONS | {T.STRUCT}, T.JSON.into_expr()),
    "jsonb": Parameter(pg.JSONS | {T.STRUCT}, T.JSONB.into_expr()),
    "bytea": Parameter(types.BINARIES, T.VARBINARY.into_expr()),
    "uuid": Parameter({T.UUID}, T.UUID.into_expr()),
}
FUNCTIONS = Overloads(RULES, _WORDS, convert, pg.common_type)

RULES.type_of(exp.Cast)(lambda node: cast_type(node.this, node.to))
RULES.rewrite(exp.Cast)(lambda node: convert(node.this, node.to))
RULES.type_of(exp.Nullif)(
    lambda node: pg.common_type([node.this, node.expression]) if types.is_integer(node.this) else node.this.type
)


@RULES.type_of(exp.Literal)
def _literal_type(node: exp.Literal) -> exp.DataType | None:
    return None if node.is_string or kind_of(node) in pg.INTEGERS else pg.number_type(node.name)


@RULES.rewrite(exp.Literal)
def _literal(node: exp.Literal) -> exp.Expr | None:
    """DuckDB reads 1e3 as a float."""
    if node.is_string or "e" not in node.name.lower() or kind_of(node) != T.DECIMAL:
        return None
    return duck(f"CAST('{node.to_py():f}' AS {pg.shape_of(node).sql})")


@RULES.rewrite(exp.Column)
def _without_padding(node: exp.Column) -> exp.Expr | None:
    is_stored = kind_of(node) in pg.FIXED_WIDTH and node.table
    return duck("rtrim({0}, ' ')", node.copy()) if is_stored else None
