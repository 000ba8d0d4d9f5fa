"""MySQL with its defaults: utf8mb4_0900_ai_ci, the default sql_mode, and UTC."""

# Importing a topic registers its rules.
from veritable.dialects.mysql import aggregates, casts, dates, json, numbers, queries, text  # noqa: F401
from veritable.dialects.mysql.base import RULES

__all__ = ["RULES"]
