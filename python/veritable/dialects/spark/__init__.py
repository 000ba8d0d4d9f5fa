"""Spark 4 with ANSI mode on and the session in UTC, and Databricks as its documentation extends that."""

# Importing a topic registers its rules.
from veritable.dialects.spark import (  # noqa: F401
    aggregates,
    arrays,
    dates,
    formats,
    hashes,
    intervals,
    json,
    maps,
    numbers,
    operators,
    patterns,
    queries,
    text,
)
from veritable.dialects.spark.base import RULES
from veritable.dialects.spark.databricks import extended

DATABRICKS_RULES = extended(RULES)

__all__ = ["DATABRICKS_RULES", "RULES"]
