"""Generators such as explode, in SELECT, FROM and LATERAL VIEW."""

from __future__ import annotations

import math
from collections.abc import Sequence

from sqlglot import exp

from veritable.dialects.duck import duck, listed
from veritable.dialects.rules import known_type, refuse, reject
from veritable.dialects.shared.decimals import literal_integer
from veritable.dialects.shared.types import array_of, struct_of, type_of
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, each, entry_parts, members
from veritable.dialects.spark.json import schema_type
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import (
    Type,
    element,
    family,
    fields,
    map_value,
    named,
    spelt,
    widest,
)

_GENERATORS = ("explode", "posexplode", "inline", "stack", "json_tuple")
_MAKE_A_MAP = ("map", "str_to_map", "map_from_arrays", "map_from_entries", "map_concat")


def _generator(node: exp.Expr | None) -> str | None:
    name = node.name.lower().removesuffix("_outer") if isinstance(node, exp.Anonymous) else None
    return name if name in _GENERATORS else None


def _stated_type(node: exp.Expr) -> Type | None:
    """The type that a call or a cast states, for where names are needed before the columns are resolved and typed."""
    if isinstance(node, exp.Anonymous) and node.name.lower() == "from_json" and len(node.expressions) == 2:
        return schema_type(node.expressions[1])
    if isinstance(node, exp.Anonymous) and node.name.lower() == "named_struct":
        return struct_of((name.name, None) for name in node.expressions[::2])
    if isinstance(node, exp.Anonymous) and node.name.lower() == "array" and node.expressions:
        return (item := _stated_type(node.expressions[0])) and array_of(item)
    return node.to if isinstance(node, exp.Cast) else None


def _seems_a_map(source: exp.Expr) -> bool:
    """A guess, since columns are named before they are typed. A wrong one is refused later."""
    if (kind := _stated_type(source)) is not None:
        return family(kind) == "map"
    names = {column.name.lower() for column in source.root().find_all(exp.Column)}
    is_read = (
        isinstance(source, exp.Column) and "col" not in names and bool(names & {"key", "value"} - {source.name.lower()})
    )
    return is_read or (isinstance(source, exp.Anonymous) and source.name.lower() in _MAKE_A_MAP)


@RULES.prepare
def _expand_stated_stars(tree: exp.Expr) -> None:
    for star in [column for column in tree.find_all(exp.Column) if column.is_star and column.table]:
        aliases = (node for node in tree.find_all(exp.Alias, exp.TableAlias) if _defines(node, star.table))
        kinds = [_stated_type(alias.this) for alias in aliases]
        if len(kinds) == 1 and kinds[0] is not None and isinstance(star.parent, exp.Select):
            columns = [exp.column(name, star.table) for name, _ in fields(kinds[0])]
            star.parent.set("expressions", columns, star.index)


def _defines(alias: exp.Expr, name: str) -> bool:
    return (alias.alias if isinstance(alias, exp.Alias) else alias.name).lower() == name.lower()


def _generated(generator: exp.Expr, names: Sequence[exp.Expr], outer: bool = False) -> list[exp.Expr]:
    """One projection for each column. DuckDB steps through the lists that one SELECT unnests together."""
    name, arguments = _generator(generator), generator.expressions
    if len(arguments) == 1 and isinstance(first := arguments[0], exp.Kwarg):
        arguments = [first.expression] if first.name.lower() == ("input" if name == "inline" else "collection") else []
    if len(arguments) != 1 if name not in ("json_tuple", "stack") else len(arguments) < 2:
        reject(generator, f"{generator.name} does not take these arguments")
    if name == "stack" and (literal_integer(arguments[0]) or 1) < 1:
        reject(generator, "stack needs a positive count")
    outer = outer or generator.name.lower().endswith("_outer")
    if name == "json_tuple":
        columns = [call("vt_json_field", arguments[0].copy(), key) for key in arguments[1:]]
        defaults = [f"c{at}" for at in range(len(columns))]
    elif name == "stack":
        rows = literal_integer(arguments[0]) or refuse(generator, "stack with a count that is not a literal")
        width = math.ceil((len(arguments) - 1) / rows)
        cells = [*arguments[1:], *(exp.null() for _ in range(width * rows))]
        columns = [
            call("generated", "explode", call("vt_stacked", *cells[at::width][:rows]), 0, 1, False)
            for at in range(width)
        ]
        defaults = [f"col{at}" for at in range(width)]
    else:
        values = ["key", "value"] if _seems_a_map(arguments[0]) else ["col"]
        defaults = {"explode": values, "posexplode": ["pos", *values]}.get(name or "", [])
        if name == "inline" and (kind := _stated_type(arguments[0])) is not None:
            defaults = [field for field, _ in fields(element(kind))]
        count = len(names) or len(defaults) or refuse(generator, "inline without names for its columns")
        columns = [call("generated", name, arguments[0].copy(), at, count, outer) for at in range(count)]
    if names and len(names) != len(columns):
        refuse(generator, f"{generator.name} with {len(names)} names for {len(columns)} columns")
    aliases = [given.name for given in names] or defaults
    return [exp.alias_(column, alias, copy=False) for column, alias in zip(columns, aliases, strict=True)]


def _stacked_type(*cells: exp.Expr) -> Type:
    return array_of(widest(map(type_of, cells)))


