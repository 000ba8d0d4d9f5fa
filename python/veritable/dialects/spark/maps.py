"""Maps and structs, and reaching into them and into arrays with brackets and dots."""

from __future__ import annotations

from collections.abc import Callable

from sqlglot import exp

from veritable.dialects.duck import duck, listed
from veritable.dialects.rules import known_type, refuse, reject
from veritable.dialects.shared import arrays
from veritable.dialects.shared.coercion import COMPARISONS
from veritable.dialects.shared.nulls import null_if_any_null
from veritable.dialects.shared.types import array_of, struct_of, text_literal, type_of, typed
from veritable.dialects.spark.arrays import AT_INDEX, check_item
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, coerce, each, packed, to
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import (
    INTEGRAL,
    Type,
    common_type,
    element,
    family,
    fields,
    holds,
    map_of,
    map_value,
    named,
    spelt,
    widest,
)

_OVER_ENTRIES = ("transform_keys", "transform_values", "map_filter")


def _is_a_value(row: exp.Tuple) -> bool:
    """Whether `(a, b)` makes a struct here."""
    around = row.parent
    while isinstance(around, exp.Paren):
        around = around.parent
    is_listed = isinstance(around, exp.In) and not around.args.get("query") and not isinstance(around.parent, exp.Pivot)
    is_result = isinstance(around, exp.Alias) and isinstance(around.parent, exp.Select)
    holders = (*COMPARISONS, exp.Lambda, exp.Anonymous, exp.AnonymousAggFunc, exp.Ordered)
    return is_listed or is_result or isinstance(around, holders)


@RULES.prepare
def _name_fields(tree: exp.Expr) -> None:
    """Field names keep their letter case, which resolving the columns would fold."""
    for node in reversed(list(tree.find_all(exp.Anonymous, exp.Tuple))):
        name = node.name.lower()
        if name == "struct" or (isinstance(node, exp.Tuple) and _is_a_value(node)):
            pairs = [(_field_name(part) or f"col{at}", part.unalias()) for at, part in enumerate(node.expressions, 1)]
            node.replace(call("named_struct", *(half for pair in pairs for half in pair)))
        elif name == "arrays_zip":
            pairs = [(_field_name(part) or str(at), part) for at, part in enumerate(node.expressions)]
            node.set("expressions", [exp.convert(half) for pair in pairs for half in pair])
        elif name in _OVER_ENTRIES and len(node.expressions) == 2 and isinstance(node.expressions[1], exp.Lambda):
            node.replace(_over_entries(name, *node.expressions))
        elif name == "map_zip_with" and len(node.expressions) == 3 and isinstance(node.expressions[2], exp.Lambda):
            node.replace(_zipped_maps(*node.expressions))


def _field_name(part: exp.Expr) -> str:
    return part.output_name if isinstance(part, exp.Alias | exp.Column | exp.Dot | exp.Identifier) else ""


def _substituted(body: exp.Lambda, *values: exp.Expr) -> exp.Expr:
    """The lambda's body with these values in the place of its parameters."""
    if len(body.expressions) != len(values):
        reject(body, f"this lambda needs {len(values)} parameters")
    bound = dict(zip((parameter.name.lower() for parameter in body.expressions), values, strict=True))
    if any(name.name.lower() in bound for inner in body.this.find_all(exp.Lambda) for name in inner.expressions):
        refuse(body, "a lambda inside a map's lambda, with a parameter of the same name")

    def substituted(node: exp.Expr) -> exp.Expr:
        is_use = isinstance(node, exp.Identifier) and not isinstance(node.parent, exp.Column)
        is_field = isinstance(node.parent, exp.Dot) and node.arg_key == "expression"
        return bound[node.name.lower()].copy() if is_use and not is_field and node.name.lower() in bound else node

    result: exp.Expr = body.this.transform(substituted)
    return result


