"""Text and binary functions, under Spark's default collation, which compares bytes."""

from __future__ import annotations

import re

from sqlglot import exp

from veritable.dialects.duck import Macro, duck, listed
from veritable.dialects.rules import refuse, reject
from veritable.dialects.shared import arrays, text
from veritable.dialects.shared.decimals import literal_integer
from veritable.dialects.shared.types import text_literal
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.binary import SUBSTRING
from veritable.dialects.spark.casts import or_raise, to
from veritable.dialects.spark.spelling import IS_UTF8
from veritable.dialects.spark.types import NESTED, element, family, holds, named

_CASED = [chr(code) for block in (range(0xDF, 0x1100), range(0x1E96, 0x2000), range(0xFB00, 0xFB18)) for code in block]


def _case_macro(label: str, special: dict[str, str]) -> Macro:
    """`upper`, except for the letters that Unicode maps to several, or otherwise at the start of a word."""
    letters = "".join(special)
    mapped = f"coalesce(string_split('{' '.join(special.values())}', ' ')[instr('{letters}', vt_c)], upper(vt_c))"
    each = f"array_to_string(list_transform(string_split(t, ''), lambda vt_c: {mapped}), '')"
    return Macro(label, "t", f"CASE WHEN regexp_matches(t, '[{letters}]') THEN {each} ELSE upper(t) END")


_UPPER = _case_macro("spark_upper", {letter: letter.upper() for letter in _CASED if len(letter.upper()) > 1})
_TITLE = _case_macro(
    "spark_title",
    {letter: letter.title() for letter in _CASED if len(letter.upper()) > 1 or letter.title() != letter.upper()},
)
# Java's case mappings that change a text's length or depend on a letter's place.
_LOWER = Macro(
    "spark_lower", "t", r"lower(regexp_replace(replace(t, 'İ', 'i' || chr(775)), '(\pL)Σ(\PL|$)', '\1ς\2', 'g'))"
)
_LOCATE = Macro(
    "spark_locate",
    "part, t, start",
    "CASE WHEN start IS NULL THEN 0 WHEN part = '' AND start > 0 THEN 1 + 0 * length(t) ELSE {0}(part, t, start) END",
    uses=[text.POSITION_FROM],
)
_SPLIT_PART = Macro(
    "spark_split_part",
    "t, mark, n",
    "CASE WHEN t IS NULL OR mark IS NULL OR n IS NULL THEN NULL WHEN n = 0 THEN error('[INVALID_INDEX_OF_ZERO]')"
    " WHEN mark <> '' THEN split_part(t, mark, n) WHEN abs(n) = 1 THEN t ELSE '' END",
)
_SUBSTRING_INDEX = Macro(
    "spark_substring_index",
    "t, mark, n",
    "CASE WHEN length(mark) > 1 AND mark[2:] = mark[:-2] AND contains(t, mark[1] || mark)"
    " THEN error('cannot translate substring_index where delimiters overlap')"
    " WHEN mark = '' OR n = 0 THEN left(t || mark, 0 * n) ELSE {0}(CASE WHEN n > 0 THEN string_split(t, mark)[:n]"
    " ELSE string_split(t, mark)[greatest(n, -length(t) - 1) + 0 * n:] END, mark) END",
    uses=[arrays.JOINED],
)
_INITCAP = Macro(
    "spark_initcap",
    "t",
    "array_to_string(list_transform(string_split({0}(t), ' '), lambda vt_w: {1}(vt_w[1]) || vt_w[2:]), ' ')",
    uses=[_LOWER, _TITLE],
)
_SOUND = "translate(upper({}), 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', '01230127022455012623017202')"
_LATER_SOUNDS = _SOUND.format("regexp_replace(t[2:], '[^A-Za-z]', 'A', 'g')")
# H and W, which are 7, do not part two letters of one code. Any other character does.
_SOUNDEX = Macro(
    "spark_soundex",
    "t",
    "CASE WHEN NOT regexp_matches(t, '^[A-Za-z]') THEN t ELSE"
    f" list_transform([string_split(replace({_LATER_SOUNDS}, '7', ''), '')], lambda vt_s: rpad(upper(t[1])"
    " || array_to_string(list_filter(vt_s, lambda vt_c, vt_at: vt_c <> '0'"
    f" AND vt_c <> coalesce(vt_s[vt_at - 1], {_SOUND.format('t[1]')})), ''), 4, '0'))[1] END",
)
_MASK = Macro(
    "spark_mask",
    "t, capital, small, digit, other",
    r"array_to_string(list_transform(string_split(t, ''), lambda vt_c: CASE WHEN vt_c = '' THEN ''"
    r" WHEN unicode(vt_c) > 65535 THEN error('cannot translate mask of ' || vt_c) ELSE coalesce(CASE"
    r" WHEN regexp_matches(vt_c, '\p{Lu}') THEN capital WHEN regexp_matches(vt_c, '\p{Ll}') THEN small"
    r" WHEN regexp_matches(vt_c, '\p{Nd}') THEN digit ELSE other END, vt_c) END), '')",
)
_LUHN = Macro(
    "spark_luhn",
    "t",
    r"CASE WHEN regexp_full_match(t, '\d+') THEN list_sum(list_transform(string_split(reverse(t), ''), lambda vt_d,"
    " vt_at: CAST(CASE WHEN vt_at % 2 = 0 THEN translate(vt_d, '123456789', '246813579') ELSE vt_d END AS INTEGER)))"
    r" % 10 = 0 WHEN regexp_full_match(t, '\p{Nd}+') THEN error('cannot translate luhn_check of ' || t)"
    " WHEN t IS NOT NULL THEN false END",
)
# NULL for a broken escape.
_URL_DECODED = Macro(
    "spark_url_decoded",
    "t",
    "CASE WHEN NOT regexp_full_match(t, '(?s)([^%]|%[0-9a-fA-F][0-9a-fA-F])*') THEN NULL"
    " WHEN {0}(unhex(array_to_string("
    "list_transform(regexp_extract_all(t, '(?s)%..|.'), lambda vt_c: CASE WHEN vt_c[1] = '%' THEN vt_c[2:]"
    " ELSE hex(vt_c) END), ''))) THEN url_decode(replace(t, '+', ' '))"
    " WHEN t IS NOT NULL THEN error('cannot translate url_decode of bytes that are not UTF-8') END",
    uses=[IS_UTF8],
)
# For a threshold of NULL, Spark's compiled code gives NULL and its interpreter takes 0.
_WITHIN_THRESHOLD = (
    "CASE WHEN {0} > {1} THEN -1 WHEN {0} <= {1} THEN {0}"
    " WHEN {0} IS NOT NULL THEN error('cannot translate levenshtein with a threshold of NULL') END"
)
_CHECKED_PATTERN = Macro(
    "spark_like_pattern",
    "p, form",
    "CASE WHEN NOT regexp_full_match(p, form) THEN error('[INVALID_FORMAT] a misplaced escape in ' || p) ELSE p END",
)

