"""Numbers as formatted text: `format_number`, `to_char` and `to_number`."""

from __future__ import annotations

import re

from sqlglot import exp

from veritable.dialects.duck import Macro, duck
from veritable.dialects.rules import refuse
from veritable.dialects.shared.decimals import Shape
from veritable.dialects.shared.formats import literal_format
from veritable.dialects.shared.text import WITH_THOUSANDS
from veritable.dialects.shared.types import type_of
from veritable.dialects.spark.base import FUNCTIONS
from veritable.dialects.spark.casts import cast, or_raise, plain_cast, to
from veritable.dialects.spark.numbers import half_even, places_of
from veritable.dialects.spark.types import FLOATING, Type, family, named, shape


@FUNCTIONS.function("format_number(number!, small!) -> string")
def _format_number(value: exp.Expr, places: exp.Expr) -> exp.Expr:
    kept = places_of(places)
    if kept < 0:
        return plain_cast(exp.null(), named("string"))
    return _signed(value, WITH_THOUSANDS(_digits(value, kept)))


def _digits(value: exp.Expr, places: int) -> exp.Expr:
    """A number's size with so many decimals. Java rounds a half to even."""
    if family(value) in FLOATING:
        template = (
            "CASE WHEN abs({0}) >= 1e16 THEN error('cannot translate format_number of so large a float') ELSE {1} END"
        )
        return duck(template, value, duck(f"printf('%.{places}f', abs(CAST({{0}} AS DOUBLE)))", value))
    exact = half_even(duck(f"abs(CAST({{0}} AS DECIMAL(38, {shape(type_of(value)).scale})))", value), places)
    return duck(f"CAST(CAST({{0}} AS DECIMAL(38, {places})) AS VARCHAR)", exact)


def _signed(value: exp.Expr, digits: exp.Expr) -> exp.Expr:
    is_negative = "signbit({0})" if family(value) in FLOATING else "{0} < 0"
    return duck(f"CASE WHEN {is_negative} THEN '-' ELSE '' END || {{1}}", value, digits)


@FUNCTIONS.function("format_number(number!, string!) -> string")
def _format_by_pattern(value: exp.Expr, pattern: exp.Expr) -> exp.Expr:
    """The patterns of Java's DecimalFormat that have only digits, thousands and a fraction."""
    text = literal_format(pattern, "format_number")
    parts = re.fullmatch(r"(?P<whole>#*0?|(#+,)+##[#0])(?:\.(?=.)(?P<least>0*)(?P<more>#*))?", text)
    if parts is None or not parts["whole"]:
        refuse(pattern, f"format_number with the pattern '{text}'")
    least = len(parts["least"] or "")
    digits = _digits(value, least + len(parts["more"] or ""))
    digits = duck("rtrim(regexp_replace({0}, {1}, {2}), '.')", digits, rf"(\.\d{{{least}}}\d*?)0*$", r"\1")
    if least and "0" not in parts["whole"]:
        digits = duck(r"regexp_replace({0}, '^0\.', '.')", digits)
    return _signed(value, WITH_THOUSANDS(digits) if "," in text else digits)


_DIGITS_OF = Macro(
    "spark_digits_of",
    "t, regular, irregular",
    "CASE WHEN regexp_full_match(t, regular) THEN CASE WHEN regexp_matches(t, '[<-]') THEN '-' ELSE '' END"
    " || regexp_replace(t, '[^0-9.]', '', 'g')"
    " WHEN regexp_full_match(t, irregular)"
    " THEN error('cannot translate to_number of ' || t || ', whose separators are not those of the format') END",
)


_NUMBER_FORMAT = re.compile(
    r"(?P<sign>S|MI)?(?P<dollar>\$)?(?P<whole>[09]+(?:,[09]+)*)?(?:\.(?P<fraction>[09]+))?(?P<suffix>S|MI|PR)?"
)
# What each sign of a format prints for a negative number and for another, and the regex that reads it.
_SIGNS = {"S": ("-", "+", "[+-]?"), "MI": ("-", " ", "-?"), "PR": (">", "  ", ">?"), None: ("", "", "")}


def _number_format(node: exp.Expr) -> re.Match[str]:
    text = literal_format(node, "a number's format").upper()
    found = _NUMBER_FORMAT.fullmatch(text.replace("G", ",").replace("D", "."))
    if found is None or not (found["whole"] or found["fraction"]) or (found["sign"] and found["suffix"]):
        refuse(node, f"the number format '{text}'")
    return found


