"""Clauses: PIVOT, UNPIVOT, VALUES, set operations, ORDER BY and hints."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.duck import duck
from veritable.dialects.rules import known_type, refuse, reject
from veritable.dialects.shared.pivots import Pivoting, filtered, listed_values
from veritable.dialects.shared.queries import branches, name_values
from veritable.dialects.shared.types import type_of, typed
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, check_order, coerce_in_place, sort_key
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import (
    NUMERIC,
    Type,
    family,
    fields,
    fields_agree,
    widest,
)


@RULES.prepare
def _prepare_clauses(tree: exp.Expr) -> None:
    for node in list(tree.find_all(exp.Table, exp.Subquery)):
        _PIVOTING.expand(node)
    for outer in reversed(list(tree.find_all(exp.Subquery))):
        _unbracket_subquery(outer)
    for select in tree.find_all(exp.Select):
        _drop_physical_clauses(select)
        _spell_out_order_by_all(select)
    for values in tree.find_all(exp.Values):
        _check_values(values)
        name_values(values, "col")
    for test in list(tree.find_all(exp.In)):
        if (query := test.args.get("query")) and isinstance(query.this, exp.Subquery):
            # In brackets of its own, a subquery is one value of a list.
            test.set("query", None)
            test.set("expressions", [call("coalesce", query.this)])
    for join in tree.find_all(exp.Join):
        if join.kind == "CROSS" and (join.args.get("on") or join.args.get("using")):
            join.set("kind", None)
        if join.kind in ("SEMI", "ANTI") and not (join.args.get("on") or join.args.get("using") or join.method):
            join.set("on", exp.true())


def _unbracket_subquery(outer: exp.Subquery) -> None:
    """DuckDB cannot parse `FROM ((SELECT ...) AS t)`."""
    inner = outer.this
    if isinstance(inner, exp.Subquery) and inner.alias and not inner.args.get("joins"):
        inner.set("alias", outer.args.get("alias") or inner.args["alias"])
        inner.set("joins", outer.args.get("joins"))
        outer.replace(inner)


@RULES.prepare
def _sort_set_operations(tree: exp.Expr) -> exp.Expr:
    """DuckDB sorts a set operation only by bare names and positions."""
    for query in list(tree.find_all(exp.SetOperation)):
        keys = [key.this for key in query.args["order"].expressions] if query.args.get("order") else []
        if any(key.find(exp.Column) not in (None, key) for key in keys):
            outer = query.replace(exp.select("*"))
            for clause in ("with_", "order", "limit", "offset"):
                outer.set(clause, query.args.pop(clause, None))
            outer.from_(query.subquery("vt_sorted", copy=False), copy=False)
            tree = outer if query is tree else tree
    return tree


@RULES.prepare
def _select_values(tree: exp.Expr) -> exp.Expr | None:
    """SQLGlot finds no columns in a VALUES that stands for a whole query."""
    for values in list(tree.find_all(exp.Values)):
        around = values.parent
        is_source = around is not None and not around.alias and isinstance(around.parent, exp.From | exp.Join)
        if isinstance(around, exp.In) and around.expressions == [values]:
            around.set("expressions", None)
            around.set("query", exp.select("*").from_(values, copy=False).subquery(copy=False))
        elif isinstance(around, exp.Subquery) and not is_source and not values.args.get("joins"):
            around.set("this", exp.select("*").from_(values, copy=False))
    return exp.select("*").from_(tree, copy=False) if isinstance(tree, exp.Values) else None


def _check_values(values: exp.Values) -> None:
    cells = [cell for row in values.expressions for cell in row.expressions]
    alias = values.args.get("alias")
    if isinstance(last := cells[-1], exp.Alias) and len(cells) == len(values.expressions) and not values.alias:
        # SQLGlot takes the `t` of `VALUES 1, 2 AS t (n)` for the last value's alias.
        values.set("alias", exp.TableAlias(this=last.args["alias"], columns=alias.columns if alias else []))
        cells[-1] = last.replace(last.this)
    for cell in cells:
        if isinstance(cell, exp.Alias) and not values.alias_column_names:
            refuse(cell, "an alias inside VALUES")
        is_random = any(part.name.lower().startswith(("rand", "uuid")) for part in cell.find_all(exp.Anonymous))
        if is_random or cell.find(exp.Column, exp.Query):
            reject(cell, "VALUES takes only constants")
        if isinstance(cell, exp.Alias):
            cell.replace(cell.this)


def _drop_physical_clauses(select: exp.Select) -> None:
    """Hints and the ways of spreading rows over partitions change no result, unless a LIMIT follows."""
    if select.args.get("limit") and (select.args.get("sort") or select.args.get("cluster")):
        refuse(select, "SORT BY or CLUSTER BY with LIMIT")
    for key in ("hint", "distribute", "sort", "cluster"):
        select.set(key, None)


def _spell_out_order_by_all(select: exp.Select) -> None:
    """Positions take the rules for sort keys, which DuckDB's own ALL would not."""
    keys = select.args["order"].expressions if select.args.get("order") else []
    if len(keys) != 1 or keys[0].this != exp.var("ALL"):
        return
    if any(name.name.lower() == "all" for name in select.root().find_all(exp.Identifier)):
        refuse(select, "ORDER BY ALL where a column is named all")
    if not any(item.is_star for item in select.expressions):
        places = range(1, len(select.expressions) + 1)
        select.args["order"].set(
            "expressions", [exp.Ordered(**keys[0].args | {"this": exp.convert(at)}) for at in places]
        )


