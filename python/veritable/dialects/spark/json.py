"""JSON text and the VARIANT type, which DuckDB holds as JSON."""

from __future__ import annotations

import functools
from collections.abc import Sequence

from sqlglot import exp
from sqlglot.errors import SqlglotError

from veritable.dialects.duck import Macro, duck
from veritable.dialects.rules import refuse, reject
from veritable.dialects.shared import json
from veritable.dialects.shared.formats import literal_format
from veritable.dialects.shared.types import typed
from veritable.dialects.spark.base import FUNCTIONS, RULES, null_for_null
from veritable.dialects.spark.casts import (
    cast,
    each,
    let,
    or_raise,
    packed,
    plain_cast,
    to,
)
from veritable.dialects.spark.forms import check_type
from veritable.dialects.spark.parser import PlainSpark
from veritable.dialects.spark.spelling import BARE_JSON, FLOAT_TEXT
from veritable.dialects.spark.types import (
    FLOATING,
    INTEGRAL,
    NESTED,
    Type,
    element,
    family,
    fields,
    is_instant,
    map_value,
    named,
    parts_of,
    shape,
)

# Spark's reader ignores what follows the first object or array.
_FIRST_VALUE = Macro(
    "spark_first_json",
    "t",
    "CASE WHEN json_valid(t) THEN t ELSE list_filter(list_transform(range(1, length(t) + 1),"
    " lambda vt_at: CASE WHEN t[vt_at] IN ('}', ']') THEN t[:vt_at] END), lambda vt_t: json_valid(vt_t))[1] END",
)
# Spark also takes single quotes and control characters. DuckDB also takes a comma before a bracket, and NaN.
PARSED = Macro(
    "spark_json",
    "t",
    "list_transform([{0}(t)], lambda vt_t: CASE WHEN vt_t IS NULL THEN CASE"
    r" WHEN regexp_matches({1}(t), '^\s*[\[{{][^\x27]*\x27') OR json_valid(regexp_replace(t, '[\x00-\x1f]', ' ', 'g'))"
    " THEN error('cannot translate JSON with single quotes or control characters') END"
    " WHEN regexp_matches({1}(vt_t), '(?i)nan|inf') THEN error('cannot translate JSON with NaN or Infinity')"
    r" WHEN NOT regexp_matches({1}(vt_t), ',\s*[\]}}]') THEN json(vt_t) END)[1]",
    uses=[_FIRST_VALUE, BARE_JSON],
)
# Keeps a stack of the open braces, each under its object's keys so far.
_REPEATS_A_KEY = Macro(
    "spark_repeats_a_key",
    "j",
    r"""list_reduce(list_transform(list_filter(regexp_extract_all(j, '"(?:[^"\\]|\\.)*":?|[{}]'),"""
    """ lambda vt_s: right(vt_s, 1) <> '"'), lambda vt_s: [vt_s]), lambda vt_open, vt_s: CASE"""
    " WHEN vt_open = ['!'] THEN vt_open WHEN vt_s = ['}'] THEN vt_open[list_position(vt_open, '{') + 1:]"
    " WHEN list_position(vt_open, vt_s[1]) < list_position(vt_open, '{') THEN ['!'] ELSE vt_s || vt_open END,"
    " CAST([] AS VARCHAR[])) = ['!']",
)
# A VARIANT holds a number with an exponent as a float and any other exactly. It allows no key twice.
_VARIANT = Macro(
    "spark_variant",
    "t",
    r"CASE WHEN json_valid(t) AND regexp_matches({1}(t), '\d[eE]|\d{{17}}\.|\.\d{{16}}|\d{{20}}')"
    " THEN error('cannot translate a VARIANT with a long number or an exponent') ELSE list_transform([{0}(t)],"
    " lambda vt_j: CASE WHEN NOT {2}(vt_j) THEN vt_j END)[1] END",
    uses=[PARSED, BARE_JSON, _REPEATS_A_KEY],
)
# Spark prints a JSON value anew, and so a fraction in Java's notation. A string keeps its quotes.
_REPRINTED = Macro(
    "spark_json_reprinted",
    "j",
    r"list_transform([j], lambda vt_j: CASE WHEN json_type(vt_j) = 'DOUBLE' AND regexp_matches(vt_j, '[.eE]')"
    r" THEN {0}(CAST(vt_j AS DOUBLE)) WHEN regexp_matches({1}(vt_j), '\d{{8}}\.|\b0\.000|\d[eE]')"
    " THEN error('cannot translate JSON as text, where it holds a very large or small fraction')"
    " ELSE CAST(vt_j AS VARCHAR) END)[1]",
    uses=[FLOAT_TEXT, BARE_JSON],
)
_TEXT = Macro(
    "spark_json_text",
    "j",
    "list_transform([j], lambda vt_v: CASE WHEN json_type(vt_v) IN ('VARCHAR', 'NULL') THEN vt_v ->> '$'"
    " ELSE {0}(vt_v) END)[1]",
    uses=[_REPRINTED],
)
_UNIQUE_KEYS = Macro(
    "spark_unique_keys",
    "j",
    "CASE WHEN list_unique(json_keys(j)) < len(json_keys(j))"
    " THEN error('cannot translate JSON with a key twice in one object') ELSE j END",
)
_SHORT_NUMBERS = Macro(
    "spark_short_numbers",
    "t",
    r"CASE WHEN list_bool_or(list_transform(regexp_extract_all({0}(t), '\d+\.\d*[1-9]'),"
    " lambda vt_n: length(vt_n) > 16))"
    " THEN error('cannot translate from_json of a decimal with over 15 digits') ELSE t END",
    uses=[BARE_JSON],
)
# The kinds of JSON value from which Spark reads each family.
_TOKENS = {
    **dict.fromkeys(INTEGRAL, "'BIGINT', 'UBIGINT'"),
    **dict.fromkeys(FLOATING, "'BIGINT', 'UBIGINT', 'DOUBLE', 'VARCHAR'"),
    **dict.fromkeys(("map", "struct"), "'OBJECT'"),
    **{"decimal": "'BIGINT', 'UBIGINT', 'DOUBLE', 'VARCHAR'", "boolean": "'BOOLEAN'", "array": "'ARRAY'"},
    **{"date": "'VARCHAR'", "timestamp": "'VARCHAR', 'BIGINT', 'UBIGINT'"},
}

