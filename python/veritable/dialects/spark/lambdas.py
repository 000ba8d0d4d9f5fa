"""The functions of arrays that take a lambda."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.duck import Macro, duck, listed
from veritable.dialects.rules import refuse, reject
from veritable.dialects.shared import arrays
from veritable.dialects.shared.nulls import unless_null
from veritable.dialects.shared.types import array_of, type_of, typed
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, plain_cast
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import (
    NESTED,
    Type,
    element,
    family,
    holds,
    named,
    parts_of,
    spelt,
)

# The numbers of parameters that each lambda may have.
_PARAMETERS: dict[tuple[type[exp.Expr], str], tuple[int, ...]] = {
    **{(kind, "expression"): (1, 2) for kind in (exp.Transform, exp.ArrayFilter)},
    **{(kind, "expression"): (1,) for kind in (exp.ArrayAny, exp.ArrayAll)},
    **{(exp.ZipWith, "function"): (2,), (exp.Reduce, "merge"): (2,), (exp.Reduce, "finish"): (1,)},
}
# `m` holds the comparator's result for each pair. An element's rank is the number of those that come before it,
# and its place breaks ties, since list_grade_up is not stable.
_SORTED_BY = Macro(
    "spark_sorted_by",
    "l, m",
    "list_transform([m], lambda vt_m: CASE WHEN list_bool_or(list_transform(vt_m, lambda vt_row, vt_i:"
    " list_bool_or(list_transform(vt_row, lambda vt_c, vt_j: vt_i <> vt_j AND (vt_c IS NULL"
    " OR vt_c < 0 AND vt_m[vt_j][vt_i] < 0))))) THEN error('cannot translate array_sort with a comparator"
    " that gives NULL, or puts each of two values first') ELSE list_select(l, list_grade_up(list_transform(vt_m,"
    " lambda vt_row, vt_i: len(list_filter(vt_m, lambda vt_other, vt_j: vt_i <> vt_j AND vt_other[vt_i] < 0))"
    " * len(vt_m) + vt_i))) END)[1]",
)


@RULES.prepare
def _prepare_lambdas(tree: exp.Expr) -> None:
    for body in list(tree.find_all(exp.Lambda)):
        node, names = body.parent, [name.name.lower() for name in body.expressions]
        if node is None or len(names) not in _PARAMETERS.get((type(node), body.arg_key or ""), (len(names),)):
            reject(body, f"this lambda cannot have {len(names)} parameter(s)")
        elif len(set(names)) < len(names) or body.find(exp.Query):
            reject(body, "a lambda can have neither two parameters of one name nor a subquery")
        elif node.name.lower() == "array_sort" and len(names) == 2 and node.expressions[1:] == [body]:
            pairs: exp.Expr = body.this
            for name in reversed(body.expressions):
                pairs = exp.Transform(
                    this=node.expressions[0].copy(), expression=exp.Lambda(this=pairs, expressions=[name])
                )
            node.replace(call("vt_sorted_by", node.expressions[0], pairs))


@FUNCTIONS.function("vt_sorted_by(array, array) -> $0")
def _sorted_by(items: exp.Expr, pairs: exp.Expr) -> exp.Expr:
    if family(element(element(pairs))) not in ("int", "unknown"):
        reject(pairs, "the comparator of array_sort must give an INT", pairs)
    return _SORTED_BY(items, pairs)


def _lambda(node: exp.Expr, key: str) -> exp.Lambda:
    found = node.args.get(key)
    if not isinstance(found, exp.Lambda):
        refuse(node, f"{node.sql_name() if isinstance(node, exp.Func) else node.key} without a lambda")
    return found


def _applied(body: exp.Lambda, *values: str) -> exp.Expr:
    """The lambda's body with its parameters bound to these pieces of DuckDB SQL."""
    result: exp.Expr = body.this
    for parameter, value in zip(body.expressions, values, strict=False):
        result = duck(f"list_transform([{value}], lambda {{0}}: {{1}})[1]", parameter, result)
    return result


@RULES.rewrite(exp.Transform, exp.ArrayFilter, exp.ArrayAny, exp.ArrayAll, exp.ZipWith, exp.Reduce)
def _check_arrays(node: exp.Expr) -> None:
    for items in (node.this, node.expression) if isinstance(node, exp.ZipWith) else (node.this,):
        if family(items) not in ("array", "unknown"):
            reject(node, f"a lambda cannot run over a {family(items).upper()}", items)


