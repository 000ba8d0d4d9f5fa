"""Java's date patterns, which Spark reads strictly: `MM` wants two digits, and the whole text must fit."""

from __future__ import annotations

import re
from dataclasses import replace
from itertools import pairwise

from sqlglot import exp

from veritable.dialects.duck import duck, listed
from veritable.dialects.rules import refuse, reject
from veritable.dialects.settings import settings
from veritable.dialects.shared import formats as f
from veritable.dialects.shared.types import typed
from veritable.dialects.spark import zones
from veritable.dialects.spark.base import FUNCTIONS, null_for_null
from veritable.dialects.spark.casts import let, or_raise, plain_cast, to
from veritable.dialects.spark.types import DATETIME, NUMERIC, Type, family, is_instant, named

_TOKENS = r"''|'(?P<quoted>[^']+)'|(?P<letter>[a-zA-Z])(?P=letter)*|[\[\]{}#']"
_DEFAULT = "yyyy-MM-dd HH:mm:ss"


def _widths(letter: str, element: f.Element) -> dict[str, f.Element]:
    reads = "1[0-2]|0[1-9]" if element is f.HOUR_12 else r"\d\d"
    return {
        letter: replace(element, prints=element.prints.replace("%", "%-")),
        letter * 2: replace(element, reads=reads),
    }


def _offset(zero: str, separator: str, reads: str, *, is_short: bool = False) -> f.Element:
    """Prints `vt_offset`, which is in minutes."""
    minutes = f"printf('{separator}%02d', abs(vt_offset) % 60)"
    prints = (
        f"CASE WHEN vt_offset = 0 THEN '{zero}' ELSE CASE WHEN vt_offset < 0 THEN '-' ELSE '+' END"
        " || printf('%02d', abs(vt_offset) // 60) || "
        + (f"CASE WHEN vt_offset % 60 = 0 THEN '' ELSE {minutes} END END" if is_short else f"{minutes} END")
    )
    return replace(f.UTC_OFFSET, prints=prints, reads=reads)


def _number(sql: str, width: int) -> f.Element:
    return f.Element(f"printf('%0{width}d', {sql})")


def _year(width: int, reads: str) -> f.Element:
    """From four letters on, a year with more digits gets a plus sign."""
    sign = f"CASE WHEN year({{0}}) >= {10**width} THEN '+' ELSE '' END || " if width > 3 else ""
    digits = f"{sign}printf('%0{width}d', year({{0}}))"
    prints = f"CASE WHEN year({{0}}) < 1 THEN error('cannot translate a year before 1') ELSE {digits} END"
    return replace(f.YEAR, prints=prints, reads=reads)


