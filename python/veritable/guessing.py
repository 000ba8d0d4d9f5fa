"""Guesses, from a query alone, the columns of the tables that it reads, their types, and a row that gets through."""

from __future__ import annotations

import datetime
import re
from dataclasses import dataclass, field
from typing import Any

from sqlglot import exp
from sqlglot.optimizer.scope import Scope, traverse_scope

from veritable.channel import Channel, Message
from veritable.dialects.parsing import name_parts, parse_query

MONEY = "DECIMAL(18,2)"
TYPES_BY_NAME = (
    (r"^(is|has)_|_flag$", "BOOLEAN"),
    (r"_at$|_ts$|^ts$|time$|timestamp", "TIMESTAMP"),
    (r"date|_on$|^day$|^ds$|_dt$", "DATE"),
    (r"(^|_)(id|key|count|qty|quantity|number|year|age|n)$", "INTEGER"),
    (r"amount|price|cost|total|revenue|rate$|tax|fee$|discount|balance", MONEY),
)
NUMERIC = (exp.Sum, exp.Avg, exp.Mul, exp.Div, exp.IntDiv, exp.Mod, exp.Neg)
# Calls are matched by name, since a dialect may leave them unparsed for its own rules.
NUMERIC_CALLS = re.compile(
    r"round|abs|floor|ceil|sqrt|pow|ln$|div0|safe_divide|zeroifnull|stddev|median", re.IGNORECASE
)
JSON_CALLS = re.compile(r"(try_)?parse_json|jsonb?_(extract|value|query)|get_json", re.IGNORECASE)
TEXTUAL = (exp.Lower, exp.Upper, exp.Trim, exp.Length, exp.Substring, exp.Like, exp.ILike, exp.Split, exp.SplitPart)
TEMPORAL = (exp.DateTrunc, exp.TimestampTrunc, exp.Extract, exp.DateDiff, exp.TimeToStr, exp.Year, exp.Month, exp.Day)
CLOCKS = (exp.CurrentDate, exp.CurrentTimestamp, exp.Interval)
# The nodes that have the type of their argument.
TRANSPARENT = (exp.Paren, exp.Min, exp.Max, exp.Distinct, exp.Nullif)
STEPS: dict[type[exp.Expr], int] = {exp.GT: 1, exp.GTE: 0, exp.EQ: 0, exp.LTE: 0, exp.LT: -1, exp.NEQ: 1}
# The nodes in which a table's name may stand for its whole row.
_TAKING_ROWS = (exp.ArrayAgg, exp.Order, exp.JSONFormat, exp.Anonymous, exp.AnyValue)
NO_VALUE = object()


@dataclass(eq=False)
class Guess:
    name: str
    type: str | None = None
    value: Any = NO_VALUE
    equals: list[Guess] = field(default_factory=list)


@dataclass
class Table:
    name: list[str]
    known: set[str]
    complete: bool
    guesses: dict[str, Guess] = field(default_factory=dict)


def guess_columns(request: Message, _: Channel) -> dict[str, Any]:
    """For each of `tables`, a map from a column's name in lower case to its `name`, `type` and perhaps `value`."""
    tables = [
        Table([part.lower() for part in table["name"]], {name.lower() for name in table["columns"]}, table["complete"])
        for table in request.body["tables"]
    ]
    guesser = Guesser(tables)
    for scope in traverse_scope(parse_query(request.body["sql"], request.body["dialect"])):
        guesser.read(scope)
    return {"tables": [{key: _final_guess(guess) for key, guess in table.guesses.items()} for table in tables]}


def _final_guess(guess: Guess) -> dict[str, Any]:
    """The final guess for a column. Columns that the query equates share their type and value."""
    group = [guess]
    for member in group:
        group.extend(other for other in member.equals if other not in group)
    by_name = [kind for pattern, kind in TYPES_BY_NAME for member in group if re.search(pattern, member.name.lower())]
    types = [member.type for member in group if member.type]
    if types[:1] == ["INTEGER"] and MONEY in by_name:
        types = [MONEY]
    values = [{"value": member.value} for member in group if member.value is not NO_VALUE]
    return {"name": guess.name, "type": [*types, *by_name, "VARCHAR"][0], **(values[0] if values else {})}


