"""BigQuery's GoogleSQL, in UTC."""

# Importing a topic registers its rules.
from veritable.dialects.bigquery import aggregates, comparisons, dates, fingerprint, formats, numbers, queries, text  # noqa: F401
from veritable.dialects.bigquery.base import RULES

__all__ = ["RULES"]
