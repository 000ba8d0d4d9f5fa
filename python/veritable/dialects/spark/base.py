"""Spark's rules, and the type names of its signatures.

A parameter is a plain type, a key of `_GROUPS`, `any` or `same`. After a `!` it allows no implicit cast.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NoReturn

from sqlglot import exp

from veritable.dialects.duck import duck
from veritable.dialects.rules import Rules, refuse, refuse_untyped, reject, written
from veritable.dialects.shared.signatures import Functions, Signature, TypeName
from veritable.dialects.shared.types import type_of, typed
from veritable.dialects.spark import types
from veritable.dialects.spark.casts import coerce, plain_cast
from veritable.dialects.spark.parser import AGGREGATE_NAMES, PlainSpark
from veritable.dialects.spark.types import DATETIME, FLOATING, INTEGRAL, INTERVALS, NESTED, NUMERIC, Type, family, named

RULES = Rules(
    parser=PlainSpark,
    storage_type=types.storage_type,
    warehouse_type=types.warehouse_type,
    common_type=types.common_type,
    honours=frozenset({"timezone"}),
)

# Parameters that keep the type of an argument in these families, and the type to which they bring text and NULL.
_GROUPS: dict[str, tuple[Sequence[str], str | None]] = {
    "number": (NUMERIC, "double"),
    "integral": (tuple(INTEGRAL), "int"),
    "small": (("tinyint", "smallint", "int"), "int"),
    "floating": (FLOATING, None),
    "datetime": (DATETIME, "timestamp"),
    "span": (INTERVALS, None),
    **{name: ((name,), None) for name in (*NESTED, *INTERVALS, "decimal", "variant")},
}
# The families that Spark casts to each plain type without being asked.
_IMPLIED = {
    **dict.fromkeys((*INTEGRAL, *FLOATING), NUMERIC),
    **dict.fromkeys((*DATETIME, "timestamp_ntz"), DATETIME),
    "string": (*NUMERIC, *DATETIME, "boolean", "binary"),
}
# The functions that cast no argument to text or from it.
_CAST_NO_TEXT = (
    *("from_json", "get_json_object", "parse_json", "try_parse_json", "str_to_map", "parse_url", "try_parse_url"),
    *(
        "mask",
        "soundex",
        "array_join",
        "array_repeat",
        "timestamp_seconds",
        "bit_count",
        "bit_and",
        "bit_or",
        "bit_xor",
    ),
)


_FRACTIONS = ("decimal", *FLOATING)
_NO_INDEX = ("void", "bigint", "string", *_FRACTIONS)
# For each argument of these functions, the families that Spark does not cast, though other functions do.
_NOT_CAST: dict[str, tuple[Sequence[str], ...]] = {
    **dict.fromkeys(("array_append", "array_prepend", "array_sort", "flatten", "map_from_entries"), (("void",),)),
    **dict.fromkeys(("element_at", "try_element_at"), (("void",), _NO_INDEX)),
    "array_insert": ((), _NO_INDEX),
    "array_repeat": ((), ("bigint", *_FRACTIONS)),
    "assert_true": (("string",),),
    "map_contains_key": ((), ("void",)),
    "percentile": ((), ("boolean",)),
}


def _type_name(target: Callable[[Type], Type | None], result: Type | None = None) -> TypeName:
    """`target` gives the type to which an argument's is cast, or None if the argument does not fit."""

    def convert(argument: exp.Expr) -> exp.Expr:
        kind = target(type_of(argument)) or type_of(argument)
        is_bare = family(argument) == "void" and family(kind) != "void"
        return typed(plain_cast(argument, kind), kind) if is_bare else coerce(argument, kind)

    def preview(argument: exp.Expr) -> exp.Expr:
        if (kind := target(type_of(argument))) == argument.type:
            return argument
        return typed(argument.copy() if isinstance(argument, exp.Literal | exp.Neg) else exp.null(), kind)

    return TypeName(result, lambda argument: target(type_of(argument)) is not None, convert, preview)