_OPENING, _CLOSING = f.Element("["), f.Element("]")
_ORDINALS = "['1st', '2nd', '3rd', '4th'][quarter({0})] || ' quarter'"
# The letters and widths that Spark takes in no pattern, and the letters that it cannot read.
_INVALID = re.compile(r"[YWwuecABnNpbCfIiJjloPRrTtU]+|[GMLEQq]{5,}|[dHhKkms]{3,}|y{7,}|S{10,}|aa+|FF+|D{4,}|V|[{}#']")
_UNREADABLE = "EFqQ"
_ELEMENTS: dict[str, f.Piece] = {
    "''": "'",
    **{"y": _year(1, r"0*\d{1,5}"), "yy": f.short_year(2000), "yyy": _year(3, r"0*\d{3,5}")},
    **{"y" * width: _year(width, rf"\d{{{width}}}") for width in (4, 5, 6)},
    **{"G" * count: f.Element("'AD'") for count in (1, 2, 3)},
    **{"k" * width: _number("(hour({0}) + 23) % 24 + 1", width) for width in (1, 2)},
    **{"K" * width: _number("hour({0}) % 12", width) for width in (1, 2)},
    "DD": replace(_number("dayofyear({0})", 2), sets="day_of_year", reads=r"\d{2,3}"),
    **_widths("M", f.MONTH),
    **_widths("L", f.MONTH),
    **{"MMM": f.MONTH_ABBREVIATION, "MMMM": f.MONTH_NAME, "LLL": f.MONTH_ABBREVIATION, "LLLL": f.MONTH_NAME},
    **_widths("d", f.DAY),
    **{"D": replace(f.DAY_OF_YEAR, prints="%-j"), "DDD": replace(f.DAY_OF_YEAR, reads=r"\d{3}")},
    **{"E" * count: f.Element("%a") for count in (1, 2, 3)},
    "EEEE": f.Element("%A"),
    **dict.fromkeys(("Q", "q"), f.QUARTER),
    **{"QQ": f.QUARTER.through("'0' || {0}"), "QQQ": f.QUARTER.through("'Q' || {0}")},
    **{"qq": f.QUARTER.through("'0' || {0}"), "QQQQ": f.Element(_ORDINALS)},
    **_widths("H", f.HOUR),
    **_widths("h", f.HOUR_12),
    **_widths("m", f.MINUTE),
    **_widths("s", f.SECOND),
    **{"S" * digits: f.fraction(digits) for digits in range(1, 10)},
    "a": f.MERIDIEM,
    **dict.fromkeys(("Z", "ZZ", "ZZZ", "xx"), _offset("+0000", "", r"[+-]\d{4}")),
    "X": _offset("Z", "", r"Z|[+-]\d\d(?:\d\d)?", is_short=True),
    "x": _offset("+00", "", r"[+-]\d\d(?:\d\d)?", is_short=True),
    "XX": _offset("Z", "", r"Z|[+-]\d{4}"),
    "XXX": _offset("Z", ":", r"Z|[+-]\d\d:\d\d"),
    "xxx": _offset("+00:00", ":", r"[+-]\d\d:\d\d"),
    "[": _OPENING,
    "]": _CLOSING,
}


def _pieces(pattern: exp.Expr | None, *, reading: bool = False) -> list[f.Piece]:
    node = pattern or exp.Literal.string(_DEFAULT)
    # A doubled quote inside quoted text is set apart, as one between two quoted texts.
    text = re.sub(r"''|'(?:[^']|'')+'", _quotes_apart, f.literal_format(node, "a date function"))
    for token in (found[0] for found in re.finditer(_TOKENS, text)):
        if _INVALID.fullmatch(token) or (reading and token[0] in _UNREADABLE):
            reject(node, f"{token} is not valid in the date pattern '{text}'")
    names: dict[str, f.Piece] = {} if reading else {"VV": zones.session_zone()}
    if not reading and not settings().timezone:
        names |= dict.fromkeys(("z", "zz", "zzz"), "UTC")
    pieces = f.split_format(node, text, _TOKENS, _ELEMENTS | names)
    brackets = "".join("[" if piece is _OPENING else "]" for piece in pieces if piece in (_OPENING, _CLOSING))
    if re.sub(r"\[\]", "", re.sub(r"\[\]", "", brackets)) or len(brackets) > 8:
        refuse(node, f"the optional sections of the date pattern '{text}'")
    return pieces


def _variants(pieces: list[f.Piece]) -> list[list[f.Piece]]:
    """The pattern with and without each optional section, the fullest first."""
    if _CLOSING not in pieces:
        return [pieces]
    end = pieces.index(_CLOSING)
    start = max(at for at in range(end) if pieces[at] is _OPENING)
    without = [*pieces[:start], *pieces[end + 1 :]]
    return [*_variants([*pieces[:start], *pieces[start + 1 : end], *pieces[end + 1 :]]), *_variants(without)]


def _quotes_apart(quoted: re.Match[str]) -> str:
    return "''".join(part and f"'{part}'" for part in quoted[0][1:-1].split("''")) or "''"


