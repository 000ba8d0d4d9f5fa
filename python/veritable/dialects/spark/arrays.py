"""Arrays. Brackets count from 0, and `element_at` from 1."""

from __future__ import annotations

import functools

from sqlglot import exp

from veritable.dialects.duck import Macro, duck
from veritable.dialects.rules import reject
from veritable.dialects.shared import arrays
from veritable.dialects.shared.types import array_of, type_of
from veritable.dialects.spark import zones
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, check_order, each, interval_total, plain_cast, sort_key
from veritable.dialects.spark.types import (
    INTEGRAL,
    NESTED,
    Type,
    common_type,
    element,
    family,
    holds,
    interval_fields,
    is_zoned,
    meets_exactly,
    named,
    spelt,
    widest,
)

AT_INDEX = Macro(
    "spark_at_index",
    "l, i",
    "CASE WHEN l IS NOT NULL AND (i < 0 OR i >= len(l)) THEN error('[INVALID_ARRAY_INDEX] The index ' || i"
    " || ' is out of bounds. Use get()') ELSE l[i + 1] END",
)
_TRY_ELEMENT_AT = Macro(
    "spark_try_element_at",
    "l, i",
    "CASE WHEN i = 0 AND l IS NOT NULL THEN error('[INVALID_INDEX_OF_ZERO] Elements count from 1') ELSE l[i] END",
)
_ELEMENT_AT = Macro(
    "spark_element_at",
    "l, i",
    "CASE WHEN i = 0 AND l IS NOT NULL OR abs(i) > len(l) THEN error('[INVALID_ARRAY_INDEX_IN_ELEMENT_AT] The index '"
    " || i || ' is out of bounds. Use try_element_at') ELSE l[i] END",
)
_SLICE = Macro(
    "spark_slice",
    "l, start, n",
    "CASE WHEN l IS NULL OR start IS NULL OR n IS NULL THEN NULL WHEN start = 0 OR n < 0"
    " THEN error('[INVALID_PARAMETER_VALUE] in slice') WHEN start < -len(l) THEN l[:0] ELSE l[start:][:n] END",
)
_SEQUENCE = Macro(
    "spark_sequence",
    "low, high, step, zero",
    "CASE WHEN low = high AND step IS NOT NULL THEN [low] WHEN step = zero OR (low < high) <> (step > zero)"
    " THEN error('Illegal sequence boundaries') ELSE generate_series(low, high, step) END",
)
# Each step is taken from the start, so that 31 January is followed by 29 February and 31 March.
_MONTH_SEQUENCE = Macro(
    "spark_month_sequence",
    "low, high, step",
    "list_filter(list_transform({0}(0, date_diff('month', low, high), step, 0), lambda vt_n:"
    " low + to_months(CAST(vt_n AS INTEGER))), lambda vt_day: vt_day BETWEEN least(low, high) AND greatest(low, high))",
    uses=[_SEQUENCE],
)
_FIRST = "list_position({0}, vt_item) = vt_at"


def _comparable(items: exp.Expr) -> exp.Expr:
    check_order(items)
    return items


def _array_type(*items: exp.Expr) -> Type:
    return array_of(type_of(items[0]) if items else named("void"))


FUNCTIONS.define({"array(same?...)": "list_value({all})"}, _array_type)
FUNCTIONS.define(
    {
        "size|cardinality|array_size(array) -> int": "len({0})",
        "get(array!, int) -> element": arrays.FROM_ZERO,
        "element_at(array, int) -> element": _ELEMENT_AT,
        "try_element_at(array, int) -> element": _TRY_ELEMENT_AT,
        "slice(array, int, int) -> $0": _SLICE,
        "array_distinct(array) -> $0": lambda items: arrays.DISTINCT(_comparable(items)),
        "array_compact(array) -> $0": arrays.WITHOUT_NULLS,
        "flatten(array) -> element": lambda lists: (
            duck("CASE WHEN list_count({0}) = len({0}) THEN flatten({0}) END", lists)
            if family(element(lists)) != "void"
            else None
        ),
    }
)
FUNCTIONS.define({"array_repeat(any, int)": "repeat([{0}], {1})"}, lambda item, _: _array_type(item))


def _sorted(items: exp.Expr, order: str) -> exp.Expr:
    if family(element(_comparable(items))) not in NESTED:
        return duck(f"list_sort({{0}}, {order})", items)
    keys = each(items, element(items), sort_key)
    return duck(f"list_select({{0}}, list_grade_up({{1}}, {order}))", items, keys)


