"""Dates and timestamps: their fields, arithmetic, truncation and time zones."""

from __future__ import annotations

import re
from collections.abc import Callable

from sqlglot import exp

from veritable.dialects.duck import Argument, Macro, duck
from veritable.dialects.rules import refuse, reject
from veritable.dialects.settings import settings
from veritable.dialects.shared import dates
from veritable.dialects.shared.dates import MICROSECONDS_IN
from veritable.dialects.shared.decimals import Shape
from veritable.dialects.shared.formats import literal_format
from veritable.dialects.shared.nulls import null_if_any_null
from veritable.dialects.shared.types import T, type_of
from veritable.dialects.spark import intervals, zones
from veritable.dialects.spark.base import FUNCTIONS, RULES, null_for_null
from veritable.dialects.spark.casts import cast, interval_total, or_raise, plain_cast, to
from veritable.dialects.spark.parser import FIELDS
from veritable.dialects.spark.types import FLOATING, Type, family, interval_fields, is_instant, named

_SECONDS = Shape(8, 6).type
# EXTRACT's names for each field, the function that also gives it, and its SQL.
_FIELDS = (
    ("year y years yr yrs", "year", "year({0})"),
    ("yearofweek", "", "isoyear({0})"),
    ("quarter qtr", "quarter", "quarter({0})"),
    ("month mon mons months", "month", "month({0})"),
    ("week w weeks", "weekofyear", "week({0})"),
    ("day d days", "day dayofmonth", "day({0})"),
    ("dayofweek dow", "dayofweek", "dayofweek({0}) + 1"),
    ("dayofweek_iso dow_iso", "", "isodow({0})"),
    ("doy", "dayofyear", "dayofyear({0})"),
    ("hour h hours hr hrs", "hour", "hour({0})"),
    ("minute m min mins minutes", "minute", "minute({0})"),
    ("second s sec seconds secs", "second", "second({0})"),
)
_FIELD_NAMED = {name: (names.split()[0], template) for names, _, template in _FIELDS for name in names.split()}
_TRUNCATIONS = {"yyyy": "year", "yy": "year", "mm": "month", "mon": "month", "dd": "day"}
# Java counts months between two days, leaving out the last if it is not complete.
_LAST_WHOLE_DAY = Macro(
    "spark_last_whole_day",
    "a, b",
    "CAST(b AS DATE) + CASE WHEN b > a AND CAST(b AS TIME) < CAST(a AS TIME) THEN -1"
    " WHEN b < a AND CAST(b AS TIME) > CAST(a AS TIME) THEN 1 ELSE 0 END",
)
_MONTHS_BETWEEN = Macro(
    "spark_months_between",
    "a, b, since_a, since_b",
    "date_diff('month', b, a) + CASE WHEN day(a) = day(b) OR a = last_day(a) AND b = last_day(b) THEN 0"
    " ELSE ((day(a) - day(b)) * 86400 + since_a - since_b) / 2678400 END",
)

for _spellings, _names, _template in _FIELDS:
    _parameter = "datetime" if _spellings.split()[0] in FIELDS[3:] else "date"
    FUNCTIONS.define({f"{name}({_parameter}) -> int": _template for name in _names.split()})

RULES.agree(exp.CurrentDate)
RULES.type_of(exp.CurrentTimestamp)(lambda _: named("timestamp"))
RULES.type_of(exp.Localtimestamp)(lambda _: named("timestamp_ntz"))
RULES.rewrite(exp.CurrentTimestamp, exp.Localtimestamp)(lambda node: _now(type_of(node)))


def _now(kind: Type) -> exp.Expr:
    return plain_cast(duck("get_current_timestamp()"), kind)


def _timestamp_seconds(seconds: exp.Expr) -> exp.Expr:
    moment = to(seconds, "timestamp")
    if family(seconds) in FLOATING:
        return duck("CASE WHEN isfinite({0}) THEN {1} END", seconds, moment)
    return duck("CASE WHEN {0} <> trunc({0}, 6) THEN error('Rounding necessary') ELSE {1} END", seconds, moment)


def _of_microseconds(template: str) -> Callable[[exp.Expr], exp.Expr]:
    return lambda count: zones.from_utc(duck(f"make_timestamp({template})", count))