RULES.rewrite(exp.Pivot)(lambda node: refuse(node, "PIVOT or UNPIVOT straight after a join"))


def _pivot_column(pivot: exp.Pivot, item: exp.Expr, measure: exp.Expr) -> str:
    value, *others = (part.unnest() for part in listed_values(item))
    if (len(pivot.expressions) > 1 and not measure.alias) or (others and not item.alias):
        refuse(pivot, "PIVOT of several aggregates or columns without aliases")
    label = item.alias or (value.name if value.is_string else value.sql().lower())
    return f"{label}_{measure.alias}" if len(pivot.expressions) > 1 else label


def _pivot_cell(pivot: exp.Pivot, measure: exp.Expr, condition: exp.Expr) -> exp.Expr:
    """A measure may be an expression of several aggregates."""

    def restricted(node: exp.Expr) -> exp.Expr:
        return filtered(node, condition) if isinstance(node, exp.AnonymousAggFunc) else node

    parts = (call("count", 1), measure, *(other.unalias() for other in pivot.expressions))
    return call("vt_pivoted", *(part.transform(restricted) for part in parts))


_PIVOTING = Pivoting(_pivot_column, _pivot_cell)


@FUNCTIONS.function("vt_pivoted(any, any...) -> $1")
def _pivoted_cell(count: exp.Expr, cell: exp.Expr, *measures: exp.Expr) -> exp.Expr:
    """A cell without rows is NULL, even a count, where Spark can pivot numbers in one pass."""
    is_one_pass = all(family(measure) in (*NUMERIC, "boolean") for measure in measures)
    return duck("CASE WHEN {0} > 0 THEN {1} END", count, cell) if is_one_pass else cell


@RULES.restructure
def _expand_typed(tree: exp.Expr) -> None:
    for select in list(tree.find_all(exp.Select)):
        for item in list(select.expressions):
            if isinstance(item, exp.Dot) and item.is_star and family(known_type(item.this, "name.*")) == "struct":
                if select is not tree:
                    refuse(item, f"{item.this.name}.* of a computed struct in a subquery", "list its fields")
                select.set("expressions", [_field(item.this, *field) for field in fields(item.this)], item.index)


def _field(struct: exp.Expr, name: str, kind: Type) -> exp.Expr:
    field = typed(exp.Dot(this=struct.copy(), expression=exp.to_identifier(name)), kind)
    return typed(exp.alias_(field, name.lower(), quoted=True, copy=False), kind)


@RULES.restructure
def _note_unread_ctes(tree: exp.Expr) -> None:
    """Spark checks a CTE that nothing reads, and DuckDB skips it."""
    read = {table.name for table in tree.find_all(exp.Table)}
    for cte in tree.find_all(exp.CTE):
        if cte.alias not in read and isinstance(query := cte.parent and cte.parent.parent, exp.Query):
            branches(query)[0].meta.setdefault("unread", []).append(cte.alias)


@RULES.rewrite(exp.Select)
def _bind_unread_ctes(select: exp.Select) -> None:
    """DuckDB binds the argument of `typeof`, and never runs it."""
    for name in select.meta.get("unread", ()):
        select.where(duck("typeof((SELECT 1 FROM {0})) IS NOT NULL", exp.to_identifier(name, quoted=True)), copy=False)


@RULES.rewrite(exp.Ordered)
def _sort_key(node: exp.Ordered) -> None:
    check_order(node.this)
    node.set("this", sort_key(node.this))


@RULES.type_of(exp.Subquery)
def _scalar_type(node: exp.Subquery) -> Type | None:
    query = node.unnest()
    return type_of(query.selects[0]) if isinstance(query, exp.Select) and len(query.selects) == 1 else None


def _branches(query: exp.Expr) -> list[list[exp.Expr]]:
    """The columns of each query of a set operation, or of each row of VALUES."""
    query = query.unnest() if isinstance(query, exp.Subquery) else query
    if isinstance(query, exp.SetOperation):
        return [*_branches(query.this), *_branches(query.expression)]
    return (
        [list(row.expressions) for row in query.expressions] if isinstance(query, exp.Values) else [query.expressions]
    )


@RULES.rewrite(exp.Union, exp.Except, exp.Intersect, exp.Values)
def _common_columns(node: exp.Expr) -> None:
    for column in zip(*_branches(node), strict=False):
        kind = widest(map(type_of, column))
        families = dict.fromkeys(map(family, column))
        described = f"{node.key.upper()} of {' and '.join(families)}"
        # VALUES does not read text as another type.
        is_mixed = "string" in families and len(families.keys() - {"void", "unknown"}) > 1
        if kind is None or (isinstance(node, exp.Values) and (is_mixed or not fields_agree(map(type_of, column)))):
            reject(node, f"there is no common type for {described}", *column)
        if kind is None:
            refuse(node, described)
        for item in column:
            if family(kind) == "unknown" or kind == item.type:
                continue
            inner = item.find_ancestor(exp.SetOperation, exp.Values)
            is_compared_first = inner is not None and inner is not node and inner.args.get("distinct")
            if is_compared_first and family(item) == "string" != family(kind):
                refuse(node, f"a set operation on text inside another on {family(kind)}", "cast the text")
            coerce_in_place(item.unalias(), kind, cast)
            item.type = kind