class Guesser:
    def __init__(self, tables: list[Table]) -> None:
        self.tables = tables

    def read(self, scope: Scope) -> None:
        for join in scope.expression.args.get("joins") or []:
            for name in join.args.get("using") or []:
                sides = [guess for source in _sources(scope) if (guess := self._in_source(source, name.name))]
                for guess in sides:
                    guess.equals.extend(sides)
        columns = [column for column in scope.find_all(exp.Column) if not column.is_star]
        # Qualified columns go first, since they tell which table an unqualified one is in.
        for column in sorted(columns, key=lambda column: not column.table):
            if found := self._resolve(column, scope):
                self._learn(found, column, scope)

    def _table(self, source: exp.Table) -> Table | None:
        parts = [part.lower() for part in name_parts(source)]
        return next((table for table in self.tables if table.name[-len(parts) :] == parts[-len(table.name) :]), None)

    def _resolve(self, column: exp.Column, scope: Scope) -> Guess | None:
        if column.table:
            outer: Scope | None = scope
            while outer is not None:
                for alias, source in outer.sources.items():
                    if alias.lower() == column.table.lower():
                        return self._in_source(source, column.name)
                outer = outer.parent
            return None
        is_whole_row = any(alias.lower() == column.name.lower() for alias in scope.selected_sources)
        if _is_alias(column, scope) or (is_whole_row and isinstance(column.parent, _TAKING_ROWS)):
            return None
        return self._in_scope(scope, column.name)

    def _in_scope(self, scope: Scope, name: str) -> Guess | None:
        sources = _sources(scope)
        sure = [source for source in sources if self._has(source, name.lower())]
        # `customer_name` is more likely the customers' than the orders'.
        likely = sorted(sources, key=lambda source: not _is_named_after(name, source))
        for source in sure[:1] or likely:
            if (guess := self._in_source(source, name)) or sure:
                return guess
        return None

    def _has(self, source: exp.Table | Scope, name: str) -> bool:
        if isinstance(source, exp.Table):
            table = self._table(source)
            return table is not None and (name in table.known or name in table.guesses)
        if not isinstance(source.expression, exp.Query):
            return name in (column.lower() for column in source.outer_columns)
        items = source.expression.selects
        return any(item.output_name.lower() == name for item in items) or (
            any(item.is_star for item in items) and any(self._has(inner, name) for inner in _sources(source))
        )

    def _in_source(self, source: exp.Table | Scope, name: str) -> Guess | None:
        if isinstance(source, exp.Table):
            table = self._table(source)
            if table is None or (table.complete and name.lower() not in table.known):
                return None
            return table.guesses.setdefault(name.lower(), Guess(name))
        if source.set_operation_scopes:
            sides = [guess for side in source.set_operation_scopes if (guess := self._in_source(side, name))]
            for guess in sides:
                guess.equals.extend(sides)
            return sides[0] if sides else None
        items = source.expression.selects if isinstance(source.expression, exp.Select) else []
        for item in items:
            if item.output_name.lower() == name.lower():
                inner = item.unalias()
                return self._resolve(inner, source) if isinstance(inner, exp.Column) else None
        for item in items:
            if item.is_star and isinstance(item, exp.Column) and item.table:
                return self._resolve(exp.column(name, item.table), source)
        return self._in_scope(source, name) if any(item.is_star for item in items) else None

    def _learn(self, guess: Guess, column: exp.Column, scope: Scope) -> None:
        node: exp.Expr = column
        while isinstance(node.parent, (*TRANSPARENT, exp.Coalesce)):
            node = node.parent
            guess.type = guess.type or next(filter(None, map(_type_of, node.iter_expressions())), None)
        if JSON_CALLS.match(_called(node.parent)) or (
            isinstance(node.parent, exp.Cast) and node.parent.to.is_type("json", "jsonb")
        ):
            guess.type, guess.value = "VARCHAR", "{}"
        guess.type = guess.type or _type_from_use(node)
        while isinstance(node.parent, exp.Lower | exp.Upper | exp.Trim | exp.Cast):
            if isinstance(node.parent, exp.Cast) and guess.type is None:
                guess.type = _type_of(node.parent)
            node = node.parent
        other = _other_side(node)
        if isinstance(node.parent, exp.In) and (query := node.parent.args.get("query")):
            scope = next((inner for inner in scope.subquery_scopes if inner.expression is query.this), scope)
            other = query.selects[0].unalias()
        if isinstance(other, exp.Column) and isinstance(node.parent, exp.EQ | exp.In):
            if twin := self._resolve(other, scope):
                guess.equals.append(twin)
                twin.equals.append(guess)
        elif guess.value is NO_VALUE and isinstance(
            node.find_ancestor(exp.Where, exp.Join, exp.Having, exp.Select), exp.Where | exp.Join | exp.Having
        ):
            guess.value = _value_to_pass(node, other)


def _sources(scope: Scope) -> list[exp.Table | Scope]:
    return [source for _, source in scope.selected_sources.values()]


