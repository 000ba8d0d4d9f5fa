"""MySQL's rule set, and the words in which the other modules state its functions."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.mysql import conversions, types
from veritable.dialects.mysql.collation import comparable
from veritable.dialects.mysql.parser import PlainMySQL
from veritable.dialects.mysql.types import Family
from veritable.dialects.rules import Rules
from veritable.dialects.shared.catalogue import Catalogue
from veritable.dialects.shared.coercion import Coercion
from veritable.dialects.shared.types import T

RULES = Rules(parser=PlainMySQL, storage_type=types.storage_type, warehouse_type=types.warehouse_type)
COERCION = Coercion(types.common_type, conversions.convert, comparable, conversions.as_truth)
COERCION.install(RULES)


def _text_like(arguments: list[exp.Expr]) -> exp.DataType:
    """Text keeps the collation of the text it is made from."""
    if any(types.family(argument) is Family.BINARY for argument in arguments):
        return types.text_type("utf8mb4_0900_bin")
    return types.text_type(types.collation_of(*(argument.type for argument in arguments)))


FUNCTIONS = Catalogue(
    RULES,
    conversions={
        "text": conversions.as_text,
        "binary": conversions.as_binary,
        "int": conversions.as_integer,
        "number": conversions.as_number,
        "double": conversions.as_double,
        "date": conversions.as_date,
        "datetime": conversions.as_datetime,
        "time": conversions.as_time,
        "json": conversions.as_json,
        "json_value": conversions.as_json_value,
    },
    results={
        "unsigned": T.UBIGINT,
        "double": T.DOUBLE,
        "text": _text_like,
        "new_text": T.VARCHAR,
        "json_text": types.text_type(types.JSON_COLLATION),
        "binary": T.VARBINARY,
        "datetime": T.DATETIME,
        "time": T.INTERVAL,
        "json": T.JSON,
        "number": lambda arguments: conversions.number_type(arguments[0].type),
        **COERCION.results,
    },
)