FUNCTIONS.define(
    {
        "current_date|curdate() -> date": "current_date",
        "current_timestamp|now() -> timestamp": lambda: _now(named("timestamp")),
        "localtimestamp() -> timestamp_ntz": lambda: _now(named("timestamp_ntz")),
        "current_timezone() -> string": lambda: duck("{0}", zones.session_zone()),
        "weekday(date) -> int": "isodow({0}) - 1",
        "dayname(date) -> string": "strftime({0}, '%a')",
        "monthname(date) -> string": "strftime({0}, '%b')",
        "last_day(date) -> date": "last_day({0})",
        "date_add|dateadd(date, small) -> date": "{0} + {1}",
        "date_sub(date, small) -> date": "{0} - {1}",
        "datediff|date_diff(date, date) -> int": "{0} - {1}",
        "add_months(date, int) -> date": "CAST({0} + to_months({1}) AS DATE)",
        "make_date(int, int, int) -> date": "make_date({0}, {1}, {2})",
        "unix_date(date!) -> int": "{0} - DATE '1970-01-01'",
        "date_from_unix_date(int) -> date": "DATE '1970-01-01' + {0}",
        "timestamp_seconds(number) -> timestamp": _timestamp_seconds,
        "timestamp_millis(integral!) -> timestamp": _of_microseconds("CAST({0} AS BIGINT) * 1000"),
        "timestamp_micros(integral!) -> timestamp": _of_microseconds("CAST({0} AS BIGINT)"),
        "unix_seconds(timestamp!) -> bigint": "CAST(floor(CAST(epoch_us({0}) AS DECIMAL(38, 0)) * 0.000001) AS BIGINT)",
        "unix_millis(timestamp!) -> bigint": "CAST(floor(CAST(epoch_us({0}) AS DECIMAL(38, 0)) * 0.001) AS BIGINT)",
        "unix_micros(timestamp!) -> bigint": "epoch_us({0})",
    }
)


# NULL for fields that name no time. A second of 60 starts the next minute.
_MADE = Macro(
    "spark_make_timestamp",
    "y, m, d, h, i, s",
    f"CASE WHEN abs(s) >= {2**31 * 10**6} THEN error('cannot translate make_timestamp of seconds that overflow')"
    " WHEN m NOT BETWEEN 1 AND 12 THEN NULL WHEN d BETWEEN 1 AND day(last_day(make_date(y, m, 1)))"
    " AND h BETWEEN 0 AND 23 AND i BETWEEN 0 AND 59 AND s BETWEEN 0 AND 60000000"
    " THEN make_timestamp(y, m, d, h, i, 0) + to_microseconds(s) END",
)


def _make_timestamp(node: exp.Expr, *parts: exp.Expr) -> exp.Expr:
    clock: exp.Expr = _MADE(*parts[:5], intervals.microseconds(parts[5]))
    if not node.name.lower().startswith("try_"):
        clock = or_raise(clock, null_if_any_null(parts, exp.true()), "[DATETIME_FIELD_OUT_OF_BOUNDS]")
    if len(parts) == 7:
        return zones.from_utc(zones.UTC_OF(clock, parts[6]))
    return zones.instant(clock) if is_instant(node) else clock


for _prefix in ("make_timestamp", "try_make_timestamp"):
    FUNCTIONS.define(
        {
            f"{_prefix}|{_prefix}_ltz(int, int, int, int, int, number, string?) -> timestamp": _make_timestamp,
            f"{_prefix}_ntz(int, int, int, int, int, number) -> timestamp_ntz": _make_timestamp,
        }
    )


def _field(node: exp.Expr) -> tuple[str, str]:
    name = literal_format(node, "EXTRACT")
    if name.lower() not in _FIELD_NAMED:
        reject(node, f"EXTRACT has no field {name}")
    return _FIELD_NAMED[name.lower()]


def _extracted_type(field: exp.Expr, _: exp.Expr) -> Type:
    return _SECONDS if _field(field)[0] == "second" else named("int")


@FUNCTIONS.function("extract|date_part|datepart(string, datetime)", result=_extracted_type)
def _extract(field: exp.Expr, moment: exp.Expr) -> exp.Expr:
    name, template = _field(field)
    sql = "microsecond({0}) * 0.000001" if name == "second" else template
    return plain_cast(duck(sql, moment), _extracted_type(field, moment))


@FUNCTIONS.function("extract|date_part|datepart(string, span)", result=_extracted_type)
def _extract_from_interval(field: exp.Expr, span: exp.Expr) -> exp.Expr | None:
    name = _field(field)[0]
    if family(span) == "interval" or name not in FIELDS:
        return None
    first, last = map(FIELDS.index, interval_fields(type_of(span)))
    if not first <= FIELDS.index(name) <= last:
        return None
    sql = {"year": "// 12", "month": "% 12", "second": "% 60000000 * 0.000001"}.get(name)
    sql = sql or f"// {MICROSECONDS_IN[name]}" + {"day": "", "hour": " % 24", "minute": " % 60"}[name]
    return plain_cast(duck(f"{{0}} {sql}", interval_total(span)), _extracted_type(field, span))


def _unit(node: exp.Expr) -> str:
    unit = "day" if node.name == "dayofyear" else node.name
    if not isinstance(node, exp.Var) or unit not in dates.UNITS:
        reject(node, f"{node.sql()} is not a unit", hint="write a keyword such as DAY or MONTH, without quotes")
    return unit


def _timestamp_type(moment: exp.Expr) -> Type:
    return named("timestamp_ntz" if moment.is_type(T.TIMESTAMPNTZ) else "timestamp")


