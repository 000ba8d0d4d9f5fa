"""Java's regular expressions, as far as DuckDB's RE2 reads them alike."""

from __future__ import annotations

import re

from sqlglot import exp

from veritable.dialects.duck import Macro, duck
from veritable.dialects.rules import refuse
from veritable.dialects.shared import regex
from veritable.dialects.shared.decimals import literal_integer
from veritable.dialects.shared.text import match_position
from veritable.dialects.shared.types import text_literal
from veritable.dialects.spark.base import FUNCTIONS, null_for_null
from veritable.dialects.spark.types import map_of, named

_POSIX = (
    *("Alpha", "Digit", "Alnum", "Upper", "Lower", "Punct"),
    *("Space", "Blank", "Cntrl", "XDigit", "Print", "Graph", "ASCII"),
)
_CLASSES = {rf"\p{{{name}}}": f"[:{name.lower()}:]" for name in _POSIX}
# RE2's own \s lacks the vertical tab.
_CLASSES |= {r"\s": "[:space:]", r"\S": "[:^space:]"}
_BLANK = "[[:space:]]"
_FOREIGN = re.compile(r"\\[ZGRXhHvVe]|\\[pP]\{(Is|In|java|\w+=)|\(\?[a-zA-Z-]*[xduU]|\[.*(&&|(?<!\\)\[)", re.DOTALL)


_WITHOUT_FINAL_BREAK = Macro(
    "spark_without_final_break",
    "t",
    "CASE WHEN right(t, 1) IN (chr(10), chr(13))"
    " THEN error('cannot translate $ in a pattern, on text that ends in a line break') ELSE t END",
)


# Java 17 takes letters beyond ASCII for those of a word, and Java 21 does not.
_ASCII_WORDS = Macro(
    "spark_ascii_words",
    "t",
    r"CASE WHEN regexp_matches(regexp_replace(t, '[[:ascii:]]', '', 'g'), '[\pL\pM\p{Nd}]')"
    r" THEN error('cannot translate \b in a pattern, on letters beyond ASCII') ELSE t END",
)
_PLAIN_PATTERN = Macro(
    "spark_plain_pattern",
    "p, t",
    r"CASE WHEN regexp_matches(p, '\\[1-9kZGRXhHvVepPu]|\(\?[^:i]|[*+?}]\+|&&|\[[^\]]*\[')"
    r" OR regexp_matches(p, '[$.]|\\[bB]') AND regexp_matches(t, '\r|\n$|\x{85}|\x{2028}|\x{2029}')"
    " THEN error('cannot translate RLIKE with the computed pattern ' || p) ELSE p END",
)


def _unquoted(escape: re.Match[str]) -> str:
    """Spells out the text between \\Q and \\E, and leaves any other escape."""
    return escape[0] if escape[1] is None else re.sub(r"[!-/:-@\[-^`{-~]", r"\\\g<0>", escape[1])


def _pattern(node: exp.Expr, name: str) -> str:
    written = re.sub(r"(?s)\\Q(.*?)(?:\\E|\Z)|\\.", _unquoted, regex.literal_pattern(node, name))
    if re.search(r"\(\?[a-z]*i", written) and any(not letter.isascii() and letter.isalpha() for letter in written):
        # Java folds the case of ASCII letters only.
        refuse(node, f"{name} with (?i) and letters beyond ASCII in its pattern")
    respelt = []
    for piece in regex.pieces(written):
        if _FOREIGN.match(piece):
            refuse(node, f"{name} with {piece} in its pattern")
        if piece.startswith("["):
            piece = re.sub(r"\\p\{\w+\}|\\.", lambda found: _CLASSES.get(found[0], found[0]), piece)
        elif piece == "." and not re.search(r"\(\?[a-z]*s", written):
            piece = r"[^\n\r\x{85}\x{2028}\x{2029}]"
        respelt.append(f"[{_CLASSES[piece]}]" if piece in _CLASSES else piece)
    return regex.to_re2(node, re.sub(r"\\u([0-9a-fA-F]{4})", r"\\x{\1}", "".join(respelt)), name)


def _searched(subject: exp.Expr, pattern: str) -> exp.Expr:
    """Java's $ also matches before a final line break, which matters unless the pattern has just passed blanks."""
    pieces = list(regex.pieces(pattern))
    ends = [pieces[max(at - 2, 0) : at] for at, piece in enumerate(pieces) if piece == "$"]
    subject = _ASCII_WORDS(subject) if {r"\b", r"\B"} & set(pieces) else subject
    return _WITHOUT_FINAL_BREAK(subject) if any(end not in ([_BLANK, "+"], [_BLANK, "*"]) for end in ends) else subject


