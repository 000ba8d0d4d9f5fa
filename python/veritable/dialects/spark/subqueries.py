"""Subqueries: where they may read the query around them, IN, and recursion."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.duck import duck, listed
from veritable.dialects.rules import offset_of, refuse, reject
from veritable.dialects.settings import settings
from veritable.dialects.shared.queries import branches, columns_of, derived, is_recursive
from veritable.dialects.shared.types import T, type_of, typed
from veritable.dialects.spark.base import RULES
from veritable.dialects.spark.comparisons import compared, unify
from veritable.dialects.spark.forms import sources_of
from veritable.dialects.spark.scopes import select_with
from veritable.dialects.spark.types import duckdb_type, family
from veritable.dialects.spark.windows import aggregates_in, own
from veritable.errors import Refusal

_MOST_LEVELS = 100


def _clause_of(node: exp.Expr, select: exp.Expr) -> exp.Expr:
    """The clause or the result of the SELECT that holds the node."""
    while node.parent is not select and node.parent is not None:
        node = node.parent
    return node


def _is_aggregation(select: exp.Expr) -> bool:
    return bool(select.args.get("group")) or any(map(aggregates_in, select.expressions))


def _holder(select: exp.Expr) -> exp.Expr | None:
    """What a SELECT stands in, beyond its brackets and set operations."""
    node = select.parent
    while isinstance(node, exp.Subquery | exp.SetOperation):
        node = node.parent
    return node


def _check_outer_column(column: exp.Column, owner: exp.Expr) -> None:
    path, select = [], column.parent_select
    while select is not None and select is not owner:
        path.append(select)
        select = select.parent_select
    crossed = [step for step in path if not isinstance(_holder(step), exp.From | exp.Join | exp.CTE | exp.Table)]
    nested = [step for step in crossed if not step.meta.get("generated")]
    if not crossed:
        reject(column, f"a subquery in FROM reads {column.name} of another source", hint="write LATERAL before it")
    if len(nested) > 1:
        reject(column, f"a subquery reads {column.name} from two queries further out")
    clause = _clause_of(column, path[0])
    call = column.find_ancestor(exp.AggFunc, exp.Window, exp.Select)
    is_mixed = isinstance(call, exp.AggFunc) and any(
        select_with(other) is not owner for other in call.find_all(exp.Column)
    )
    is_aggregated = clause.arg_key == "expressions" and _is_aggregation(path[0])
    if is_mixed or is_aggregated or isinstance(call, exp.Window) or clause.arg_key in ("group", "order"):
        reject(column, f"a subquery cannot aggregate, group or sort by {column.name} of the outer query")
    if not nested or isinstance(holder := _holder(nested[0]), exp.Lateral):
        return
    place = _clause_of(nested[0], owner)
    if isinstance(holder, exp.Exists) or (
        isinstance(holder, exp.In) and nested[0].find_ancestor(exp.In) is holder and holder.args.get("query")
    ):
        read = {other.table for other in nested[0].find_all(exp.Column) if select_with(other) is owner}
        if isinstance(place, exp.Join) and place.alias_or_name in read and len(read) > 1:
            reject(column, "a subquery in a join's condition cannot read both sides")
    elif place.arg_key in ("joins", "order"):
        reject(column, "a correlated scalar subquery cannot stand in a join's condition or in ORDER BY")
    elif place.arg_key == "expressions" and owner.args.get("group") and not _is_grouped(nested[0], place, owner):
        reject(column, "a correlated scalar subquery among grouped results must be grouped by or aggregated")


def _is_grouped(subquery: exp.Expr, item: exp.Expr, select: exp.Expr) -> bool:
    keys = select.args["group"].expressions
    is_key = any(key.find(exp.Select) or (key.is_int and int(key.name) - 1 == item.index) for key in keys)
    return is_key or isinstance(subquery.find_ancestor(exp.AggFunc, exp.Select), exp.AggFunc)


def _knows_all_columns(tree: exp.Expr) -> bool:
    has_star = any(item.is_star for select in tree.find_all(exp.Select) for item in select.expressions)
    return not has_star and not tree.find(exp.Lateral)


def _check_unresolved(column: exp.Column) -> None:
    """DuckDB would look for it in the sources to the left, and in the queries further out."""
    select = column.parent_select
    is_unknown = (
        select is not None and column.is_type(T.UNKNOWN) and column.find_ancestor(exp.Order, exp.Having) is None
    )
    if select and is_unknown and any(source.alias_or_name == column.name for source in sources_of(select)):
        refuse(column, f"the table {column.name} as a value", f"write struct({column.name}.*)")
    outer = select.parent_select if select and is_unknown and not settings().transpiled else None
    if outer and _clause_of(column, outer).arg_key == "where" and column.name in (item.alias for item in outer.selects):
        refuse(column, f"{column.name}, which is in no input of its subquery", "Spark reads no alias in WHERE")
    if is_unknown and column.parent and column.parent.alias == column.name and _knows_all_columns(column.root()):
        raise Refusal(f'column "{column.name}" is in no input, or in several', offset=offset_of(column))
    call = column.find_ancestor(exp.AggFunc, exp.Select)
    if isinstance(call, exp.AggFunc) and any(other.table for other in call.find_all(exp.Column)):
        refuse(column, f"an aggregate of {column.name}, which is not in one input of its query")
    if select is None or not isinstance(_holder(select), exp.Join) or _clause_of(column, select).arg_key == "order":
        return
    has_star = any(item.is_star for source in sources_of(select) for item in getattr(source, "selects", ()))
    if (
        column.is_type(T.UNKNOWN)
        and column.name not in select.named_selects[: None if select.args.get("from_") else 0]
        and not has_star
    ):
        refuse(column, f"{column.name}, which is in no input of its subquery", "to read another source, write LATERAL")


@RULES.restructure
def _check_subqueries(tree: exp.Expr) -> None:
    for column in tree.find_all(exp.Column):
        if not column.table:
            _check_unresolved(column)
        elif (owner := select_with(column)) is not None and owner is not column.parent_select:
            _check_outer_column(column, owner)
    for select in tree.find_all(exp.Select):
        for test in own(select.args.get("order"), exp.Exists, exp.In):
            if test.find(exp.Select) and not (select.args.get("group") and select.args["group"].find(exp.Select)):
                reject(test, "EXISTS and IN with a subquery cannot stand in ORDER BY")
    for test in tree.find_all(exp.In):
        if (query := test.args.get("query")) is None:
            continue
        width = len(test.this.expressions) if isinstance(test.this, exp.Tuple) else 1
        if len(query.selects) != width and not query.is_star:
            reject(test, f"IN compares {width} value(s) with a subquery of {len(query.selects)} column(s)")
        around, is_negated = test.parent, False
        while isinstance(around, exp.Not | exp.Paren | exp.And | exp.Or):
            around, is_negated = around.parent, is_negated != isinstance(around, exp.Not)
        test.meta.update(negated=is_negated, filters=isinstance(around, exp.Where | exp.Having | exp.Join))
    for union in list(tree.find_all(exp.Union)):
        if is_recursive(union):
            _count_levels(union)


@RULES.rewrite(exp.In)
def _in_subquery(node: exp.In) -> exp.Expr | None:
    """Spark runs it as a join, so where SQL has NULL it gives false, or true under a NOT."""
    if (subquery := node.args.get("query")) is None:
        return None
    query = subquery.unnest()
    values = node.this.expressions if isinstance(node.this, exp.Tuple) else [node.this]
    if not node.meta["filters"] and family(values[0]) == "void":
        refuse(node, "NULL IN a subquery outside a filter")
    if isinstance(query, exp.Select) and not isinstance(node.this, exp.Tuple):
        unify(node, [node.this, query.selects[0].unalias()], "IN", exactly=False, compares=True)
        return (
            None if node.meta["filters"] else duck("coalesce({0}, {1})", node, exp.Boolean(this=node.meta["negated"]))
        )
    pairs = zip(values, columns_of(query, "vt_rows"), strict=True)
    equal = listed("{all}", [compared(exp.EQ, *pair) for pair in pairs], " AND ")
    condition = "{1} IS NOT FALSE" if node.meta["negated"] else "{1}"
    return duck(f"EXISTS (SELECT 1 FROM {{0}} WHERE {condition})", derived(query, "vt_rows"), equal)


def _count_levels(union: exp.Union) -> None:
    """Adds a column that counts the steps of a recursion, since Spark gives up after a hundred."""
    name, step = union.parent.alias if union.parent else "", union.expression.unnest()
    if union.args.get("distinct"):
        reject(union, "a recursive CTE needs UNION ALL")
    sources = [source for source in sources_of(step) if isinstance(source, exp.Table) and source.name == name]
    uses = [table for table in union.find_all(exp.Table) if table.name == name and not table.db]
    is_simple = isinstance(step, exp.Select) and not _is_aggregation(step) and len(sources) == len(uses) == 1
    joins = step.args.get("joins") or []
    if not is_simple or any(join.side in ("RIGHT", "FULL") or (join.side and join.this is uses[0]) for join in joins):
        refuse(union, "a recursive CTE that aggregates, or reads itself twice, in a subquery or in an outer join")
    for first, later in zip(union.selects, step.selects, strict=False):
        kinds = [type_of(first), type_of(later)]
        if not {"void", "unknown"} & set(map(family, kinds)) and duckdb_type(kinds[0]) != duckdb_type(kinds[1]):
            reject(later, f"the recursion changes the type of {first.output_name}", first, later)
    too_deep = f"error('[RECURSION_LEVEL_LIMIT_EXCEEDED] {_MOST_LEVELS} levels')"
    level = exp.column("vt_level", sources[0].alias_or_name)
    counted = duck(f"CASE WHEN {{0}} < {_MOST_LEVELS} THEN {{0}} + 1 ELSE {too_deep} END", level)
    for branch in branches(union):
        value = counted if branch is step else duck("1")
        branch.append("expressions", typed(exp.alias_(typed(value, T.INT), "vt_level", copy=False), T.INT))
    _hide_levels(union, name)


def _hide_levels(union: exp.Union, name: str) -> None:
    """Moves the recursion into a CTE of its own, so that the model's CTE keeps its columns."""
    cte, inner = union.parent, f"vt_levels_{name}"
    if cte is None or cte.parent is None:
        return
    for table in union.find_all(exp.Table):
        if table.name == name and not table.db:
            table.set("alias", table.args.get("alias") or exp.TableAlias(this=table.this.copy()))
            table.set("this", exp.to_identifier(inner))
    columns = cte.alias_column_names or union.named_selects[:-1]
    names = [exp.to_identifier(column, quoted=True) for column in (*columns, "vt_level")]
    cte.set("this", exp.select(*(exp.column(column.copy()) for column in names[:-1])).from_(exp.table_(inner)))
    levels = exp.CTE(this=union, alias=exp.TableAlias(this=exp.to_identifier(inner), columns=names))
    cte.parent.set("expressions", levels, cte.index, overwrite=False)
