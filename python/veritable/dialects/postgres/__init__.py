"""PostgreSQL 18, in UTC, with the C.UTF-8 collation."""

# Importing a topic registers its rules.
from veritable.dialects.postgres import aggregates, comparisons, dates, formats, numbers, queries  # noqa: F401
from veritable.dialects.postgres.base import RULES

__all__ = ["RULES"]