@FUNCTIONS.function("vt_stacked(any...)", result=_stacked_type)
def _stacked(*cells: exp.Expr) -> exp.Expr:
    """One column of `stack`, which widens no type."""
    if len({spelt(type_of(cell)) for cell in cells} - {"void", "unknown"}) > 1:
        reject(cells[0], "the values in a column of stack must have one type", *cells)
    return listed("list_value({all})", [cast(cell, element(_stacked_type(*cells))) for cell in cells])


def _column_types(name: str, source: exp.Expr) -> list[Type]:
    if name == "inline":
        return [kind for _, kind in fields(element(source))]
    kinds = [element(source), map_value(source)] if family(source) == "map" else [element(source)]
    return [named("int"), *kinds] if name == "posexplode" else kinds


def _generated_type(name: exp.Expr, source: exp.Expr, at: exp.Expr, *_: exp.Expr) -> Type | None:
    kinds = _column_types(name.name, source)
    return kinds[int(at.name)] if int(at.name) < len(kinds) else None


@FUNCTIONS.function("generated(string, any, int, int, boolean)", result=_generated_type)
def _unnested(name: exp.Expr, source: exp.Expr, at: exp.Expr, count: exp.Expr, outer: exp.Expr) -> exp.Expr:
    kind = family(known_type(source, name.name))
    if kind not in ("array", "map"):
        reject(source, f"{name.name} takes no {kind.upper()}", source)
    if kind not in ("array", "map", "void") or len(_column_types(name.name, source)) != int(count.name):
        refuse(source, f"{name.name} of a {kind} into {count.name} column(s)", "name each column: AS (key, value)")
    items = source if kind == "array" else duck("map_entries({0})" if kind == "map" else "CAST({0} AS INT[])", source)
    place = int(at.name) - (name.name == "posexplode")
    if place < 0:
        items = duck("CAST(range(len({0})) AS INTEGER[])", items)
    elif kind == "map":
        items = each(items, named("unknown"), lambda entry: entry_parts(entry, type_of(source))[place])
    elif name.name == "inline":
        items = each(items, element(source), lambda row: members(row)[place])
    return duck("unnest(CASE WHEN len({0}) > 0 THEN {0} ELSE [NULL] END)" if outer.this else "unnest({0})", items)


def as_lateral(generator: exp.Expr, alias: exp.Expr | None, outer: bool = False) -> exp.Lateral:
    names = alias.args.get("columns") or [] if alias else []
    select = exp.Select(expressions=_generated(generator, names, outer))
    select.meta["generated"] = True
    return exp.Lateral(this=exp.Subquery(this=select), alias=alias and alias.this and exp.TableAlias(this=alias.this))


def _expand_projections(select: exp.Select) -> None:
    found = [
        item
        for item in select.expressions
        if _generator(item.this if isinstance(item, exp.Alias | exp.Aliases) else item)
    ]
    for number, item in enumerate(found):
        is_named = isinstance(item, exp.Alias | exp.Aliases)
        names = [item.args["alias"]] if isinstance(item, exp.Alias) else item.expressions if is_named else []
        columns = _generated(item.this if is_named else item, names)
        if number > 0 or any(other.find(exp.Window) for other in select.expressions):
            refuse(item, "a generator beside another one or a window function", "move it to a LATERAL VIEW")
        select.set("expressions", columns, item.index)


def _is_correlated(source: exp.Expr) -> bool:
    """Whether it stands in a subquery that may read the query around it."""
    return source.find_ancestor(exp.Where, exp.Having, exp.Alias, exp.Lateral) is not None


@RULES.prepare
def _expand_generators(tree: exp.Expr) -> None:
    for select in list(tree.find_all(exp.Select)):
        _expand_projections(select)
        for view in select.args.get("laterals") or ():
            if not view.args.get("alias") or not (view.alias or view.alias_column_names):
                reject(view, "LATERAL VIEW needs an alias")
            if not _generator(view.this):
                refuse(view, f"LATERAL VIEW {view.this.name}")
            select.append(
                "joins", exp.Join(this=as_lateral(view.this, view.args["alias"], view.args["outer"]), kind="CROSS")
            )
        select.set("laterals", None)
    for source in list(tree.find_all(exp.Table, exp.Lateral)):
        is_joined = isinstance(source, exp.Table) and isinstance(source.parent, exp.Join)
        if _generator(source.this) and is_joined and source.this.find(exp.Column) and not _is_correlated(source):
            reject(source, f"{source.this.name} reads another source", hint="write LATERAL before it")
        if _generator(source.this):
            lateral = as_lateral(source.this, source.args.get("alias"))
            lateral.this.set("alias", None if isinstance(source.parent, exp.Join) else lateral.args.get("alias"))
            source.replace(lateral if isinstance(source.parent, exp.Join) else lateral.this)
        elif isinstance(source.this, exp.Anonymous) and source.this.name.lower() == "range":
            if source.this.find(exp.Column, exp.Query):
                reject(source, "range takes only constants")
            numbers = exp.alias_(
                call("generated", "explode", call("vt_range_of", *source.this.expressions), 0, 1, False), "id"
            )
            source.replace(exp.Subquery(this=exp.Select(expressions=[numbers]), alias=source.args.get("alias")))


@FUNCTIONS.function("vt_range_of(bigint, bigint?, bigint?, int?) -> bigint[]")
def _range(*bounds: exp.Expr) -> exp.Expr:
    numbers = listed("range({all})", bounds[:3])
    template = "CASE WHEN {0} IS NULL OR {1} = 0 THEN error('[FAILED_FUNCTION_CALL] range') ELSE {0} END"
    return duck(template, numbers, bounds[2] if len(bounds) > 2 else 1)