@FUNCTIONS.function("date_format(timestamp, string) -> string")
@FUNCTIONS.function("to_char|to_varchar(datetime!, string) -> string")
def _date_format(moment: exp.Expr, pattern: exp.Expr | None = None) -> exp.Expr:
    return printed_time(typed(duck("{0}", to(moment, "timestamp")), named("timestamp")), pattern)


def printed_time(moment: exp.Expr, pattern: exp.Expr | None) -> exp.Expr:
    pieces = _variants(_pieces(pattern))[0]

    def printed(value: exp.Expr) -> exp.Expr:
        text = f.print_time(zones.local(value), pieces)
        if "vt_offset" not in text.this:
            return text
        minutes = duck("(epoch_us({0}) - epoch_us({1})) // 60000000", zones.local(value), value)
        return duck("list_transform([{0}], lambda vt_offset: {1})[1]", minutes, text)

    return let(moment, printed)


@FUNCTIONS.function("from_unixtime(bigint, string?) -> string")
def _from_unixtime(seconds: exp.Expr, pattern: exp.Expr | None = None) -> exp.Expr:
    return _date_format(to(seconds, "timestamp"), pattern)


def _read_by(text: exp.Expr, pieces: list[f.Piece], kind: Type) -> exp.Expr:
    fields = [piece.sets if isinstance(piece, f.Element) else "" for piece in pieces]
    if any(first == "microsecond" and second not in ("", "offset", "afternoon") for first, second in pairwise(fields)):
        refuse(text, "a date pattern with digits straight after a fraction")
    has_offset = "offset" in fields
    if has_offset and not is_instant(kind):
        refuse(text, "a date pattern with an offset for a TIMESTAMP_NTZ")
    # Java reads letters in either case.
    relaxed = [
        f.Element("", reads=f"(?i:{piece})") if isinstance(piece, str) and piece.isalpha() else piece
        for piece in pieces
    ]
    clock = f.read_time(text, relaxed, "reading a date")
    return clock if not is_instant(kind) else zones.from_utc(clock) if has_offset else zones.instant(clock)


def read(value: exp.Expr, pattern: exp.Expr | None, safe: bool = False, name: str = "timestamp") -> exp.Expr:
    """Parses text as a timestamp. A date or timestamp is taken as it is, whatever the pattern."""
    if family(value) in DATETIME:
        return to(value, name)
    text = to(value, "string")
    variants = _variants(_pieces(pattern, reading=True))
    result = listed("coalesce({all})", [_read_by(text, pieces, named(name)) for pieces in variants])
    return result if safe else or_raise(result, text, duck("'[CANNOT_PARSE_TIMESTAMP] ' || {0}", text))


def _seconds(value: exp.Expr, pattern: exp.Expr | None = None) -> exp.Expr | None:
    if family(value) not in (*DATETIME, "string", "void", "unknown"):
        reject(value, f"unix_timestamp takes no {family(value).upper()}", value)
    return duck("epoch_us({0}) // 1000000", value if family(value) == "timestamp" else read(value, pattern))


FUNCTIONS.define(
    {
        "to_timestamp|to_timestamp_ltz(any, string) -> timestamp": read,
        "try_to_timestamp(any, string) -> timestamp": lambda value, pattern: read(value, pattern, safe=True),
        "to_date(any, string) -> date": lambda value, pattern: plain_cast(read(value, pattern), named("date")),
        "try_to_date(any, string) -> date": lambda text, pattern: plain_cast(read(text, pattern, True), named("date")),
        "unix_timestamp() -> bigint": "epoch_us(get_current_timestamp()) // 1000000",
        "to_timestamp_ntz(any, string) -> timestamp_ntz": lambda text, pattern: read(
            text, pattern, name="timestamp_ntz"
        ),
        "unix_timestamp|to_unix_timestamp(any, string?) -> bigint": _seconds,
    }
)
null_for_null("date_format", "from_unixtime")
null_for_null("to_timestamp", "try_to_timestamp", "to_date", "unix_timestamp", unless_given=NUMERIC)