@FUNCTIONS.function(
    "timestampadd|dateadd|date_add(any, bigint, datetime)", result=lambda *arguments: _timestamp_type(arguments[2])
)
def _timestampadd(unit: exp.Expr, amount: exp.Expr, moment: exp.Expr) -> exp.Expr:
    start, span = cast(moment, _timestamp_type(moment)), dates.interval(amount, _unit(unit))
    if _unit(unit) in dates.CALENDAR_UNITS:
        return zones.on_the_clock(start, "{0} + {1}", span)
    return duck("{0} + {1}", start, span)


@FUNCTIONS.function("timestampdiff|datediff|date_diff|timediff(any, timestamp, timestamp) -> bigint")
def _timestampdiff(unit: exp.Expr, start: exp.Expr, end: exp.Expr) -> exp.Expr:
    start, end = zones.local(start), zones.local(end)
    if _unit(unit) in dates.MONTHS_IN:
        start, end = dates.as_date(start), _LAST_WHOLE_DAY(start, end)
    return dates.whole_units_between(start, end, _unit(unit))


def _since_midnight(moment: exp.Expr) -> exp.Expr:
    midnight = zones.instant(dates.as_timestamp(dates.as_date(moment)))
    return duck("(epoch_us({0}) - epoch_us({1})) // 1000000", moment, midnight)


@FUNCTIONS.function("months_between(timestamp, timestamp, boolean?) -> double")
def _months_between(end: exp.Expr, start: exp.Expr, rounded: exp.Expr | None = None) -> exp.Expr:
    months = _MONTHS_BETWEEN(dates.as_date(end), dates.as_date(start), _since_midnight(end), _since_midnight(start))
    if rounded is None:
        return duck("round({0}, 8)", months)
    return duck("CASE WHEN {1} THEN round({0}, 8) WHEN NOT {1} THEN {0} END", months, rounded)


def _truncated(moment: exp.Expr, unit: exp.Expr, units: tuple[str, ...], name: str) -> exp.Expr:
    """Spark gives NULL for a unit that it does not know."""
    written = literal_format(unit, "truncation of a date").lower()
    found = _TRUNCATIONS.get(written, written)
    if found not in units:
        return plain_cast(exp.null(), named(name))
    if name == "date":
        return dates.as_date(duck("date_trunc({0}, {1})", found, moment))
    if found in ("week", *dates.MONTHS_IN):
        return zones.instant(dates.as_timestamp(duck("date_trunc({0}, {1})", found, zones.local(moment))))
    return zones.on_the_clock(moment, "CAST(date_trunc({1}, {0}) AS TIMESTAMP)", found)


FUNCTIONS.define(
    {
        "trunc(date, string) -> date": lambda day, unit: _truncated(day, unit, ("week", *dates.MONTHS_IN), "date"),
        "date_trunc(string, timestamp) -> timestamp": lambda unit, at: _truncated(at, unit, dates.UNITS, "timestamp"),
    }
)


@FUNCTIONS.function("next_day(date, string) -> date")
def _next_day(day: exp.Expr, weekday: exp.Expr) -> exp.Expr | None:
    written = literal_format(weekday, "next_day").lower()
    found = [name for name in dates.WEEKDAYS if written in (name, name[:2], name[:3])]
    return dates.next_weekday(day, found[0]) if found else None


def _shifted(conversion: Macro) -> Callable[[exp.Expr, exp.Expr], exp.Expr]:
    return lambda moment, zone: zones.from_utc(conversion(zones.in_utc(moment), zone))


def _convert_timezone(source: Argument, target: exp.Expr, moment: exp.Expr) -> exp.Expr:
    converted = zones.TIME_IN(zones.UTC_OF(moment, source), target)
    return null_if_any_null([duck("{0}", source), target, moment], converted)


FUNCTIONS.define(
    {
        "from_utc_timestamp(timestamp, string) -> timestamp": _shifted(zones.TIME_IN),
        "to_utc_timestamp(timestamp, string) -> timestamp": _shifted(zones.UTC_OF),
        "convert_timezone(string, string, timestamp_ntz) -> timestamp_ntz": _convert_timezone,
        "convert_timezone(string, timestamp_ntz) -> timestamp_ntz": lambda zone, moment: _convert_timezone(
            zones.session_zone(), zone, moment
        ),
    }
)
FUNCTIONS.define(
    {
        "to_date(any) -> date": lambda value: to(to(value, "string") if family(value) == "int" else value, "date"),
        "try_to_date(any) -> date": lambda value: cast(value, named("date"), safe=True),
        "to_timestamp_ntz(timestamp_ntz) -> timestamp_ntz": "{0}",
        "to_timestamp|to_timestamp_ltz(any) -> timestamp": lambda value: to(value, "timestamp"),
        "try_to_timestamp(any) -> timestamp": lambda value: cast(value, named("timestamp"), safe=True),
    }
)
null_for_null("trunc", "date_trunc", "next_day")


@RULES.prepare
def _check_zone(tree: exp.Expr) -> None:
    """ICU and Java agree on the names of regions, but not on short names."""
    if settings().timezone and not re.fullmatch(r"[A-Z]\w+(/[A-Z][\w+-]*)+|GMT|CET", settings().timezone):
        refuse(tree, f"the time zone {settings().timezone}", "name a region, such as Europe/Oslo")
