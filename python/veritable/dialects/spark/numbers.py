"""Mathematics, rounding and bits."""

from __future__ import annotations

from sqlglot import exp

from veritable.dialects.duck import Macro, duck
from veritable.dialects.rules import refuse
from veritable.dialects.shared.decimals import Shape, literal_integer
from veritable.dialects.shared.numbers import ROUND_EVEN
from veritable.dialects.shared.signatures import Body
from veritable.dialects.shared.types import type_of, typed
from veritable.dialects.spark.base import FUNCTIONS, RULES, null_for_null
from veritable.dialects.spark.casts import cast, decimal_of_text, interval_total, let, plain_cast
from veritable.dialects.spark.operators import negatable
from veritable.dialects.spark.types import FLOATING, INTEGRAL, Type, bounded, family, named, shape

_NAN = "CAST('NaN' AS DOUBLE)"
_FINITE = f"CASE WHEN isinf({{0}}) THEN {_NAN} ELSE {{0}} END"
# Outside its domain, where DuckDB raises, a function gives NaN, and a logarithm NULL.
_OF_ONE_DOUBLE: dict[str, Body] = {
    "sqrt": f"sqrt(CASE WHEN {{0}} < 0 THEN {_NAN} ELSE {{0}} END)",
    **{name: f"{name}(CASE WHEN abs({{0}}) > 1 THEN {_NAN} ELSE {{0}} END)" for name in ("asin", "acos")},
    **{name: f"{name}(CASE WHEN {{0}} > 0 THEN {{0}} END)" for name in ("ln", "log2", "log10")},
    "log": "ln(CASE WHEN {0} > 0 THEN {0} END)",
    "log1p": "CASE WHEN abs({0}) < 1e-5 THEN {0} - {0} * {0} / 2 WHEN {0} > -1 THEN ln(1 + {0}) END",
    "expm1": "CASE WHEN abs({0}) < 1e-5 THEN {0} + {0} * {0} / 2 ELSE exp({0}) - 1 END",
    **{name: f"{name}({{0}})" for name in ("exp", "cbrt", "atan", "degrees", "radians")},
    **{name: f"{name}({_FINITE})" for name in ("sin", "cos", "tan")},
    "atanh": f"CASE WHEN abs({{0}}) > 1 THEN {_NAN} WHEN {{0}} = -1 THEN -atanh(1) ELSE atanh({{0}}) END",
    **{name: f"{name}({{0}})" for name in ("sinh", "cosh", "tanh", "asinh", "acosh")},
    **{"cot": f"1 / tan({_FINITE})", "sec": f"1 / cos({_FINITE})", "csc": f"1 / sin({_FINITE})"},
    "rint": ROUND_EVEN,
    "sign|signum": "CASE WHEN isnan({0}) THEN {0} ELSE CAST(sign({0}) AS DOUBLE) END",
}
for _names, _template in _OF_ONE_DOUBLE.items():
    FUNCTIONS.define({f"{_names}(double) -> double": _template})