@FUNCTIONS.function("sort_array(array, boolean?) -> $0")
def _sort_array(items: exp.Expr, ascending: exp.Expr | None = None) -> exp.Expr | None:
    if ascending is not None and not isinstance(ascending, exp.Boolean):
        return None
    return _sorted(items, "'ASC', 'NULLS FIRST'" if ascending is None or ascending.this else "'DESC', 'NULLS LAST'")


def extreme_item(is_greatest: bool, items: exp.Expr) -> exp.Expr:
    return duck("{0}[1]", _sorted(items, f"'{'DESC' if is_greatest else 'ASC'}', 'NULLS LAST'"))


FUNCTIONS.define(
    {
        "array_sort(array) -> $0": lambda items: _sorted(items, "'ASC', 'NULLS LAST'"),
        "array_min(array) -> element": lambda items: extreme_item(False, items),
        "array_max(array) -> element": lambda items: extreme_item(True, items),
    }
)


@FUNCTIONS.function("array_join(array, string, string?) -> string")
def _join(items: exp.Expr, separator: exp.Expr, absent: exp.Expr | None = None) -> exp.Expr:
    if holds(element(items), *NESTED):
        reject(items, "array_join takes an array of plain values", items)
    texts = cast(items, named("string[]"))
    if absent is not None:
        texts = duck(
            "CASE WHEN {1} IS NOT NULL THEN list_transform({0}, lambda vt_t: coalesce(vt_t, {1})) END", texts, absent
        )
    return arrays.JOINED(texts, separator)


def check_item(items: exp.Expr, item: exp.Expr) -> None:
    if not meets_exactly(element(items), type_of(item)):
        reject(item, f"a {spelt(type_of(item))} is no element or key of this {spelt(type_of(items))}", items, item)


def _with_item(name: str, gives: str | None, template: str | Macro) -> None:
    """A function of an array and a value, which are brought to one element type."""

    def widened(items: exp.Expr, item: exp.Expr) -> Type | None:
        is_mixed = [family(element(items)), family(item)].count("string") == 1 and family(item) != "void"
        kind = None if is_mixed and family(element(items)) != "void" else common_type(element(items), type_of(item))
        return kind and array_of(kind)

    def body(items: exp.Expr, item: exp.Expr) -> exp.Expr | None:
        if (kind := widened(items, item)) is None:
            return None
        if name != "array_contains":
            check_item(items, item)
        if name in ("array_contains", "array_position", "array_remove"):
            check_order(items)
            needs_a_type = name == "array_contains" or family(element(items)) == "void"
            if (isinstance(item, exp.Null) and needs_a_type) or family(items) == "void":
                reject(item, f"{name} takes no NULL without a type", items)
        both = cast(items, kind), cast(item, element(kind))
        return duck(template, *both) if isinstance(template, str) else template(*both)

    FUNCTIONS.define({f"{name}(array, any){f' -> {gives}' if gives else ''}": body}, widened)


_with_item("array_contains", "boolean", arrays.CONTAINS)
_with_item(
    "array_position",
    "bigint",
    "CASE WHEN {0} IS NOT NULL AND {1} IS NOT NULL THEN coalesce(list_position({0}, {1}), 0::BIGINT) END",
)
_with_item("array_append", None, "CASE WHEN {0} IS NOT NULL THEN list_append({0}, {1}) END")
_with_item("array_prepend", None, "CASE WHEN {0} IS NOT NULL THEN list_prepend({1}, {0}) END")
_with_item(
    "array_remove",
    None,
    "CASE WHEN {1} IS NOT NULL THEN list_filter({0}, lambda vt_item: vt_item IS DISTINCT FROM {1}) END",
)


_INSERT = Macro(
    "spark_insert",
    "l, i, x",
    "CASE WHEN l IS NULL OR i IS NULL THEN NULL WHEN i = 0 THEN error('[INVALID_INDEX_OF_ZERO]')"
    " WHEN i > 0 THEN list_concat(list_resize(l, i - 1), [x], l[i:]) ELSE list_concat(l[:greatest(len(l) + i + 1, 0)],"
    " list_resize([x], greatest(-i - len(l), 1)), l[greatest(len(l) + i + 2, 1):]) END",
)