def _matches_nothing(pattern: str) -> bool:
    """Whether a match may be empty right after another one, which Java counts and RE2 does not."""
    pieces = list(regex.pieces(pattern))
    if pieces[:1] == ["^"] and "|" not in pieces:
        return False
    kept = (
        piece if re.match(r"[()|*+?]|\{\d", piece) else "" if piece in ("^", "$", r"\b") else "x" for piece in pieces
    )
    outline = re.sub(r"\(\?[a-z-]+\)", "", "".join(kept))
    return "x" in outline and re.fullmatch(re.sub(r"\(\?(P<\w+>|[a-z-]*:)", "(", outline), "") is not None


def _repeated_pattern(node: exp.Expr, name: str) -> str:
    pattern = _pattern(node, name)
    if _matches_nothing(pattern):
        refuse(node, f"{name} with a pattern that can match empty text")
    return pattern


@FUNCTIONS.function("rlike|regexp|regexp_like(string, string) -> boolean")
def _rlike(subject: exp.Expr, pattern: exp.Expr) -> exp.Expr:
    if text_literal(pattern) is None:
        return duck("regexp_matches({0}, {1})", subject, _PLAIN_PATTERN(pattern, subject.copy()))
    pieces = list(regex.pieces(_pattern(pattern, "RLIKE")))
    subject = _ASCII_WORDS(subject) if {r"\b", r"\B"} & set(pieces) else subject
    return duck("regexp_matches({0}, {1})", subject, "".join(r"\r?\n?$" if piece == "$" else piece for piece in pieces))


def _group(pattern: str, group: exp.Expr | None) -> int | None:
    index = 1 if group is None else literal_integer(group)
    return index if index is not None and 0 <= index <= regex.group_count(pattern) else None


@FUNCTIONS.function("regexp_extract(string, string, int?) -> string")
def _extract(subject: exp.Expr, pattern: exp.Expr, group: exp.Expr | None = None) -> exp.Expr | None:
    spelt = _pattern(pattern, "regexp_extract")
    index = _group(spelt, group)
    return None if index is None else duck("regexp_extract({0}, {1}, {2})", _searched(subject, spelt), spelt, index)


@FUNCTIONS.function("regexp_extract_all(string, string, int?) -> string[]")
def _extract_all(subject: exp.Expr, pattern: exp.Expr, group: exp.Expr | None = None) -> exp.Expr | None:
    spelt = _repeated_pattern(pattern, "regexp_extract_all")
    index = _group(spelt, group)
    template = "list_transform(regexp_extract_all({0}, {1}, {2}), lambda vt_found: coalesce(vt_found, ''))"
    return None if index is None else duck(template, _searched(subject, spelt), spelt, index)


@FUNCTIONS.function("regexp_count(string, string) -> int")
def _count(subject: exp.Expr, pattern: exp.Expr) -> exp.Expr:
    spelt = _repeated_pattern(pattern, "regexp_count")
    return duck("len(regexp_extract_all({0}, {1}))", _searched(subject, spelt), spelt)


@FUNCTIONS.function("regexp_substr(string, string) -> string")
def _substr(subject: exp.Expr, pattern: exp.Expr) -> exp.Expr:
    spelt = _pattern(pattern, "regexp_substr")
    return duck("nullif(regexp_extract({0}, {1}), '')", _searched(subject, spelt), spelt)


@FUNCTIONS.function("regexp_instr(string, string, int?) -> int")
def _instr(subject: exp.Expr, pattern: exp.Expr, group: exp.Expr | None = None) -> exp.Expr | None:
    if group is not None and literal_integer(group) != 0:
        return None
    spelt = _pattern(pattern, "regexp_instr")
    return match_position(_searched(subject, spelt), spelt)


_PLAIN_REPLACEMENT = Macro(
    "spark_replacement",
    "t",
    r"CASE WHEN regexp_matches(t, '[$\\]') THEN"
    " error('cannot translate regexp_replace with $ or a backslash in a replacement that is not a literal') ELSE t END",
)


@FUNCTIONS.function("regexp_replace(string, string, string) -> string")
def _replace(subject: exp.Expr, pattern: exp.Expr, replacement: exp.Expr) -> exp.Expr:
    written = text_literal(replacement)
    spelt = (_pattern if written == "" else _repeated_pattern)(pattern, "regexp_replace")
    groups = regex.group_count(spelt)

    def respelt(found: re.Match[str]) -> str:
        if found[1] is not None:
            return found[1].replace("\\", "\\\\")
        if found[2] is None or int(found[2]) > groups or groups > 9:
            refuse(replacement, f"regexp_replace with the replacement '{written}'")
        return f"\\{found[2]}"

    new = _PLAIN_REPLACEMENT(replacement) if written is None else re.sub(r"(?s)\\(.)|\$(\d)|[$\\]", respelt, written)
    return duck("regexp_replace({0}, {1}, {2}, 'g')", _searched(subject, spelt), spelt, new)