FUNCTIONS.define(
    {
        "upper|ucase(string) -> string": _UPPER,
        "lower|lcase(string) -> string": _LOWER,
        "initcap(string) -> string": _INITCAP,
        "length|len|char_length|character_length(string) -> int": "length({0})",
        "octet_length(string) -> int": "strlen({0})",
        "bit_length(string) -> int": "8 * strlen({0})",
        "left(string, int) -> string": text.LEFT,
        "right(string, int) -> string": text.RIGHT,
        "instr(string, string) -> int": "instr({0}, {1})",
        "locate|position(string, string) -> int": "instr({1}, {0})",
        "locate|position(string, string, int) -> int": _LOCATE,
        "contains(string, string) -> boolean": "contains({0}, {1})",
        "startswith(string, string) -> boolean": "starts_with({0}, {1})",
        "endswith(string, string) -> boolean": "ends_with({0}, {1})",
        "replace(string, string) -> string": "replace({0}, {1}, '')",
        "replace(string, string, string) -> string": "replace({0}, {1}, {2})",
        "translate(string, string, string) -> string": "translate({0}, {1}, {2})",
        "repeat(string, int) -> string": "repeat({0}, {1})",
        "space(int) -> string": "repeat(' ', {0})",
        "reverse(array) -> $0": "CASE WHEN {0} IS NOT NULL THEN list_reverse({0}) END",
        "reverse(string) -> string": text.REVERSED,
        "split_part(string, string, int) -> string": _SPLIT_PART,
        "substring_index(string, string, int) -> string": _SUBSTRING_INDEX,
        "ascii(string) -> int": "ascii({0})",
        "chr|char(bigint) -> string": "CASE WHEN {0} < 0 THEN '' ELSE chr(CAST({0} % 256 AS INTEGER)) END",
        "uuid() -> string": "CAST(uuid() AS VARCHAR)",
        "url_decode(string) -> string": lambda url: or_raise(_URL_DECODED(url), url, "[CANNOT_DECODE_URL]"),
        "try_url_decode(string) -> string": _URL_DECODED,
        "luhn_check(string) -> boolean": _LUHN,
        "soundex(string) -> string": _SOUNDEX,
        "quote(string) -> string": lambda value: duck("{1} || replace({0}, {1}, {2}) || {1}", value, "'", "\\'"),
        "levenshtein(string, string, int) -> int": lambda first, second, most: duck(
            _WITHIN_THRESHOLD, text.EDIT_DISTANCE(first, second), most
        ),
        "url_encode(string) -> string": "replace(replace(replace(url_encode({0}), '%20', '+'),"
        " '%2A', '*'), '~', '%7E')",
        "find_in_set(string, string) -> int": "coalesce(list_position(string_split({1}, ','), {0}),"
        " 0 * length({0} || {1}))",
        "levenshtein(string, string) -> int": text.EDIT_DISTANCE,
        **{f"{side}(string) -> string": f"{side}({{0}}, ' ')" for side in ("trim", "ltrim", "rtrim")},
        **{f"{side}(string, string) -> string": f"{side}({{1}}, {{0}})" for side in ("trim", "ltrim", "rtrim")},
        "btrim(string) -> string": "trim({0}, ' ')",
        "btrim(string, string) -> string": "trim({0}, {1})",
        **{f"{side}(string, int) -> string": f"{side}({{0}}, {{1}}, ' ')" for side in ("lpad", "rpad")},
        **{f"{side}(string, int, string) -> string": text.padding(side) for side in ("lpad", "rpad")},
        "like(string, string) -> boolean": lambda subject, pattern: text.like(subject, _pattern(pattern), "\\"),
        "ilike(string, string) -> boolean": lambda subject, pattern: text.like(
            subject, _pattern(pattern), "\\", "ILIKE"
        ),
        "concat() -> string": "''",
        "concat(string?...) -> string": text.concatenated,
    }
)