def _zipped_maps(first: exp.Expr, second: exp.Expr, body: exp.Lambda) -> exp.Expr:
    key = exp.to_identifier("vt_" + "_".join(parameter.name for parameter in body.expressions))
    values = (call("element_at", source.copy(), key.copy()) for source in (first, second))
    entry = call("named_struct", "key", key.copy(), "value", _substituted(body, key, *values))
    keys = call("array_union", call("map_keys", first), call("map_keys", second))
    return call("map_from_entries", exp.Transform(this=keys, expression=exp.Lambda(this=entry, expressions=[key])))


def _over_entries(name: str, source: exp.Expr, body: exp.Lambda) -> exp.Expr:
    """The same function in terms of the map's entries, whose lambda SQLGlot can type."""
    entry = exp.to_identifier("vt_" + "_".join(parameter.name for parameter in body.expressions))
    parts = {half: exp.Bracket(this=entry.copy(), expressions=[exp.Literal.string(half)]) for half in ("key", "value")}
    result = _substituted(body, *parts.values())
    if name != "map_filter":
        halves = {**parts, name.removeprefix("transform_").removesuffix("s"): result}
        result = call("named_struct", "key", halves["key"], "value", halves["value"])
    kind = exp.ArrayFilter if name == "map_filter" else exp.Transform
    mapped = kind(this=call("map_entries", source), expression=exp.Lambda(this=result, expressions=[entry]))
    return call("map_from_entries", mapped)


def _names(arguments: tuple[exp.Expr, ...]) -> list[str]:
    names = [text_literal(name) or "" for name in arguments[::2]]
    if "" in names or len(arguments) % 2:
        refuse(arguments[0], "named_struct without a literal name for each value")
    if len({name.lower() for name in names}) < len(names):
        refuse(arguments[0], "a struct with two fields of one name")
    return names


def _struct_type(*arguments: exp.Expr) -> Type:
    return struct_of(zip(_names(arguments), map(type_of, arguments[1::2]), strict=True))


FUNCTIONS.define({"named_struct(any...)": lambda *parts: packed(_names(parts), list(parts[1::2]))}, _struct_type)


def _zipped_type(*arguments: exp.Expr) -> Type:
    return array_of(struct_of(zip(_names(arguments), map(element, arguments[1::2]), strict=True)))


@FUNCTIONS.function("arrays_zip(any...)", result=_zipped_type)
def _arrays_zip(*arguments: exp.Expr) -> exp.Expr:
    lists = arguments[1::2]
    row = packed(_names(arguments), [duck(f"vt_row[{at + 1}]") for at in range(len(lists))])
    return null_if_any_null(
        lists, duck("list_transform({0}, lambda vt_row: {1})", listed("list_zip({all})", lists), row)
    )


def _map_type(*arguments: exp.Expr) -> Type | None:
    key, value = (widest(map(type_of, arguments[half::2])) for half in (0, 1))
    return map_of(key, value) if key and value and len(arguments) % 2 == 0 else None


@FUNCTIONS.function("map(any?...)", result=_map_type)
def _map(*arguments: exp.Expr) -> exp.Expr | None:
    if (kind := _map_type(*arguments)) is None:
        return None
    if holds(element(kind), "map", "variant"):
        reject(arguments[0], "a map's key can hold no map and no VARIANT")
    halves = ([cast(part, kind.expressions[half]) for part in arguments[half::2]] for half in (0, 1))
    return duck("map({0}, {1})", *(listed("list_value({all})", half) for half in halves))


def _entries_type(source: exp.Expr) -> Type:
    return array_of(struct_of([("key", element(source)), ("value", map_value(source))]))


def _from_entries_type(entries: exp.Expr) -> Type | None:
    halves = [kind for _, kind in fields(element(entries))]
    return map_of(*halves) if len(halves) == 2 else None


@FUNCTIONS.function("map_from_entries(array)", result=_from_entries_type)
def _from_entries(entries: exp.Expr) -> exp.Expr:
    if family(element(entries)) == "void":
        reject(entries, "map_from_entries takes an array of pairs", entries)
    return duck("map_from_entries(CASE WHEN list_count({0}) = len({0}) THEN {0} END)", entries)