FUNCTIONS.define(
    {
        "json_array_length(void!) -> int": "NULL",
        "json_object_keys(void!) -> string[]": "CAST(NULL AS VARCHAR[])",
        "json_array_length(string!) -> int": lambda text: duck("len({0})", json.ELEMENTS(PARSED(text))),
        "parse_json(string) -> variant": lambda text: or_raise(_VARIANT(text), text, "[MALFORMED_RECORD_IN_PARSING]"),
        "try_parse_json(string) -> variant": _VARIANT,
        "is_variant_null(variant) -> boolean": "coalesce(json_type({0}) = 'NULL', false)",
    }
)


@FUNCTIONS.function("json_object_keys(string!) -> string[]")
def _keys(text: exp.Expr) -> exp.Expr:
    return duck("CASE WHEN json_type({0}) = 'OBJECT' THEN json_keys({0}) END", PARSED(text))


def _steps(path: exp.Expr) -> list[json.Step]:
    return json.split_path(path, literal_format(path, "a JSON function"))


@FUNCTIONS.function("get_json_object(string, string) -> string")
def _get_json_object(text: exp.Expr, path: exp.Expr) -> exp.Expr | None:
    text_of_path = literal_format(path, "get_json_object")
    if not text_of_path.startswith("$"):
        return plain_cast(exp.null(), named("string"))
    if '"' in text_of_path:
        return None
    head, wildcard, tail = text_of_path.partition("[*]")
    steps, later = json.split_path(path, head), json.split_path(path, f"${tail}")
    found = json.extract(PARSED(text), steps)
    if wildcard:
        return None if any(isinstance(step, int) for step in later) else _matches(found, later)
    if steps and isinstance(steps[-1], str):
        return _TEXT(found)
    if not steps:
        template = r"CASE WHEN NOT json_valid({0}) AND regexp_matches({0}, {2}) THEN error({3}) ELSE {1} END"
        found = duck(template, text, found, r"""^\s*([\d"'-]|true|false|null)""", "cannot translate this text as JSON")
    # A null that is not an object's field comes as the text 'null'.
    return let(found, lambda value: duck("coalesce({0}, CAST({1} AS VARCHAR))", _TEXT(value), value))