@FUNCTIONS.function("substring|substr(string, int, int?) -> string")
def _substring(value: exp.Expr, start: exp.Expr, length: exp.Expr | None = None) -> exp.Expr:
    if (literal_integer(start) or 0) > 0 and (length is None or (literal_integer(length) or 0) > 0):
        return listed("substring({all})", [value, start] if length is None else [value, start, length])
    return SUBSTRING(value, start, length or text.TO_THE_END)


@FUNCTIONS.function("overlay(string, string, int, int?) -> string")
def _overlay(
    node: exp.Expr, value: exp.Expr, new: exp.Expr, start: exp.Expr, length: exp.Expr | None = None
) -> exp.Expr:
    if any(family(part) == "binary" for part in node.expressions):
        reject(node, "overlay takes two texts or two BINARY values", *node.expressions)
    covered = duck("CASE WHEN {1} < 0 THEN length({0}) ELSE {1} END", new, length or -1)
    rest = SUBSTRING(value, duck("{0} + {1}", start, covered), text.TO_THE_END)
    return text.concatenated(SUBSTRING(value, 1, duck("{0} - 1", start)), new, rest)


@FUNCTIONS.function("concat_ws(string, any?...) -> string")
def _concat_ws(separator: exp.Expr, *values: exp.Expr) -> exp.Expr:
    for value in values:
        if holds(element(value) if family(value) == "array" else value, *NESTED):
            reject(value, "concat_ws takes text and arrays of text", value)
    if values and "array" not in map(family, values):
        return listed("concat_ws({all})", [separator, *(to(value, "string") for value in values)])
    lists = [
        to(value, "string[]") if family(value) == "array" else duck("[{0}]", to(value, "string")) for value in values
    ]
    return arrays.JOINED(listed("list_concat({all})", [duck("CAST([] AS VARCHAR[])"), *lists]), separator)


@FUNCTIONS.function("elt(int, string...) -> string")
def _elt(place: exp.Expr, *values: exp.Expr) -> exp.Expr:
    template = "CASE WHEN {0} NOT BETWEEN 1 AND {2} THEN error('[INVALID_ARRAY_INDEX] in elt') ELSE {1}[{0}] END"
    return duck(template, place, listed("[{all}]", values), len(values))


@FUNCTIONS.function("mask(string, any?, any?, any?, any?) -> string")
def _mask(value: exp.Expr, *marks: exp.Expr) -> exp.Expr | None:
    if not all(isinstance(mark, exp.Null) or len(text_literal(mark) or "") == 1 for mark in marks):
        return None
    defaults: list[exp.Expr | str] = ["X", "x", "n", exp.null()]
    return _MASK(value, *marks, *defaults[len(marks) :])


def _pattern(pattern: exp.Expr, escape: str = "\\") -> exp.Expr:
    """In a pattern of LIKE, an escape may stand only before `_`, `%` or itself."""
    mark = f"\\x{{{ord(escape):x}}}"
    literal = text_literal(pattern)
    if literal is None:
        return _CHECKED_PATTERN(to(pattern, "string"), f"(?s)([^{mark}]|{mark}[_%{mark}])*")
    if escape in re.sub(f"{re.escape(escape)}[_%{re.escape(escape)}]", "", literal):
        reject(pattern, f"the pattern '{literal}' has a misplaced escape")
    if escape in "_%" and escape in literal:
        refuse(pattern, "LIKE with a wildcard as its ESCAPE")
    return pattern


@RULES.rewrite(exp.Like, exp.ILike)
def _like(node: exp.Like | exp.ILike) -> exp.Expr:
    escape = text.like_escape(node, "\\")
    if not escape or any(family(side) in NESTED for side in (node.this, node.expression)):
        reject(node, "LIKE takes text, and an ESCAPE of one character")
    return text.like_each(node, to(node.this, "string"), escape, lambda each: _pattern(each, escape))


RULES.rewrite(exp.Escape)(lambda node: node.this)
RULES.type_of(exp.Escape)(lambda _: named("boolean"))
