"""Snowflake with its default parameters, such as WEEK_START=0, and in UTC."""

# Importing a topic registers its rules.
from veritable.dialects.snowflake import aggregates, casts, dates, numbers, queries, text, variants  # noqa: F401
from veritable.dialects.snowflake.base import RULES

__all__ = ["RULES"]