FUNCTIONS.define(
    {
        "pi() -> double": "pi()",
        "e() -> double": "exp(1)",
        "rand|random() -> double": "random()",
        "pow|power(double, double) -> double": f"CASE WHEN abs({{0}}) = 1 AND NOT isfinite({{1}})"
        f" THEN {_NAN} ELSE pow({{0}}, {{1}}) END",
        "atan2(double, double) -> double": "atan2({0}, {1})",
        "hypot(double, double) -> double": Macro(
            "spark_hypot",
            "x, y",
            "CASE WHEN x + y IS NULL THEN NULL WHEN isinf(x) THEN abs(x) WHEN isinf(y) OR x = 0 THEN abs(y) ELSE"
            " greatest(abs(x), abs(y)) * sqrt(1 + pow(least(abs(x), abs(y)) / greatest(abs(x), abs(y)), 2)) END",
        ),
        "log(double, double) -> double": "CASE WHEN {0} > 0 AND {1} > 0 THEN ln({1}) / ln({0}) END",
        "abs(number) -> $0": lambda value: duck("abs({0})", negatable(value, "{0} < 0")),
        "abs(span) -> $0": "greatest({0}, -{0})",
        "sign|signum(span) -> double": lambda span: duck("CAST(sign({0}) AS DOUBLE)", interval_total(span)),
        "negative(span) -> $0": "- {0}",
        "positive(span) -> $0": "{0}",
        "negative(number) -> $0": lambda value: duck("- {0}", negatable(value)),
        "positive(number) -> $0": "+ {0}",
        "isnan(double) -> boolean": "coalesce(isnan({0}), false)",
        "nanvl(float!, float!) -> float": "CASE WHEN isnan({0}) THEN {1} ELSE {0} END",
        "nanvl(double, double) -> double": "CASE WHEN isnan({0}) THEN {1} ELSE {0} END",
        "factorial(int) -> bigint": "CASE WHEN {0} BETWEEN 0 AND 20 THEN CAST(factorial({0}) AS BIGINT) END",
        "width_bucket(double, double, double, bigint) -> bigint": Macro(
            "spark_width_bucket",
            "x, low, high, n",
            "CASE WHEN n <= 0 THEN NULL WHEN low <> high AND NOT isnan(x) AND isfinite(low) AND isfinite(high)"
            f" AND n < {2**63 - 1} THEN CAST(greatest(0, least(n + 1,"
            " floor(n * (x - low) / (high - low)) + 1)) AS BIGINT) END",
        ),
        "&(same, same) -> $0": "{0} & {1}",
        "|(same, same) -> $0": "{0} | {1}",
        "^(same, same) -> $0": "xor({0}, {1})",
    }
)
RULES.type_of(exp.BitwiseNot)(lambda node: type_of(node.this))
FUNCTIONS.define(
    {
        "bit_count(boolean!) -> int": "CAST({0} AS INTEGER)",
        "bit_count(integral) -> int": "bit_count(CAST({0} AS BIGINT))",
        "bin(bigint) -> string": "bin(CAST({0} AS BIGINT))",
        "hex(integral!) -> string": "hex(CAST({0} AS BIGINT))",
        "hex(decimal!) -> string": "hex(CAST(trunc({0}) AS BIGINT))",
        "hex(floating!) -> string": "hex(CAST(trunc({0}) AS BIGINT))",
        "hex(binary!) -> string": "hex({0})",
        "hex(string) -> string": "hex({0})",
    }
)


@FUNCTIONS.function("bit_get|getbit(integral!, int) -> tinyint")
def _bit(value: exp.Expr, place: exp.Expr) -> exp.Expr:
    width = 8 << list(INTEGRAL).index(family(value))
    template = (
        f"CASE WHEN {{0}} IS NOT NULL AND {{1}} NOT BETWEEN 0 AND {width - 1}"
        " THEN error('[INVALID_PARAMETER_VALUE.BIT_POSITION_RANGE]') ELSE CAST({0} >> {1} & 1 AS TINYINT) END"
    )
    return duck(template, value, place)


@FUNCTIONS.function("conv(string, int, int) -> string")
def _conv(digits: exp.Expr, source: exp.Expr, target: exp.Expr) -> exp.Expr | None:
    """CONV for digits without a sign. A negative target base reads the 64 bits as signed."""
    base, new = literal_integer(source) or 0, literal_integer(target) or 0
    if not (2 <= base <= 36 and (2 <= new <= 36 or new == -10)):
        return None
    alphabet = "0123456789abcdefghijklmnopqrstuvwxyz"[:base]
    values = (
        f"list_transform(string_split(lower({{0}}), ''), lambda vt_d: CAST(instr('{alphabet}', vt_d) - 1 AS HUGEINT))"
    )
    number = f"CAST(list_reduce({values}, lambda vt_n, vt_d: vt_n * {base} + vt_d) AS UBIGINT)"
    signed = f"concat(xor(CAST({number} AS HUGEINT), {2**63}) - {2**63})"
    forms = {2: f"bin({number})", 10: f"concat({number})", 16: f"hex({number})", -10: signed}
    template = (
        f"CASE WHEN NOT regexp_full_match({{0}}, '(?i)[{alphabet}]+') THEN error('cannot translate conv of ' || {{0}})"
        f" WHEN {{0}} IS NOT NULL THEN {forms.get(new, f'to_base(CAST({number} AS BIGINT), {new})')} END"
    )
    return duck(template, digits)


def _shift(name: str, template: str) -> None:
    """Java takes the distance modulo the width, and drops the bits that leave."""
    for kind, width in (("bigint!", 64), ("int", 32)):
        bits = template.format(
            value="CAST({0} AS HUGEINT)", by=f"CAST(1 AS HUGEINT) << ({{1}} & {width - 1})", all=2**width - 1
        )
        signed = f"CAST((({bits}) + {2 ** (width - 1)} & {2**width - 1}) - {2 ** (width - 1)} AS BIGINT)"
        FUNCTIONS.define({f"{name}({kind}, int) -> {kind.rstrip('!')}": signed})