@FUNCTIONS.function("map_concat(same...) -> $0")
def _map_concat(*sources: exp.Expr) -> exp.Expr:
    """Concatenates the maps' entries, so that a key in two maps raises as it does in Spark."""
    entries: exp.Expr = duck("map_entries({0})", sources[0])
    for source in sources[1:]:
        entries = arrays.CONCATENATED(entries, duck("map_entries({0})", source))
    return duck("map_from_entries({0})", entries)


def _looked_up(source: exp.Expr, key: exp.Expr) -> exp.Expr:
    return duck("map_extract_value({0}, {1})", source, coerce(key, element(source)))


def _widened(template: str) -> Callable[[exp.Expr, exp.Expr], exp.Expr | None]:
    """A function of a map and a key, which are brought to one type of key."""

    def body(source: exp.Expr, key: exp.Expr) -> exp.Expr | None:
        kind = common_type(element(source), type_of(key))
        if kind is None or {family(element(source)), family(key)} - {"void"} > {"string"}:
            return None
        if "contains" not in template:
            check_item(source, key)
        return duck(template, cast(source, map_of(kind, map_value(source))), cast(key, kind))

    return body


FUNCTIONS.define(
    {
        "size|cardinality(map) -> int": "cardinality({0})",
        "map_contains_key(map, any) -> boolean": _widened("map_contains({0}, {1})"),
    }
)
FUNCTIONS.define({"map_keys(map)": "map_keys({0})"}, lambda source: array_of(element(source)))
FUNCTIONS.define({"map_values(map)": "map_values({0})"}, lambda source: array_of(map_value(source)))
FUNCTIONS.define({"map_entries(map)": "map_entries({0})"}, _entries_type)
FUNCTIONS.define({"map_from_arrays(array, array)": "map({0}, {1})"}, lambda *halves: map_of(*map(element, halves)))
FUNCTIONS.define(
    {
        "element_at|try_element_at(map, any)": _widened("map_extract_value({0}, {1})"),
    },
    lambda source, _: map_value(source),
)


def _key_of(node: exp.Expr) -> exp.Expr:
    key: exp.Expr = node.expressions[0] if isinstance(node, exp.Bracket) else exp.Literal.string(node.name)
    return key if isinstance(node, exp.Bracket) else typed(key, named("string"))


def _part_type(kind: Type, key: exp.Expr) -> Type:
    name = (text_literal(key) or "").lower()
    if family(kind) == "array":
        return array_of(_part_type(element(kind), key)) if name and family(element(kind)) == "struct" else element(kind)
    if family(kind) == "struct":
        return next((part for field, part in fields(kind) if field.lower() == name), named("unknown"))
    return map_value(kind) if family(kind) == "map" else named("void" if family(kind) == "void" else "unknown")


def _part(source: exp.Expr, key: exp.Expr) -> exp.Expr:
    name = family(known_type(source, "a field or element"))
    if name == "array" and text_literal(key) is not None and family(element(source)) == "struct":
        return each(source, element(source), lambda item: _part(item, key))
    if name == "array":
        if family(key) not in (*INTEGRAL, "string", "void", "unknown"):
            reject(key, "an array's index must be an integer", key)
        return AT_INDEX(source, to(key, "int"))
    if name == "struct":
        if [field.lower() for field, _ in fields(source)].count((text_literal(key) or "").lower()) != 1:
            refuse(
                source, f"the field {text_literal(key)} of a {spelt(type_of(source))}", "it must have one such field"
            )
        return duck("struct_extract({0}, {1})", source, key)
    if name not in ("map", "void"):
        refuse(source, f"a field or element of a {name}")
    return _looked_up(source, key) if name == "map" else exp.null()


RULES.type_of(exp.Bracket, exp.Dot)(lambda node: _part_type(type_of(node.this), _key_of(node)))


@RULES.rewrite(exp.Bracket, exp.Dot)
def _subscript_or_field(node: exp.Bracket | exp.Dot) -> exp.Expr | None:
    is_field = isinstance(node, exp.Bracket) or isinstance(node.expression, exp.Identifier)
    return _part(node.this, _key_of(node)) if is_field else None