def _matches(array: exp.Expr, steps: list[json.Step]) -> exp.Expr:
    """What `[*]` finds: an array of the matches, or the only match with its quotes."""
    found = each(json.ELEMENTS(array), named("variant"), lambda item: json.extract(item, steps))
    kept = duck("list_filter({0}, lambda vt_j: json_type(vt_j) <> 'NULL')", found) if steps else found
    template = "CASE WHEN len({0}) = 1 THEN {0}[1] WHEN len({0}) > 1 THEN to_json({0}) END"
    return _REPRINTED(let(kept, lambda items: duck(template, items)))


@FUNCTIONS.function("vt_json_field(string!, string) -> string")
def _json_field(text: exp.Expr, key: exp.Expr) -> exp.Expr:
    """One column of json_tuple."""
    document = let(PARSED(text), _UNIQUE_KEYS)
    return _TEXT(json.extract(document, [literal_format(key, "json_tuple")]))


def schema_type(node: exp.Expr) -> Type:
    """A type, or a list of fields, written as text."""
    text = literal_format(node, "a schema")
    for spelt in (text, f"STRUCT<{text}>"):
        try:
            kind = Type.from_str(spelt, dialect=PlainSpark)
        except SqlglotError:
            continue
        check_type(node, kind)
        if any(part.is_type(exp.DType.CHAR, exp.DType.VARCHAR) for part in parts_of(kind)):
            refuse(node, "CHAR or VARCHAR in a schema")
        return kind
    refuse(node, f"the schema '{text}'")


def _variant_getter(name: str) -> None:
    def body(value: exp.Expr, path: exp.Expr, kind: exp.Expr | None = None) -> exp.Expr:
        found = typed(json.extract(value, _steps(path)), named("variant"))
        return found if kind is None else cast(found, schema_type(kind), safe=name.startswith("try_"))

    FUNCTIONS.define({f"{name}(variant, string) -> variant": body})
    FUNCTIONS.define({f"{name}(variant, string, string)": body}, lambda _, __, kind: schema_type(kind))


_variant_getter("variant_get")
_variant_getter("try_variant_get")


def path_steps(node: exp.Expr) -> Sequence[exp.Expr]:
    """The steps of `value:a.b[0]`."""
    steps: list[exp.Expr] = node.expressions[1:]
    return steps


@RULES.prepare
def _name_paths(tree: exp.Expr) -> None:
    """A result without an alias is named after its path's last field."""
    for select in tree.find_all(exp.Select):
        for item in list(select.expressions):
            path = item.this if isinstance(item, exp.Cast) else item
            if isinstance(path, exp.Anonymous) and path.name == ":":
                names = [step.name for step in path_steps(path) if not step.is_int and step.name != "*"]
                item.replace(exp.alias_(item, names[-1], quoted=True) if names else item)


@RULES.type_of(":")
def _path_type(node: exp.Expr) -> Type:
    return named("variant" if family(node.expressions[0]) == "variant" else "string")


