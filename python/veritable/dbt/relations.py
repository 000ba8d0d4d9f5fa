"""The objects that dbt hands to a template: relations, columns, and the rows of a query."""

from __future__ import annotations

import datetime
import decimal
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from veritable.dbt.adapters import Adapter


@dataclass(frozen=True)
class Relation(Mapping[str, Any]):
    """A table's name. dbt_utils tells a relation from a string by its being a mapping with `metadata`."""

    adapter: Adapter
    database: str | None
    schema: str | None
    identifier: str | None
    # The parts that are printed. A unit test's tables are in no database.
    parts: tuple[bool, bool, bool] = (True, True, True)
    # What is printed instead of the name, such as a function that reads a file.
    text: str | None = None
    type: str | None = "table"
    is_cte: bool = False

    def __getitem__(self, key: str) -> Any:
        return {"metadata": {"type": "Relation"}, "database": self.database, "schema": self.schema}[key]

    def __iter__(self) -> Iterator[str]:
        return iter(("metadata", "database", "schema"))

    def __len__(self) -> int:
        return 3

    def __str__(self) -> str:
        names = zip((self.database, self.schema, self.identifier), self.parts, strict=True)
        return self.text or ".".join(self.adapter.identifier(str(name)) for name, shown in names if name and shown)

    @property
    def name(self) -> str | None:
        return self.identifier

    table = name

    @property
    def project(self) -> str | None:
        return self.database

    @property
    def dataset(self) -> str | None:
        return self.schema

    @property
    def is_table(self) -> bool:
        return self.type == "table"

    @property
    def is_view(self) -> bool:
        return self.type == "view"

    def render(self) -> str:
        return str(self)

    def include(
        self, database: bool | None = None, schema: bool | None = None, identifier: bool | None = None
    ) -> Relation:
        first, second, third = self.parts
        return replace(
            self,
            parts=(first and database is not False, second and schema is not False, third and identifier is not False),
        )

    def quote(self, **_: bool) -> Relation:
        return self

    def replace_path(self, **path: str) -> Relation:
        return replace(self, text=None, **path)  # type: ignore[arg-type]

    def incorporate(self, path: dict[str, str] | None = None, type: str | None = None) -> Relation:
        return replace(self.replace_path(**path) if path else self, type=type or self.type)


@dataclass(frozen=True)
class Column:
    adapter: Adapter
    name: str
    data_type: str

    @property
    def column(self) -> str:
        return self.name

    @property
    def quoted(self) -> str:
        return self.adapter.quote(self.name)

    @property
    def dtype(self) -> str:
        return re.sub(r"\([\d, ]*\)$", "", self.data_type)

    @property
    def char_size(self) -> int | None:
        size = re.search(r"\((\d+)\)$", self.data_type)
        return int(size[1]) if size and self.is_string() else None

    def _is(self, pattern: str) -> bool:
        return re.fullmatch(pattern, self.dtype, re.IGNORECASE) is not None

    def is_string(self) -> bool:
        return self._is("text|string|n?(var)?char|character( varying)?")

    def is_integer(self) -> bool:
        # Snowflake's integers are all NUMBER.
        return self._is(r"u?(tiny|small|big|huge)?int(eger|\d+)?") and not self.adapter.is_a("snowflake")

    def is_numeric(self) -> bool:
        return self._is("(big)?(numeric|decimal)|number") or (self.adapter.is_a("snowflake") and self._is(r".*int\w*"))

    def is_float(self) -> bool:
        return self._is(r"real|float\d*|double( precision)?")

    def is_number(self) -> bool:
        return self.is_integer() or self.is_numeric() or self.is_float()

    def string_size(self) -> int:
        return self.char_size or 256


class Keyed(Sequence[Any]):
    """A row, a column or a table's columns, as agate has them: read by place or by name."""

    def __init__(self, values: Sequence[Any], keys: Sequence[str] = (), name: str = "") -> None:
        self._values = tuple(values)
        self._keys = tuple(keys)
        self.name = name

    def __getitem__(self, key: Any) -> Any:
        return self._values[key] if isinstance(key, int | slice) else self.dict()[key]

    def __len__(self) -> int:
        return len(self._values)

    def values(self) -> tuple[Any, ...]:
        return self._values

    def keys(self) -> tuple[str, ...]:
        return self._keys

    def items(self) -> tuple[tuple[str, Any], ...]:
        return tuple(zip(self._keys, self._values, strict=False))

    def get(self, key: str, default: Any = None) -> Any:
        return self.dict().get(key, default)

    def values_distinct(self) -> tuple[Any, ...]:
        return tuple(dict.fromkeys(self._values))

    def values_without_nulls(self) -> tuple[Any, ...]:
        return tuple(value for value in self._values if value is not None)

    def dict(self) -> dict[str, Any]:
        return dict(self.items())


class Row(Keyed):
    """A row has no attribute of its own that could hide a column called `name`."""

    def __init__(self, values: Sequence[Any], keys: Sequence[str]) -> None:
        super().__init__(values, keys)
        del self.name


class Table(Sequence[Row]):
    """The result of `run_query`."""

    def __init__(self, names: list[str], types: list[str], texts: list[list[str | None]]) -> None:
        rows = [[_value(text, type_) for text, type_ in zip(row, types, strict=True)] for row in texts]
        self.column_names = tuple(names)
        self.rows = Keyed([Row(row, names) for row in rows])
        self.columns = Keyed([Keyed([row[at] for row in rows], name=name) for at, name in enumerate(names)], names)

    def __getitem__(self, index: Any) -> Any:
        return self.rows[index]

    def __len__(self) -> int:
        return len(self.rows)

    def print_table(self, **_: Any) -> str:
        return ""


def _value(text: str | None, duckdb_type: str) -> Any:
    if text is None:
        return None
    if re.fullmatch(r"U?\w*INT(EGER)?|DECIMAL\(\d+,0\)", duckdb_type):
        return int(text)
    if re.fullmatch(r"DECIMAL[\d(,)]*|DOUBLE|FLOAT", duckdb_type):
        return decimal.Decimal(text)
    if duckdb_type == "DATE":
        return datetime.date.fromisoformat(text)
    if re.fullmatch(r"TIMESTAMP[\w ]*", duckdb_type):
        from dateutil.parser import isoparse

        return isoparse(text)
    return text == "true" if duckdb_type == "BOOLEAN" else text
