"""`adapter`, `api` and `run_query`: what a template asks of the warehouse, which the test's inputs answer."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, Protocol

from veritable.dbt.adapters import Adapter
from veritable.dbt.relations import Column, Relation, Table
from veritable.errors import Refusal


class Renderer(Protocol):
    """What `adapter` and the built-in macros need of the rendering that calls them."""

    adapter: Adapter
    executes: bool
    is_deployed: bool
    project: Mapping[str, Any]
    target: Mapping[str, Any]
    warehouse: Warehouse

    def ask(self, kind: str, **details: str) -> dict[str, Any]: ...
    def dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Callable[..., Any]: ...
    def namespace(self, package: str) -> Any: ...
    def var(self, name: str, default: Any = ...) -> Any: ...
    def with_ephemerals(self, sql: str) -> str: ...


class Warehouse:
    """The object that a template knows as `adapter`."""

    def __init__(self, rendering: Renderer) -> None:
        self._rendering = rendering
        self._adapter = rendering.adapter
        self._results: dict[str, dict[str, Any]] = {}
        self.quote = self._adapter.quote
        self.dispatch = rendering.dispatch

    def names(self) -> dict[str, Any]:
        adapter = self._adapter
        column = SimpleNamespace(
            translate_type=adapter.translate_type,
            numeric_type=adapter.numeric_type,
            string_type=lambda _size: adapter.translate_type("string"),
            create=lambda name, label_or_dtype: Column(adapter, name, adapter.translate_type(label_or_dtype)),
        )
        relation = SimpleNamespace(create=self.relation)
        return {
            "adapter": self,
            "api": SimpleNamespace(Column=column, Relation=relation),
            "run_query": self.run_query,
            "statement": self._statement,
            "load_result": self._results.get,
            "load_relation": self._existing,
            "load_cached_relation": self._existing,
            "get_columns_in_relation": self.get_columns_in_relation,
            "get_column_schema_from_query": self.get_column_schema_from_query,
            "get_columns_in_query": lambda select_sql: [c.name for c in self.get_column_schema_from_query(select_sql)],
        }

    def __getitem__(self, name: str) -> Any:
        def refuse(*_: Any, **__: Any) -> None:
            raise Refusal(f"`adapter.{name}` needs a warehouse", hint="override the macro that calls it, in the test")

        return refuse

    def type(self) -> str:
        return self._adapter.type

    def relation(
        self, database: str | None = None, schema: str | None = None, identifier: str | None = None, **more: Any
    ) -> Relation:
        # A copy of the target's database has another name, and a unit test has none.
        is_elsewhere = self._rendering.is_deployed and database not in (None, self._rendering.target["database"])
        return Relation(self._adapter, database, schema, identifier, (is_elsewhere, True, True), type=more.get("type"))

    def get_relation(self, database: str | None, schema: str, identifier: str) -> Relation | None:
        return self._existing(self.relation(database, schema, identifier, type="table"))

    def _existing(self, relation: Relation) -> Relation | None:
        if not self._rendering.executes:
            return None
        return relation if self._rendering.ask("exists", table=str(relation))["exists"] else None

    def get_columns_in_relation(self, relation: Relation) -> list[Column]:
        return self._columns(table=str(relation))

    def get_column_schema_from_query(self, select_sql: str, select_sql_header: str | None = None) -> list[Column]:
        return self._columns(table=f"({select_sql}\n) as described")

    def _columns(self, table: str) -> list[Column]:
        if not self._rendering.executes:
            return []
        adapter = self._adapter
        return [
            Column(adapter, adapter.folded(column["name"]), column["declared"] or adapter.type_for(column["type"]))
            for column in self._rendering.ask("describe", table=table)["columns"]
        ]

    def run_query(self, sql: str) -> Table | None:
        if not self._rendering.executes:
            return None
        result = self._rendering.ask("rows", sql=self._rendering.with_ephemerals(str(sql)))
        return Table([self._adapter.folded(name) for name in result["names"]], result["types"], result["rows"])

    def _statement(self, name: str = "", *_: Any, caller: Callable[[], str], **__: Any) -> str:
        if (table := self.run_query(caller())) is not None:
            self._results[name] = {"table": table, "data": [row.values() for row in table]}
        return ""