@FUNCTIONS.function("regexp_replace(string, string, string, int) -> string")
def _replace_from(subject: exp.Expr, pattern: exp.Expr, replacement: exp.Expr, start: exp.Expr) -> exp.Expr | None:
    if (first := literal_integer(start) or 0) < 1:
        return None
    rest = _replace(duck("substring({0}, {1})", subject, first), pattern, replacement)
    template = "CASE WHEN {1} > greatest(length({0}), 1) THEN {0} ELSE left({0}, {1} - 1) || {2} END"
    return duck(template, subject, first, rest)


@FUNCTIONS.function("split(string, string, int?) -> string[]")
def _split(subject: exp.Expr, pattern: exp.Expr, limit: exp.Expr | None = None) -> exp.Expr | None:
    most = -1 if limit is None else literal_integer(limit)
    if text_literal(pattern) == "":
        return duck("string_split({0}, '')", subject) if limit is None else None
    spelt = _repeated_pattern(pattern, "split")
    if most is None or {"^", "$", r"\b", "|"} >= set(regex.pieces(spelt)) or "^" in regex.pieces(spelt):
        return None
    parts = duck("string_split_regex({0}, {1})", _searched(subject, spelt), spelt)
    if most <= 0:
        return parts
    rest = duck("regexp_replace({0}, {1}, '')", subject, f"^(?:(?s:.*?)(?:{spelt})){{{most - 1}}}")
    return duck("CASE WHEN len({0}) > {2} THEN list_append({0}[:{2} - 1], {1}) ELSE {0} END", parts, rest, most)


def _str_to_map(subject: exp.Expr, between: exp.Expr | None = None, within: exp.Expr | None = None) -> exp.Expr | None:
    pairs = _split(subject, between or exp.Literal.string(","))
    parts = _split(duck("vt_pair"), within or exp.Literal.string(":"), exp.Literal.number(2))
    template = "map_from_entries(list_transform({0}, lambda vt_pair: struct_pack(key := {1}[1], value := {1}[2])))"
    return pairs and parts and duck(template, pairs, parts)


FUNCTIONS.define(
    {"str_to_map(string, string?, string?)": _str_to_map}, lambda *_: map_of(named("string"), named("string"))
)

_URL = r"^(?:([a-zA-Z][\w+.-]*):)?(?://((?:([^/?#@]*)@)?([^/?#:]*)(?::\d*)?))?(([^?#]*)(?:\?([^#]*))?)(?:#(.*))?$"
_URL_PARTS = {"PROTOCOL": 1, "AUTHORITY": 2, "USERINFO": 3, "HOST": 4, "FILE": 5, "PATH": 6, "QUERY": 7, "REF": 8}
_VALID_URL = r"([^\x00-\x20%<>\\^`{|}\x22#]|%[0-9a-fA-F]{2})*"


def _url_function(name: str, otherwise: str) -> None:
    def body(url: exp.Expr, part: exp.Expr, key: exp.Expr | None = None) -> exp.Expr | None:
        wanted = text_literal(part)
        if wanted is None:
            return None
        # A group that took no part in the match is NULL in this function's list.
        found: exp.Expr = duck("regexp_extract_all({0}, {1}, {2})[1]", url, _URL, _URL_PARTS.get(wanted, 0))
        if wanted == "HOST":
            found = regex.extract_or_null(found, "^[a-zA-Z0-9.-]+$", 0)
        if key is not None:
            found = regex.extract_or_null(found, f"(?:&|^)(?:{_pattern(key, name)})=([^&]*)", 1)
        if key is not None and wanted != "QUERY":
            return duck("CAST(NULL AS VARCHAR)")
        found = found if wanted in _URL_PARTS else duck("CAST(NULL AS VARCHAR)")
        template = f"CASE WHEN NOT regexp_full_match({{0}}, {{1}}) THEN {otherwise} ELSE {{2}} END"
        return duck(template, url, f"{_VALID_URL}(#{_VALID_URL})?", found)

    FUNCTIONS.define({f"{name}(string, string, string?) -> string": body})


_url_function("parse_url", "error('[INVALID_URL] ' || {0})")
_url_function("try_parse_url", "NULL")
null_for_null("parse_url", "try_parse_url")
null_for_null(
    *(f"regexp_{name}" for name in ("extract", "extract_all", "count", "substr", "instr", "replace")), "split"
)
