"""Columns that SQLGlot finds only among a query's results: `*` as an argument, and the keys of USING in late clauses.

Each goes into a query over a copy of the sources, whose results take its place once they are resolved.
"""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.rules import refuse, reject
from veritable.dialects.shared.types import typed
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.forms import sources_of
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import named
from veritable.dialects.spark.windows import aggregates_in, own

_TAKE_A_STAR = ("named_struct", "array", "hash", "xxhash64", "concat", "concat_ws", "coalesce", "count")


def _as_results(column: exp.Expr, select: exp.Select) -> exp.Expr:
    for at, source in enumerate(sources_of(select)):
        if not source.alias_or_name:
            source.set("alias", exp.TableAlias(this=exp.to_identifier(f"vt_source_{select.depth}_{at}_copied")))
    joins = [join.copy() for join in select.args.get("joins") or ()]
    query = exp.Subquery(this=exp.Select(expressions=[column.copy()], from_=select.args["from_"].copy(), joins=joins))
    query.meta["star"] = True
    return query


@RULES.prepare
def _select_stars(tree: exp.Expr) -> None:
    calls = list(tree.find_all(exp.Anonymous, exp.AnonymousAggFunc))
    for star in reversed([argument for use in calls for argument in use.expressions if _is_star(argument)]):
        use, select = star.parent, star.parent_select
        if use is None or select is None or use.name.lower() not in _TAKE_A_STAR or not select.args.get("from_"):
            refuse(use or star, "* as an argument here")
        if use.name == "named_struct" and any(other.name.lower() == "to_json" for other in calls):
            refuse(use, "to_json with struct(*), as the letter case of the names is not known", "list the columns")
        star.replace(_as_results(star, select))


@RULES.prepare
def _select_shared_keys(tree: exp.Expr) -> None:
    for select in reversed(list(tree.find_all(exp.Select))):
        shared = {key.name.lower() for join in select.args.get("joins") or () for key in join.args.get("using") or ()}
        if any(join.method == "NATURAL" for join in select.args.get("joins") or ()):
            aliases = {item.alias.lower() for item in select.expressions}
            shared |= {column.name.lower() for column in own(select, exp.Column)} - aliases
        results = {name.lower() for name in select.named_selects}
        having = select.args.get("having")
        columns = [
            *own(select.args.get("qualify"), exp.Column),
            *(column for column in own(having, exp.Column) if column.name.lower() not in results),
            *(
                column
                for use in aggregates_in(having)
                for column in own(use, exp.Column)
                if column.name.lower() in results
            ),
        ]
        for column in columns:
            if not column.text("table") and column.name.lower() in shared:
                column.replace(call("coalesce", _as_results(column, select)))


@RULES.prepare
def _select_rival_keys(tree: exp.Expr) -> None:
    """SQLGlot takes a bare name for the key of USING, even if a source that is joined later has it too."""
    for select in reversed(list(tree.find_all(exp.Select))):
        parts = (*select.expressions, select.args.get("where"))
        bare = {column.name.lower() for part in parts for column in own(part, exp.Column) if not column.text("table")}
        shared: set[str] = set()
        for join in select.args.get("joins") or ():
            keys = {key.name.lower() for key in join.args.get("using") or ()}
            is_plain = isinstance(join.this, exp.Table) or isinstance(join.this.this, exp.Select)
            is_rival = is_plain and not join.method and not join.is_semi_or_anti_join
            if is_rival and (names := sorted(shared & bare - keys)):
                columns = exp.select("*").from_(join.this.copy()).subquery(copy=False)
                select.where(call("unrivalled", columns, *names), copy=False)
            shared |= keys


def _check_rivals(use: exp.Expr) -> None:
    for name in use.expressions[1:]:
        if name.name in use.expressions[0].named_selects:
            reject(use, f"{name.name} is both a key of USING and a column of another source")
    use.set("expressions", [])


FUNCTIONS.define({"unrivalled() -> boolean": "true"})
RULES.typings["unrivalled"].insert(0, _check_rivals)


@RULES.prepare
def _select_exceptions(tree: exp.Expr) -> None:
    """SQLGlot ignores a name in `* EXCEPT (...)` that no source has."""
    for star in reversed(list(tree.find_all(exp.Star))):
        select = star.parent_select
        written = [column for column in star.args.get("except_") or () if "start" in column.this.meta]
        if select is not None and select.args.get("from_") and written:
            select.where(call("vt_excepted", *(_as_results(column, select) for column in written)), copy=False)


@FUNCTIONS.function("vt_excepted(any...) -> boolean")
def _excepted(*columns: exp.Expr) -> exp.Expr:
    for column in columns:
        if isinstance(column, exp.Column) and not column.table:
            reject(column, f"* EXCEPT names {column.name}, which is in no input, or in several")
    return exp.true()


def _is_star(argument: exp.Expr) -> bool:
    return isinstance(argument, exp.Star | exp.Column | exp.Dot) and argument.is_star


def _spread(use: exp.Expr) -> None:
    """Puts the columns in the place of that query, before the call is typed."""
    if not any(argument.meta.get("star") for argument in use.expressions):
        return
    arguments: list[exp.Expr] = []
    is_struct = use.name == "named_struct"
    for argument in use.expressions:
        if not argument.meta.get("star"):
            arguments.append(argument)
            continue
        arguments = arguments[:-1] if is_struct else arguments
        for item in argument.this.selects:
            if item.is_star:
                refuse(use, "* as an argument, over columns that are not known")
            name = typed(exp.Literal.string(item.alias), named("string"))
            arguments += [name, item.unalias()] if is_struct else [item.unalias()]
    use.set("expressions", arguments)


for _name in (*_TAKE_A_STAR, "vt_excepted"):
    RULES.typings[_name].insert(0, _spread)