_shift("shiftleft", "{value} * ({by})")
_shift("shiftrightunsigned", "({value} & {all}) // ({by})")
FUNCTIONS.define(
    {
        "shiftright(bigint!, int) -> bigint": "CAST({0} AS BIGINT) >> ({1} & 63)",
        "shiftright(int, int) -> int": "{0} >> ({1} & 31)",
    }
)


def places_of(node: exp.Expr | None) -> int:
    places = 0 if node is None or isinstance(node, exp.Null) else literal_integer(node)
    if places is None or abs(places) > 37:
        refuse(node or exp.null(), "rounding to a number of places that is not a small integer literal")
    return places


def _rounded_type(value: exp.Expr, places: exp.Expr | None = None) -> Type:
    if family(value) != "decimal":
        return type_of(value)
    digits, kept = shape(type_of(value)), places_of(places)
    if kept < 0:
        return bounded(max(digits.whole + 1, 1 - kept), 0)
    return bounded(digits.whole + 1 + min(digits.scale, kept), min(digits.scale, kept))


def _unit(places: int) -> str:
    return f".{1:0{places}}" if places > 0 else str(10**-places)


def half_even(value: exp.Expr, places: int) -> exp.Expr:
    """Rounds an exact number. A half goes toward zero where the digit before it is even."""
    unit = _unit(places)
    template = (
        f"CASE WHEN abs({{0}}) % (2 * {unit}) * 2 = {unit} THEN trunc({{0}}, {places}) ELSE round({{0}}, {places}) END"
    )
    return duck(template, value)


def _rounded_float(value: exp.Expr, places: int, to_even: bool) -> exp.Expr:
    exact = Shape(38, 20 if to_even else 16 if places < 0 else places).type
    digits = decimal_of_text(duck("CAST(CAST({0} AS DOUBLE) AS VARCHAR)", value), exact)
    result = half_even(digits, places) if to_even else duck(f"round({{0}}, {places})", digits)
    # The result goes through text, because DuckDB's cast of a long decimal may miss the nearest float.
    return duck("coalesce({0}, {1})", plain_cast(duck("CAST({0} AS VARCHAR)", result), type_of(value)), value)


def _rounded(value: exp.Expr, places: exp.Expr | None, to_even: bool) -> exp.Expr:
    kept, kind = places_of(places), _rounded_type(value, places)
    if family(value) in FLOATING:
        return let(value, lambda number: _rounded_float(number, kept, to_even))
    scale = shape(type_of(value)).scale
    if kept >= scale:
        return plain_cast(value, kind)
    wide = plain_cast(value, Shape(38, scale).type)
    return plain_cast(half_even(wide, kept) if to_even else duck(f"round({{0}}, {kept})", wide), kind)


FUNCTIONS.define(
    {
        "round(number, int?)": lambda value, places=None: _rounded(value, places, to_even=False),
        "bround(number, int?)": lambda value, places=None: _rounded(value, places, to_even=True),
    },
    _rounded_type,
)


def _as_decimal(value: exp.Expr) -> Type:
    return {"float": Shape(14, 7), "double": Shape(30, 15)}.get(family(value), shape(type_of(value))).type


def _whole_type(value: exp.Expr, places: exp.Expr | None = None) -> Type:
    if places is not None:
        return _rounded_type(typed(exp.null(), _as_decimal(value)), places)
    digits = shape(type_of(value))
    return bounded(digits.whole + (digits.scale > 0), 0) if family(value) == "decimal" else named("bigint")


def _toward(names: str, name: str, sign: str) -> None:
    def body(value: exp.Expr, places: exp.Expr | None = None) -> exp.Expr:
        kind = _whole_type(value, places)
        if places is None and family(value) in FLOATING:
            # Java makes 0 of NaN.
            template = (
                f"CASE WHEN isnan({{0}}) THEN 0 WHEN {{0}} >= 2 ** 63 OR {{0}} < -(2 ** 63)"
                f" THEN error('[ARITHMETIC_OVERFLOW] in {name}') ELSE CAST({name}({{0}}) AS BIGINT) END"
            )
            return duck(template, value)
        if places is None:
            return plain_cast(value if family(value) in INTEGRAL else duck(f"{name}({{0}})", value), kind)
        exact, kept = cast(value, _as_decimal(value)), places_of(places)
        step = f"CASE WHEN {sign}({{0}} - trunc({{0}}, {kept})) > 0 THEN {sign}{_unit(kept)} ELSE 0 END"
        return plain_cast(duck(f"trunc({{0}}, {kept}) + {step}", exact), kind)

    FUNCTIONS.define({f"{names}(number, int?)": body}, _whole_type)


_toward("ceil|ceiling", "ceil", "")
_toward("floor", "floor", "-")


null_for_null("round", "bround", "conv")