def _parsed_type(_: exp.Expr, number_format: exp.Expr) -> Type:
    parts = _number_format(number_format)
    scale = len(parts["fraction"] or "")
    return Shape(len((parts["whole"] or "").replace(",", "")) + scale, scale).type


@FUNCTIONS.function("to_char|to_varchar(number!, string) -> string")
def _to_char(value: exp.Expr, number_format: exp.Expr) -> exp.Expr:
    """A number with more digits than the format, on either side of the point, is shown as `#`."""
    parts, digits = _number_format(number_format), shape(_parsed_type(value, number_format))
    whole = parts["whole"] or ""
    exact = (
        cast(value, Shape(30, 15).type if family(value) == "double" else Shape(14, 7).type)
        if family(value) in FLOATING
        else value
    )
    size = duck("ltrim({0}, '-')", to(exact, "string"))
    before, after = "ltrim(split_part(vt_n, '.', 1), '0')", "rtrim(split_part(vt_n, '.', 2), '0')"
    padded = f"lpad({before}, {digits.whole}, '{'0' if whole.startswith('0') else ' '}')"
    sizes = [len(group) for group in whole.split(",")]
    groups = (f"substring({padded}, {sum(sizes[:at]) + 1}, {size})" for at, size in enumerate(sizes))
    shown = "replace(" + " || ',' || ".join(groups) + ", ' ,', '  ')"
    if digits.scale:
        shown = f"regexp_replace({shown}, ' $', '0') || '.' || rpad({after}, {digits.scale}, '0')"
    hashes = re.sub(r"\d", "#", whole).replace(",", " ") + ("." + "#" * digits.scale if digits.scale else "")
    fits = f"length({before}) <= {digits.whole} AND length({after}) <= {digits.scale}"
    body = f"{{1}} || CASE WHEN {fits} THEN {shown} WHEN vt_n IS NOT NULL THEN {{2}} END"
    template = f"list_transform([{{0}}], lambda vt_n: {body})[1]"
    text = duck(template, size, parts["dollar"] or "", hashes)
    opening = ("<", "") if parts["suffix"] == "PR" else _SIGNS[parts["sign"]][:2]
    before_sign, after_sign = (
        duck("CASE WHEN {0} < 0 THEN {1} ELSE {2} END", exact, *pair) for pair in (opening, _SIGNS[parts["suffix"]][:2])
    )
    return duck(r"regexp_replace({0}, '^ *', '\0' || {1}) || {2}", text, before_sign, after_sign)


@FUNCTIONS.function("try_to_number(string, string)", result=_parsed_type)
def _try_to_number(text: exp.Expr, number_format: exp.Expr) -> exp.Expr:
    parts = _number_format(number_format)
    first, *others = map(len, (parts["whole"] or "").split(","))
    is_exact = (parts["whole"] or "").startswith("0")
    whole = rf"\d{{{first}}}" if is_exact else rf"\d{{0,{first}}}"
    for size in others:
        whole = rf"{whole},\d{{{size}}}" if is_exact else rf"(?:{whole},\d{{{size}}}|\d{{0,{size}}})"
    prefix, suffix = _SIGNS[parts["sign"]][2] + (r"\$" if parts["dollar"] else ""), _SIGNS[parts["suffix"]][2]
    fraction = rf"(?:\.\d{{0,{len(parts['fraction'])}}})?" if parts["fraction"] else ""
    regular = rf"{prefix} *{whole}{fraction} *"
    regular = f"<{regular}>|{regular}" if parts["suffix"] == "PR" else regular + suffix
    digits = _DIGITS_OF(
        text,
        regular,
        r"[<+-]?\$? *[\d.]*(,|\d +\d)[\d,. ]*[>+-]?" if others else rf"{prefix} *[\d.]*(,|\d +\d)[\d,. ]*{suffix}",
    )
    return plain_cast(digits, _parsed_type(text, number_format), safe=True)


@FUNCTIONS.function("to_number(string, string)", result=_parsed_type)
def _to_number(text: exp.Expr, number_format: exp.Expr) -> exp.Expr:
    return or_raise(_try_to_number(text, number_format), text, "[INVALID_FORMAT.MISMATCH_INPUT] in to_number")