def _named(name: str, *, implicit: bool) -> TypeName:
    families, default = _GROUPS.get(name, ((name,), None))

    def target(kind: Type) -> Type | None:
        given = family(kind)
        if not implicit and given not in families:
            return None
        if name not in _GROUPS:
            return named(name) if given in (name, "string", "void", "unknown", *_IMPLIED.get(name, ())) else None
        if given in families or (given == "void" and default is None):
            return kind
        return named(default) if default and given in ("string", "void") else None

    return _type_name(target, named(name) if name in (*types.PLAIN, *INTERVALS, "timestamp_ntz") else None)


def _same(arguments: list[exp.Expr]) -> TypeName:
    kinds = [type_of(argument) for argument in arguments]
    common = types.widest(kinds) if types.fields_agree(kinds) else None
    return _type_name(lambda _: common)


def _mismatch(node: exp.Expr, name: str, arguments: Sequence[exp.Expr]) -> NoReturn:
    families = [family(argument) for argument in arguments]
    described = f"{node.name}({', '.join(families)})"
    if any(isinstance(argument, exp.Kwarg) for argument in arguments):
        refuse(node, f"{node.name} with a named argument")
    if "unknown" in families and FUNCTIONS.resolve(name, arguments) is None:
        refuse_untyped(node, described)
    refuse(node, f"{described} with these arguments")


def _check_casts(node: exp.Expr, signature: Signature) -> None:
    name = node.name.lower()
    barred = dict(enumerate(_NOT_CAST.get(name, ())))
    for at, argument in enumerate(node.expressions):
        wanted, given = signature.type_name(at), family(argument)
        is_converted = given not in ("void", "unknown") and (wanted == "string") != (given == "string")
        is_a_key = wanted == "any" and name.endswith("element_at")
        is_barred = given in barred.get(at, ()) and not is_a_key
        if is_barred or (name in _CAST_NO_TEXT and wanted != "any" and is_converted):
            reject(argument, f"{node.name} takes no {given.upper()} as argument {at + 1}", argument)


def _finish(translation: exp.Expr, node: exp.Expr, signature: Signature, arguments: list[exp.Expr]) -> exp.Expr:
    _check_casts(node, signature)
    if signature.result == "int":
        # DuckDB counts in BIGINT, which it would neither add to a DATE nor let overflow where Spark does.
        return plain_cast(translation, named("int"))
    is_an_argument = any(translation is argument for argument in arguments)
    return typed(duck("{0}", translation) if is_an_argument else translation, type_of(node))


_NAMES = (*types.PLAIN, *_GROUPS, "timestamp_ntz")
_TYPE_NAMES = {
    **{name: _named(name, implicit=True) for name in _NAMES},
    **{f"{name}!": _named(name, implicit=False) for name in _NAMES},
    "any": _type_name(lambda kind: kind),
    "element": TypeName(lambda items, *_: types.element(items)),
}
FUNCTIONS = Functions(RULES, _TYPE_NAMES, _mismatch, _finish, same=_same, aggregate_names=AGGREGATE_NAMES)


def null_for_null(*names: str, unless_given: Sequence[str] = ()) -> None:
    """For functions that want a literal, such as a pattern: with NULL as an argument they give NULL.

    That does not hold if the first argument is of a family in `unless_given`, on which Spark may fail first.
    """

    def rule(node: exp.Expr) -> exp.Expr | None:
        given = (written(argument) for argument in node.expressions)
        has_null = any(isinstance(part.this if isinstance(part, exp.Cast) else part, exp.Null) for part in given)
        if has_null and family(node.expressions[0]) in unless_given:
            refuse(node, f"{node.name}({family(node.expressions[0])}, NULL)")
        return plain_cast(exp.null(), type_of(node)) if has_null and family(node) != "unknown" else None

    for name in names:
        RULES.rewrites[name].insert(0, rule)
