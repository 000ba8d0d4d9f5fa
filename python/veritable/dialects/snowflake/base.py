"""Snowflake's rule set, and the words in which the other modules state its functions."""

from __future__ import annotations

from veritable.dialects.rules import Rules
from veritable.dialects.shared.catalogue import Catalogue
from veritable.dialects.shared.coercion import Coercion
from veritable.dialects.shared.types import T
from veritable.dialects.snowflake import conversions, types
from veritable.dialects.snowflake.parser import PlainSnowflake

RULES = Rules(parser=PlainSnowflake, storage_type=types.storage_type)
COERCION = Coercion(types.common_type, conversions.convert, conversions.comparable, conversions.as_boolean)
COERCION.install(RULES)

FUNCTIONS = Catalogue(
    RULES,
    conversions={
        "bool": conversions.as_boolean,
        "int": conversions.as_integer,
        "number": conversions.as_number,
        "float": conversions.as_float,
        "text": conversions.as_text,
        "date": conversions.as_date,
        "time": conversions.as_time,
        "timestamp": conversions.as_timestamp,
        "variant": conversions.as_variant,
        "document": conversions.as_document,
    },
    results={
        "float": T.DOUBLE,
        "text": T.VARCHAR,
        "time": T.TIME,
        "timestamp": T.TIMESTAMP,
        "timestamp_ltz": T.TIMESTAMPLTZ,
        "variant": T.VARIANT,
        "number": lambda arguments: conversions.number_type(arguments[0].type),
        **COERCION.results,
    },
)