def _called(node: exp.Expr | None) -> str:
    if isinstance(node, exp.Anonymous):
        return node.name
    return node.sql_name() if isinstance(node, exp.Func) else ""


def _is_named_after(name: str, source: exp.Table | Scope) -> bool:
    return isinstance(source, exp.Table) and name.lower().startswith(source.name.lower().rstrip("s"))


def _is_alias(column: exp.Column, scope: Scope) -> bool:
    """Whether the column means an item of the SELECT that does not itself read a column of that name."""
    name = column.name.lower()
    items = scope.expression.selects if isinstance(scope.expression, exp.Query) else []
    for item in items:
        if isinstance(item, exp.Alias) and item.alias.lower() == name:
            return not any(inner.name.lower() == name for inner in item.find_all(exp.Column))
        if any(inner is column for inner in item.find_all(exp.Column)):
            break
    return False


def _other_side(node: exp.Expr) -> exp.Expr | None:
    parent = node.parent
    if isinstance(parent, exp.Between):
        other = parent.args["low"] if parent.this is node else None
    elif isinstance(parent, exp.In):
        other = next(iter(parent.expressions), None) if parent.this is node else None
    elif isinstance(parent, exp.Binary):
        other = parent.right if parent.left is node else parent.left
    else:
        other = None
    return other


def _type_of(node: exp.Expr | None) -> str | None:
    if isinstance(node, exp.Neg):
        node = node.this
    if isinstance(node, exp.Boolean):
        return "BOOLEAN"
    if isinstance(node, exp.Literal):
        if node.is_string:
            return "DATE" if re.match(r"\d{4}-\d\d-\d\d", node.name) else "VARCHAR"
        return "INTEGER" if node.is_int else MONEY
    if isinstance(node, exp.Cast):
        if node.to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return "DATE" if node.to.is_type("date") else "TIMESTAMP"
        return "INTEGER" if node.to.is_type(*exp.DataType.NUMERIC_TYPES) else None
    return "TIMESTAMP" if node is not None and node.find(*CLOCKS) else None


def _type_from_use(node: exp.Expr) -> str | None:
    parent = node.parent
    if isinstance(parent, exp.If) and parent.this is not node and isinstance(parent.parent, exp.Case):
        return _type_of(parent.parent.args.get("default")) or _type_from_use(parent.parent)
    if isinstance(parent, exp.Where | exp.Not | exp.Connector | exp.If):
        return "BOOLEAN" if not isinstance(parent, exp.If) or parent.this is node else None
    if isinstance(parent, NUMERIC) or NUMERIC_CALLS.match(_called(parent)):
        return "INTEGER"
    if isinstance(parent, TEXTUAL) and parent.this is node:
        return "VARCHAR"
    if isinstance(parent, (*TEMPORAL, exp.TsOrDsToDate)) or (isinstance(parent, exp.DateAdd) and parent.this is node):
        return "TIMESTAMP"
    found = _type_of(_other_side(node))
    is_dated = any(re.search(pattern, node.name.lower()) for pattern, _ in TYPES_BY_NAME[1:3])
    if isinstance(parent, exp.Add | exp.Sub):
        return None if is_dated else found or "INTEGER"
    return found


def _value_to_pass(node: exp.Expr, other: exp.Expr | None) -> Any:
    parent = node.parent
    if isinstance(parent, exp.Not):
        return False
    outer = parent.parent if parent is not None else None
    if parent is None or isinstance(outer, exp.Not) or parent.args.get("negate"):
        return NO_VALUE
    if isinstance(parent, exp.Is) and isinstance(other, exp.Null):
        # After an outer join, IS NULL asks for no partner, which an equal key would defeat in any case.
        return None
    if isinstance(other, exp.Boolean):
        return other.this != isinstance(parent, exp.NEQ)
    if isinstance(other, exp.Cast):
        other = other.this
    if other is None or not (other.is_string or other.is_number):
        return NO_VALUE
    step = STEPS.get(type(parent), 0) * (1 if parent.this is node else -1)
    if other.is_number:
        number = other.to_py() + step
        return number if isinstance(number, int) else float(number)
    if re.fullmatch(r"\d{4}-\d\d-\d\d", other.name):
        try:
            return str(datetime.date.fromisoformat(other.name) + datetime.timedelta(days=step))
        except (OverflowError, ValueError):  # Past 9999-12-31, or MySQL's 0000-00-00.
            return NO_VALUE
    if isinstance(parent, exp.Like | exp.ILike):
        return other.name.replace("%", "a")
    return NO_VALUE if isinstance(parent, exp.NEQ) else other.name