@RULES.rewrite(":")
def _variant_path(node: exp.Expr) -> exp.Expr:
    steps = path_steps(node)
    if family(node.expressions[0]) != "variant":
        refuse(node, f"the operator : on a {family(node.expressions[0])}", "it reads JSON text only in Databricks")
    if exp.var("*") in steps:
        refuse(node, "[*] in the path of a VARIANT")
    if any(isinstance(step, exp.Var) and set(step.name) & set(".[") for step in steps):
        refuse(node, "a dot or a bracket inside a name in the path of a VARIANT", "write ['name']")
    return json.extract(node.expressions[0], [int(step.name) if step.is_int else step.name for step in steps])


def _read(value: exp.Expr, kind: Type) -> exp.Expr:
    """A JSON value as this type; NULL where it is of another kind."""
    name = family(kind)
    text = typed(duck("{0} ->> '$'", value), named("string"))
    if name in ("string", "variant"):
        return _TEXT(value) if name == "string" else value
    if name not in _TOKENS:
        refuse(value, f"from_json of a {name}")
    if name in FLOATING:
        # Of the strings, only these stand for floats.
        template = "CASE WHEN json_type({0}) <> 'VARCHAR' OR {1} SIMILAR TO 'NaN|[+-]?(INF|Infinity)' THEN {1} END"
        text = typed(duck(template, value, text), named("string"))
    elif name == "decimal":
        text = typed(duck("replace({0}, ',', '')", text), named("string"))
    result = _read_nested(value, kind) if name in NESTED else cast(text, kind, safe=True)
    if is_instant(kind):
        seconds = to(cast(text, named("bigint"), safe=True), "timestamp")
        result = duck("CASE WHEN json_type({0}) = 'VARCHAR' THEN {1} ELSE {2} END", value, result, seconds)
    return duck(f"CASE WHEN json_type({{0}}) IN ({_TOKENS[name]}) THEN {{1}} END", value, result)


def _read_nested(value: exp.Expr, kind: Type) -> exp.Expr:
    if family(kind) == "map" and family(element(kind)) != "string":
        reject(value, "the keys of a map in JSON must be strings")
    value = value if family(kind) == "array" else _UNIQUE_KEYS(value)
    if family(kind) == "struct":
        parts = [let(json.extract(value, [name]), functools.partial(_read, kind=part)) for name, part in fields(kind)]
        return packed([name for name, _ in fields(kind)], parts)
    is_array = family(kind) == "array"
    raw = duck("json_extract({0}, {1})", value, "$[*]" if is_array else "$.*")
    items = each(raw, named("variant"), lambda item: _read(item, element(kind) if is_array else map_value(kind)))
    # One value that does not fit costs the whole array or map.
    fitting = "list_count({1}) = len(list_filter({0}, lambda vt_j: json_type(vt_j) <> 'NULL'))"
    whole = items if is_array else duck("map(json_keys({0}), {1})", value, items)
    return duck(f"CASE WHEN {fitting} THEN {{2}} END", raw, items, whole)


@FUNCTIONS.function("from_json(string, string)", result=lambda _, schema: schema_type(schema))
def _from_json(text: exp.Expr, schema: exp.Expr) -> exp.Expr | None:
    kind = schema_type(schema)
    is_precise = any(family(part) == "decimal" and shape(part).precision > 15 for part in parts_of(kind))
    document: exp.Expr = PARSED(_SHORT_NUMBERS(text) if is_precise else text)
    if family(kind) == "struct":
        # Text that is not an object gives a struct of NULLs.
        return duck(
            r"CASE WHEN regexp_matches({0}, '\S') THEN {1} END", text, let(document, lambda j: _read_nested(j, kind))
        )
    if family(kind) == "array" and family(element(kind)) == "struct":
        document = duck("CASE WHEN json_type({0}) = 'OBJECT' THEN json_array({0}) ELSE {0} END", document)
    return let(document, lambda found: _read(found, kind)) if family(kind) in NESTED else None


null_for_null("get_json_object")
