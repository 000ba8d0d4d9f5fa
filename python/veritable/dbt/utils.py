"""Stand-ins for the five macros of dbt_utils that most models use, for a project that has not run `dbt deps`."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from veritable.dbt.relations import Column, Relation
from veritable.dbt.warehouse import Renderer
from veritable.errors import Refusal


class Utils:
    """Each public method is the macro of its name."""

    def __init__(self, rendering: Renderer) -> None:
        self._rendering = rendering
        self._adapter = rendering.adapter
        self._dbt = rendering.namespace("dbt")

    def generate_surrogate_key(self, field_list: Sequence[str]) -> Any:
        keeps_old_keys = self._rendering.var("surrogate_key_treat_nulls_as_empty_strings", False)
        null = "" if keeps_old_keys else "_dbt_utils_surrogate_key_null_"
        texts = [f"coalesce(cast({field} as {self._dbt['type_string']()}), '{null}')" for field in field_list]
        return self._dbt["hash"](self._dbt["concat"]([part for text in texts for part in ("'-'", text)][1:]))

    def safe_divide(self, numerator: Any, denominator: Any) -> str:
        return f"({numerator}) / nullif(({denominator}), 0)"

    def deduplicate(self, relation: Any, partition_by: str, order_by: str) -> str:
        rank = f"row_number() over (partition by {partition_by}\norder by {order_by}\n)"
        if self._adapter.is_a("bigquery", "snowflake", "redshift", "databricks"):
            return f"select * from {relation} as original qualify {rank} = 1"
        if self._adapter.is_a("postgres"):
            return f"select distinct on ({partition_by}) * from {relation} order by {partition_by}, {order_by}"
        # The package joins on every column here, and so drops a row that holds a NULL. A test must see that.
        ranked = f"select *, {rank} as rn from {relation} as _inner"
        return f"select distinct kept.* from {relation} as kept natural join ({ranked}) as ranked where ranked.rn = 1"

    def star(self, *arguments: Any, **named: Any) -> str:
        # Two of the parameters have names that Python keeps for itself.
        order = (
            "from",
            "relation_alias",
            "except",
            "prefix",
            "suffix",
            "quote_identifiers",
            "unquote_aliases",
            "rename",
        )
        if unknown := named.keys() - order:
            raise Refusal(f"`dbt_utils.star` has no parameter `{min(unknown)}`")
        given = dict(zip(order, arguments, strict=False)) | named
        if not self._rendering.executes:
            return "*"
        quote = self._adapter.quote if given.get("quote_identifiers", True) else str
        quote_alias = str if given.get("unquote_aliases") else quote
        renamed = {name.lower(): alias for name, alias in given.get("rename", {}).items()}
        owner = f"{given['relation_alias']}." if given.get("relation_alias") else ""
        items = []
        for column in self._columns(given["from"], without=given.get("except", ())):
            alias = quote_alias(f"{given.get('prefix', '')}{column.name}{given.get('suffix', '')}")
            items.append(f"{owner}{quote(column.name)} as {renamed.get(column.name.lower(), alias)}")
        return ", ".join(items)

    def union_relations(
        self,
        relations: Sequence[Relation],
        column_override: Mapping[str, str] | None = None,
        include: Sequence[str] = (),
        exclude: Sequence[str] = (),
        source_column_name: str | None = "_dbt_source_relation",
        where: str | None = None,
    ) -> str:
        if include and exclude:
            raise Refusal("`dbt_utils.union_relations` takes `include` or `exclude`, and not both")
        if not self._rendering.executes:
            return ""
        wanted = {name.lower() for name in include}
        tables = [
            {own.name: own for own in self._columns(relation, exclude) if not wanted or own.name.lower() in wanted}
            for relation in relations
        ]
        types: dict[str, str] = {}
        for column in (column for table in tables for column in table.values()):
            own = self._dbt["type_string"]() if column.is_string() else column.data_type
            types.setdefault(column.name, (column_override or {}).get(column.name, own))
        selects = []
        for relation, table in zip(relations, tables, strict=True):
            origin = f"cast({self._dbt['string_literal'](relation)} as {self._dbt['type_string']()})"
            items = [] if source_column_name is None else [f"{origin} as {source_column_name}"]
            for name, type_ in types.items():
                quoted = self._adapter.quote(name)
                items.append(f"cast({quoted if name in table else 'null'} as {type_}) as {quoted}")
            selects.append(f"(select {', '.join(items)} from {relation} {f'where {where}' if where else ''}\n)")
        return " union all ".join(selects)

    def _columns(self, relation: Relation, without: Sequence[str]) -> list[Column]:
        unwanted = {name.lower() for name in without}
        columns = self._rendering.warehouse.get_columns_in_relation(relation)
        return [column for column in columns if column.name.lower() not in unwanted]
