"""What differs between dbt's adapters, as far as a template can tell."""

from __future__ import annotations

import re
from dataclasses import dataclass

# An adapter takes the macros of its parent where it has none of its own.
_PARENTS = {"redshift": "postgres", "databricks": "spark", "sqlserver": "fabric", "synapse": "fabric"}
_BACKTICKS = ("bigquery", "spark", "mysql", "mariadb", "clickhouse")
_TYPE_NAMES = {
    "bigquery": {"TEXT": "STRING", "FLOAT": "FLOAT64", "INTEGER": "INT64"},
    "spark": {},
    "athena": {"STRING": "VARCHAR", "TEXT": "VARCHAR"},
    "trino": {"STRING": "VARCHAR", "TEXT": "VARCHAR", "FLOAT": "DOUBLE"},
    "fabric": {"STRING": "VARCHAR(8000)", "TIMESTAMP": "DATETIME2(6)", "INTEGER": "INT", "BOOLEAN": "BIT"},
    "clickhouse": {"STRING": "String", "TIMESTAMP": "DateTime", "FLOAT": "Float32", "INTEGER": "Int32"},
}
# Words that some warehouse does not take for a table's or a schema's name unless they are quoted.
_RESERVED = re.compile(
    "all|and|any|array|as|both|case|check|column|create|current|default|desc|end|from|full|grant|groups?|in|into|is"
    "|join|left|like|limit|new|not|null|offset|on|or|order|primary|range|references|right|rows?|select|set|table|to"
    "|union|unique|user|using|values|when|where|window|with",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Adapter:
    type: str

    @property
    def lineage(self) -> list[str]:
        return [self.type, *([_PARENTS[self.type]] if self.type in _PARENTS else [])]

    def is_a(self, *types: str) -> bool:
        return any(name in types for name in self.lineage)

    def quote(self, name: str) -> str:
        mark = "`" if self.is_a(*_BACKTICKS) else '"'
        return f"{mark}{str(name).replace(mark, mark * 2)}{mark}"

    def folded(self, name: str) -> str:
        """The name as the warehouse would store it if it were written without quotes."""
        if self.is_a("snowflake", "oracle"):
            return name.upper()
        return name.lower() if self.is_a("postgres", "athena", "trino") else name

    def identifier(self, name: str) -> str:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            return self.quote(name)
        return self.quote(self.folded(name)) if _RESERVED.fullmatch(name) else name

    def translate_type(self, name: str) -> str:
        names = next((_TYPE_NAMES[own] for own in self.lineage if own in _TYPE_NAMES), {"STRING": "TEXT"})
        return names.get(name.upper(), name)

    def numeric_type(self, name: str, precision: object, scale: object) -> str:
        name = "decimal" if self.is_a("spark", "athena", "trino") else name
        return name if precision is None or scale is None or self.is_a("bigquery") else f"{name}({precision},{scale})"

    def type_for(self, duckdb_type: str) -> str:
        """The warehouse's name for the type of a column whose declaration is not known."""
        if duckdb_type == '"NULL"':
            duckdb_type = "VARCHAR"
        if self.is_a("duckdb"):
            return duckdb_type
        if self.is_a("bigquery"):
            names = {"VARCHAR": "STRING", "DOUBLE": "FLOAT64", "FLOAT": "FLOAT64", "BOOLEAN": "BOOL", "BLOB": "BYTES"}
            names |= {"INTEGER": "INT64", "BIGINT": "INT64", "TIMESTAMP": "DATETIME", "TIMESTAMPTZ": "TIMESTAMP"}
            return "NUMERIC" if duckdb_type.startswith("DECIMAL") else names.get(duckdb_type, duckdb_type)
        if self.is_a("snowflake"):
            names = {"JSON": "VARIANT", "TIMESTAMP": "TIMESTAMP_NTZ", "TIMESTAMPTZ": "TIMESTAMP_TZ", "DOUBLE": "FLOAT"}
        elif self.is_a("postgres"):
            names = {"DOUBLE": "double precision", "FLOAT": "real", "VARCHAR": "text", "JSON": "jsonb"}
        else:
            names = {name: self.translate_type(name) for name in ("TIMESTAMP", "BOOLEAN")}
            names |= {"VARCHAR": self.translate_type("string"), "TIMESTAMPTZ": "TIMESTAMP"}
        return names.get(duckdb_type, duckdb_type)