def _inserted_type(items: exp.Expr, _: exp.Expr, item: exp.Expr) -> Type | None:
    is_mixed = {family(element(items)), family(item)} - {"void"} > {"string"}
    return None if is_mixed else common_type(type_of(items), array_of(type_of(item)))


@FUNCTIONS.function("array_insert(array!, int, any)", result=_inserted_type)
def _insert(items: exp.Expr, place: exp.Expr, item: exp.Expr) -> exp.Expr | None:
    check_item(items, item)
    kind = _inserted_type(items, place, item)
    return kind and _INSERT(cast(items, kind), place, cast(item, element(kind)))


def _concatenated(*lists: exp.Expr) -> exp.Expr | None:
    kind = widest(map(type_of, lists))
    return kind and functools.reduce(arrays.CONCATENATED, (cast(items, kind) for items in lists))


def _kept(test: str) -> str:
    found = f"list_position({{1}}, vt_item) {test}"
    return f"CASE WHEN {{1}} IS NOT NULL THEN list_filter({{0}}, lambda vt_item, vt_at: {_FIRST} AND {found}) END"


FUNCTIONS.define({"concat(array!...)": _concatenated}, lambda *lists: widest(map(type_of, lists)))
FUNCTIONS.define(
    {
        "array_union(same, same) -> $0": lambda *lists: arrays.DISTINCT(arrays.CONCATENATED(*lists)),
        "array_intersect(same, same) -> $0": _kept("IS NOT NULL"),
        "array_except(same, same) -> $0": _kept("IS NULL"),
        "arrays_overlap(same, same) -> boolean": "CASE WHEN list_has_any({0}, {1}) THEN true"
        " WHEN len({0}) * len({1}) = 0 OR list_count({0}) + list_count({1}) = len({0}) + len({1}) THEN false END",
    }
)


def _check_sets(node: exp.Expr) -> None:
    """Unlike `concat`, the functions of two sets take no bare NULL, and read no text as a number."""
    kinds = {family(element(items)) for items in node.expressions} - {"void", "unknown"}
    if kinds > {"string"} or any(family(items) not in ("array", "unknown") for items in node.expressions):
        reject(node, f"{node.name} takes two arrays of like elements", *node.expressions)
    check_order(node.expressions[0])


for _name in ("array_union", "array_intersect", "array_except", "arrays_overlap"):
    RULES.rewrites[_name].insert(0, _check_sets)


def _sequence_type(low: exp.Expr, high: exp.Expr, step: exp.Expr | None = None) -> Type:
    return array_of(widest(map(type_of, (low, step) if step and family(low) in INTEGRAL else (low, high))))


@FUNCTIONS.function("sequence(same, same, any?)", result=_sequence_type)
def _sequence(low: exp.Expr, high: exp.Expr, step: exp.Expr | None = None) -> exp.Expr | None:
    kind = _sequence_type(low, high, step)
    direction = duck("CASE WHEN {0} <= {1} THEN 1 ELSE -1 END", low, high)
    if family(low) in INTEGRAL:
        is_whole = step is None or family(step) in (*INTEGRAL, "void")
        return plain_cast(_SEQUENCE(low, high, step or direction, 0), kind) if is_whole else None
    if family(low) not in ("date", "timestamp"):
        return None
    first, last = (plain_cast(end, named("timestamp_ntz")) for end in (low, high))

    def finished(times: exp.Expr) -> exp.Expr:
        if not is_zoned(low):
            return plain_cast(times, kind)
        return each(times, named("timestamp_ntz"), lambda clock: zones.on_the_clock(low, "{1}", clock))

    if step is not None and family(step) == "months":
        return finished(_MONTH_SEQUENCE(first, last, interval_total(step)))
    if step is not None and family(step) != "duration":
        return None
    if step is not None and family(low) == "date" and interval_fields(type_of(step))[1] != "day":
        return None
    by_clock = finished(_SEQUENCE(first, last, step or duck("to_days({0})", direction), duck("to_days(0)")))
    if step is None or not is_zoned(low):
        return by_clock
    passing = _SEQUENCE(zones.in_utc(low), zones.in_utc(high), step, duck("to_days(0)"))
    template = (
        "CASE WHEN day({0}) = 0 THEN {1} WHEN {0} <> to_days(CAST(day({0}) AS INTEGER))"
        " THEN error('cannot translate a sequence by days and hours in this time zone') ELSE {2} END"
    )
    return duck(template, step, each(passing, named("timestamp_ntz"), zones.from_utc), by_clock)