def _mapped(name: str, node: exp.Expr) -> exp.Expr:
    body = _lambda(node, "expression")
    if not isinstance(node, exp.Transform) and family(body.this) not in ("boolean", "void", "unknown"):
        reject(node, "this lambda must give a BOOLEAN", body.this)
    if len(body.expressions) == 1:
        return duck(f"{name}({{0}}, lambda {{1}}: {{2}})", node.this, body.expressions[0], body.this)
    applied = _applied(body, "vt_value", "CAST(vt_place - 1 AS INTEGER)")
    return duck(f"{name}({{0}}, lambda vt_value, vt_place: {{1}})", node.this, applied)


RULES.type_of(exp.Transform)(lambda node: array_of(type_of(_lambda(node, "expression").this)))
RULES.type_of(exp.ZipWith)(lambda node: array_of(type_of(_lambda(node, "function").this)))
RULES.type_of(exp.ArrayFilter)(lambda node: type_of(node.this))
RULES.type_of(exp.ArrayAny, exp.ArrayAll)(lambda _: named("boolean"))
RULES.type_of(exp.Reduce)(
    lambda node: type_of(node.args["finish"].this if node.args.get("finish") else node.args["initial"])
)
RULES.rewrite(exp.Transform)(lambda node: _mapped("list_transform", node))
RULES.rewrite(exp.ArrayFilter)(lambda node: _mapped("list_filter", node))
RULES.rewrite(exp.ArrayAny)(lambda node: arrays.CONTAINS(_mapped("list_transform", node), exp.true()))
RULES.rewrite(exp.ArrayAll)(lambda node: duck("NOT {0}", arrays.CONTAINS(_mapped("list_transform", node), exp.false())))


@RULES.rewrite(exp.ZipWith)
def _zip_with(node: exp.ZipWith) -> exp.Expr:
    applied = _applied(_lambda(node, "function"), "vt_pair[1]", "vt_pair[2]")
    template = "CASE WHEN len({0}) + len({1}) >= 0 THEN list_transform(list_zip({0}, {1}), lambda vt_pair: {2}) END"
    return duck(template, node.this, node.expression, applied)


def _fit(start: Type, merged: Type) -> bool:
    """Whether two types differ at most in their fields' names."""
    return (
        len(
            {
                tuple(family(part) if family(part) in NESTED else spelt(part) for part in parts_of(kind))
                for kind in (start, merged)
            }
        )
        == 1
    )


def _take_outer_values(node: exp.Expr, merge: exp.Lambda) -> list[exp.Expr]:
    """Makes the lambda read columns and outer parameters from its element, as list_reduce mixes up their rows."""
    values: list[exp.Expr] = []
    for column in list(merge.find_all(exp.Column)):
        values.append(column.copy())
        column.replace(duck(f"vt_next['item'][{len(values) + 1}]"))
    used = {name.name for name in merge.this.find_all(exp.Identifier)} - {name.name for name in merge.expressions}
    around = node.find_ancestor(exp.Lambda)
    while around is not None:
        for name in [name for name in around.expressions if name.name in used]:
            values.append(name.copy())
            template = f"list_transform([vt_next['item'][{len(values) + 1}]], lambda {{0}}: {{1}})[1]"
            merge.set("this", duck(template, name.copy(), merge.this))
        around = around.find_ancestor(exp.Lambda)
    return values


@RULES.rewrite(exp.Reduce)
def _reduce(node: exp.Reduce) -> exp.Expr:
    """DuckDB folds within one type, so the state and each element travel in one struct."""
    initial, merge = node.args["initial"], _lambda(node, "merge")
    kinds = type_of(initial), type_of(merge.this)
    if not any(holds(kind, "void", "unknown") for kind in kinds) and not _fit(*kinds):
        reject(node, f"the lambda gives a {spelt(kinds[1])}, and the start is a {spelt(kinds[0])}", node.this, initial)
    outer = _take_outer_values(node, merge)
    state, item = (plain_cast(exp.null(), kind) for kind in (type_of(initial), element(node.this)))
    merged = cast(typed(_applied(merge, "vt_so_far['state']", "vt_next['item'][1]"), kinds[1]), kinds[0])
    step = duck("struct_pack(state := {0}, item := {1})", state, listed("row({all})", [duck("vt_item"), *outer]))
    start = duck(
        "struct_pack(state := {0}, item := {1})", plain_cast(initial, kinds[0]), listed("row({all})", [item, *outer])
    )
    folded = duck(
        "list_reduce(list_transform({0}, lambda vt_item: {1}), lambda vt_so_far, vt_next:"
        " struct_pack(state := {2}, item := vt_next['item']), {3})['state']",
        *(node.this, step, merged, start),
    )
    if not node.args.get("finish"):
        return folded
    finished = duck(
        "list_transform([{0}], lambda {1}: {2})[1]",
        folded,
        *_lambda(node, "finish").expressions,
        node.args["finish"].this,
    )
    return unless_null(node.this, finished)
