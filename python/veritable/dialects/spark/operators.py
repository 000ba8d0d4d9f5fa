"""Literals, written casts and arithmetic, with the casts that ANSI mode implies."""

from __future__ import annotations

import math
from decimal import Decimal

from sqlglot import exp

from veritable.dialects.duck import Macro, duck, listed
from veritable.dialects.rules import known_type, refuse, reject, written
from veritable.dialects.shared import decimals
from veritable.dialects.shared.decimals import MAX_PRECISION, Shape, literal_number, shape_of_number
from veritable.dialects.shared.numbers import nonzero
from veritable.dialects.shared.types import T, type_of, typed
from veritable.dialects.spark import intervals
from veritable.dialects.spark.base import FUNCTIONS, RULES
from veritable.dialects.spark.casts import cast, coerce, plain_cast, to
from veritable.dialects.spark.parser import call
from veritable.dialects.spark.types import (
    FLOATING,
    INTEGRAL,
    INTERVALS,
    NUMERIC,
    Type,
    common_type,
    family,
    named,
    shape,
    widest,
)

_SYMBOLS: dict[type[exp.Expr], str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.Mod: "%",
    exp.IntDiv: "div",
}
# Operators that are functions under another spelling.
_AS_FUNCTIONS: dict[type[exp.Expr], str] = {exp.DPipe: "concat", exp.RegexpLike: "rlike"}
_TAKE_A_COUNT = ("round", "bround", "ceil", "ceiling", "floor", "sha2")
_ROUNDED_QUOTIENT = Macro(
    "spark_rounded_quotient",
    "a, b",
    "list_transform([[a, b]], lambda vt_q: (vt_q[1] + sign(vt_q[1]) * (abs(vt_q[2]) // 2)) // vt_q[2])[1]",
)
# Nineteen of a number's first 38 decimals, from this place on.
_DECIMALS = Macro(
    "spark_decimals", "x, place", "CAST(rpad(split_part(CAST(x AS VARCHAR), '.', 2)[place:][:19], 19, '0') AS UHUGEINT)"
)
# The first 38 decimals of the product of two numbers' fractions, by long multiplication.
_FRACTION_PRODUCT = Macro(
    "spark_fraction_product",
    "a, b",
    "{0}(a, 1) * {0}(b, 1) + ({0}(a, 1) * {0}(b, 20) + {0}(a, 20) * {0}(b, 1)"
    f" + {{0}}(a, 20) * {{0}}(b, 20) // CAST({10**19} AS UHUGEINT)) // CAST({10**19} AS UHUGEINT)",
    uses=[_DECIMALS],
)
# The scale beyond which a product of ordinary amounts overflows DuckDB's 38 digits before it can be rounded.
_WIDE_SCALE = 20


@RULES.prepare
def _normalize(tree: exp.Expr) -> None:
    for node in reversed(list(tree.dfs())):
        if type(node) in _AS_FUNCTIONS:
            node.replace(call(_AS_FUNCTIONS[type(node)], node.this, node.expression))
        elif isinstance(node, exp.RawString):
            node.replace(exp.Literal.string(node.name))
        elif isinstance(node, exp.HexString):
            node.replace(call("unhex", node.name))
        elif isinstance(node, exp.Concat):
            node.replace(exp.Literal.string("".join(part.name for part in node.expressions)))
        elif isinstance(node, exp.Pos):
            node.replace(node.this if node.this.is_number else call("positive", node.this))
        elif isinstance(node, exp.Neg) and node.this.meta.get("is_literal"):
            # The sign belongs to the literal, as the least BIGINT has no positive twin.
            node.this.set("this", exp.Neg(this=node.this.this))
            node.replace(node.this)


@RULES.type_of(exp.Literal)
def _literal_type(node: exp.Literal) -> Type:
    if node.is_string:
        return named("string")
    if "e" in node.name.lower():
        if math.isinf(float(node.name)):
            reject(node, f"{node.name} is out of range")
        return named("double")
    size = Decimal(node.name).copy_abs() - isinstance(node.parent, exp.Neg)
    if "." in node.name or size >= 2**63:
        if shape_of_number(Decimal(node.name)).precision > MAX_PRECISION:
            reject(node, f"{node.name} has over {MAX_PRECISION} digits")
        return shape_of_number(Decimal(node.name)).type
    return named("int" if size < 2**31 else "bigint")


@RULES.rewrite(exp.Literal)
def _long_integer(node: exp.Literal) -> exp.Expr | None:
    return plain_cast(node, type_of(node)) if family(node) == "decimal" and "." not in node.name else None


@RULES.prepare
def _drop_idle_casts(tree: exp.Expr) -> None:
    """A format or a number of places is still a literal when it is cast to its own type."""
    for node in list(tree.find_all(exp.Cast)):
        argument = node.parent if isinstance(node.parent, exp.Neg) else node
        if isinstance(user := argument.parent, exp.Anonymous) and not node.meta.get("is_literal"):
            is_count = argument.index == 1 and user.name.lower() in _TAKE_A_COUNT and node.this.is_int
            if (node.this.is_string and node.to.this == T.TEXT) or (is_count and node.to.this == T.INT):
                node.replace(node.this)


@RULES.rewrite(exp.Cast, exp.TryCast)
def _cast(node: exp.Cast) -> exp.Expr:
    if family(node.to) == "void" != family(node.this):
        reject(node, "only NULL can be cast to VOID", node.this)
    if node.meta.get("is_literal") and (number := literal_number(node.this)) is not None:
        half = 2 ** ((8 << list(INTEGRAL).index(family(node.to))) - 1)
        if not -half <= number < half:
            reject(node, f"{number} is out of range for a {family(node.to).upper()}")
    result = cast(node.this, node.to, safe=isinstance(node, exp.TryCast))
    # A bare number would be a position in GROUP BY, and DuckDB would fit its type to the other operand.
    return plain_cast(result, node.to) if result is node.this else result


for _name in (*INTEGRAL, *FLOATING, "string", "boolean", "binary", "date", "timestamp"):
    FUNCTIONS.define({f"{_name}(any) -> {_name}": lambda value, name=_name: plain_cast(to(value, name), named(name))})
FUNCTIONS.define({"decimal(any)": lambda value: cast(value, Shape(10, 0).type)}, lambda _: Shape(10, 0).type)


def operand_type(node: exp.Expr, other: exp.Expr) -> Type:
    """Beside a decimal, an integer literal has only as many digits as were written."""
    bare = written(node.this if isinstance(node, exp.Neg) else node)
    value = literal_number(bare.this if bare.meta.get("is_literal") else node)
    is_narrowed = value is not None and family(node) in INTEGRAL and family(other) == "decimal"
    return shape_of_number(value).type if value is not None and is_narrowed else type_of(node)


def _decimal_shape(symbol: str, left: Shape, right: Shape) -> Shape:
    scale = max(left.scale, right.scale)
    whole = max(left.whole, right.whole) + 1
    if symbol == "*":
        whole, scale = left.whole + right.whole + 1, left.scale + right.scale
    elif symbol == "/":
        whole, scale = left.whole + right.scale, max(6, left.scale + right.precision + 1)
    elif symbol == "%":
        whole = min(left.whole, right.whole)
    if whole + scale <= MAX_PRECISION:
        return Shape(whole + scale, scale)
    return Shape(MAX_PRECISION, max(MAX_PRECISION - whole, min(scale, 6)))


def arithmetic_type(symbol: str, left: exp.Expr, right: exp.Expr) -> Type | None:
    families = {family(left), family(right)}
    if "unknown" in families:
        return named("unknown")
    if not families <= {*NUMERIC, "string", "void"}:
        return intervals.arithmetic_type(symbol, left, right)
    first, second = operand_type(left, right), operand_type(right, left)
    common = common_type(first, second) if families != {"void"} else named("double")
    if common is None or family(common) == "string" or (symbol == "div" and family(common) in FLOATING):
        return None
    if symbol == "div":
        return named("bigint")
    if family(common) == "decimal":
        return _decimal_shape(symbol, *(shape(common if family(k) == "void" else k) for k in (first, second))).type
    return named("double") if symbol == "/" else common


def arithmetic(symbol: str, left: exp.Expr, right: exp.Expr, safe: bool = False) -> exp.Expr:
    """`safe` gives NULL for an overflow or a zero divisor, as the try_ functions do."""
    kind = arithmetic_type(symbol, left, right)
    families = {family(left), family(right)}
    if kind is None:
        reject(left, f"there is no operator {family(left)} {symbol} {family(right)}", left, right)
        refuse(left, f"{family(left)} {symbol} {family(right)}", "Spark has no such operator in ANSI mode")
    if "unknown" in families:
        if symbol not in "+-*" or safe:
            known_type(left if family(left) == "unknown" else right, f"the operator {symbol}")
        return duck(f"{{0}} {symbol} {{1}}", left, right)
    if "void" in families:
        return plain_cast(exp.null(), kind)
    if not families <= {*NUMERIC, "string"}:
        return intervals.arithmetic(symbol, left, right, kind, safe)
    common = widest([type_of(left), type_of(right)]) or kind
    if family(common) != "decimal":
        left, right = (
            cast(side, common, safe=True) if safe and family(side) == "string" else coerce(side, common)
            for side in (left, right)
        )
    if symbol in ("/", "%", "div") and not literal_number(right):
        right = typed(duck("nullif({0}, 0)", right) if safe else nonzero(left, right), type_of(right))
    if family(common) == "decimal":
        return _within_38_digits(symbol, left, right, kind, _decimal_arithmetic(symbol, left, right, kind, safe))
    if symbol == "div":
        return duck("CAST({0} AS BIGINT) // {1}", left, right)
    if symbol == "/" and family(common) == "float":
        return duck("CAST({0} AS DOUBLE) / {1}", left, right)
    if family(kind) in INTEGRAL and (safe or symbol == "%"):
        return plain_cast(duck(f"CAST({{0}} AS HUGEINT) {symbol} {{1}}", left, right), kind, safe)
    return duck(f"{{0}} {symbol} {{1}}", left, right)


def _within_38_digits(symbol: str, left: exp.Expr, right: exp.Expr, kind: Type, result: exp.Expr) -> exp.Expr:
    """Spark computes without a limit and then rounds. Here each step has to fit."""
    first, second, scale = shape(type_of(left)), shape(type_of(right)), shape(kind).scale
    sizes = "abs(CAST({0} AS DOUBLE))", "abs(CAST({1} AS DOUBLE))"
    if symbol == "*":
        both = first.scale + second.scale
        kept = min(max(first.scale, second.scale, scale + 1), both) if both > max(_WIDE_SCALE, scale) else both
        size, digits = " * ".join(sizes), first.whole + second.whole
    elif symbol in ("/", "div"):
        kept, size, digits = max(first.scale, scale + second.scale), sizes[0], first.whole
    else:
        kept, size, digits = max(first.scale, second.scale), " + ".join(sizes), max(first.whole, second.whole) + 1
    if (kept <= scale and symbol in "+-*") or digits + kept <= MAX_PRECISION:
        return result
    message = f"cannot translate {symbol} of decimals where a step needs over {MAX_PRECISION} digits"
    template = f"CASE WHEN {size} >= 1e{MAX_PRECISION - kept} THEN error({{3}}) ELSE {{2}} END"
    return duck(template, left.copy(), right.copy(), result, message)


def _decimal_arithmetic(symbol: str, left: exp.Expr, right: exp.Expr, kind: Type, safe: bool) -> exp.Expr:
    scales = shape(type_of(left)).scale, shape(type_of(right)).scale
    result = shape(kind)
    if symbol == "div":
        return plain_cast(decimals.truncated_quotient(left, right, scales, 0), kind)
    if symbol == "/" and result.precision == MAX_PRECISION:
        return plain_cast(_wide_quotient(left, right, scales, result.scale), kind, safe)
    if symbol == "/":
        return plain_cast(decimals.quotient(left, right, scales, result.scale), kind, safe)
    if result.precision <= decimals.NARROW_PRECISION and symbol != "%":
        return duck(f"{{0}} {symbol} {{1}}", left, right)
    if symbol == "*" and sum(scales) > max(_WIDE_SCALE, result.scale):
        return plain_cast(_wide_product(left, right, scales, result.scale), kind, safe)
    wide = map(decimals.at_scale, (left, right), scales if symbol == "*" else [max(scales)] * 2)
    return plain_cast(duck(f"{{0}} {symbol} {{1}}", *wide), kind, safe)


def _wide_quotient(left: exp.Expr, right: exp.Expr, scales: tuple[int, int], scale: int) -> exp.Expr:
    """Rounds by adding half the divisor, as there is no room for one more digit."""
    shift = scale - scales[0] + scales[1]
    dividend, divisor = map(decimals.unscaled, (left, right), scales)
    shifted = duck(f"{{0}} * {10 ** max(shift, 0)}", dividend), duck(f"{{0}} * {10 ** max(-shift, 0)}", divisor)
    return decimals.scaled(_ROUNDED_QUOTIENT(*shifted), scale)


def _wide_product(left: exp.Expr, right: exp.Expr, scales: tuple[int, int], scale: int) -> exp.Expr:
    """Multiplies whole parts and fractions apart. The terms share a sign, so cutting the least is safe."""
    kept = min(max(*scales, scale + 1), sum(scales), MAX_PRECISION)
    first, second = (f"CAST(vt_p[{at}] AS DECIMAL(38, {digits}))" for at, digits in enumerate(scales, 1))
    least = duck(
        f"CAST({{0}} AS HUGEINT) // {10 ** (MAX_PRECISION - kept)}", _FRACTION_PRODUCT(duck(first), duck(second))
    )
    terms = (
        duck(f"trunc({first}) * {second}"),
        duck(f"({first} % 1) * trunc({second})"),
        decimals.scaled(duck("sign(vt_p[1]) * sign(vt_p[2]) * {0}", least), kept),
    )
    total = listed("{all}", [decimals.at_scale(term, kept) for term in terms], " + ")
    return duck("list_transform([row({0}, {1})], lambda vt_p: {2})[1]", left, right, total)


@RULES.type_of(*_SYMBOLS)
def _operator_type(node: exp.Binary) -> Type:
    return arithmetic_type(_SYMBOLS[type(node)], node.this, node.expression) or named("unknown")


@RULES.rewrite(*_SYMBOLS)
def _operator(node: exp.Binary) -> exp.Expr:
    return arithmetic(_SYMBOLS[type(node)], node.this, node.expression)


def _operator_function(name: str, symbol: str) -> None:
    def body(left: exp.Expr, right: exp.Expr) -> exp.Expr:
        return arithmetic(symbol, left, right, safe=name.startswith("try_"))

    FUNCTIONS.define({f"{name}(any, any)": body}, lambda left, right: arithmetic_type(symbol, left, right))


for _name, _symbol in zip(("try_add", "try_subtract", "try_multiply", "try_divide", "try_mod"), "+-*/%", strict=True):
    _operator_function(_name, _symbol)
_operator_function("mod", "%")
_operator_function("div", "div")


@FUNCTIONS.function("pmod(any, any)", result=lambda left, right: arithmetic_type("%", left, right))
def _pmod(left: exp.Expr, right: exp.Expr) -> exp.Expr:
    rest = arithmetic("%", left, right)
    kind = arithmetic_type("%", left, right) or named("unknown")
    divisor = coerce(right, kind) if family(kind) != "decimal" else right
    return plain_cast(duck("CASE WHEN {0} < 0 THEN ({0} + {1}) % {1} ELSE {0} END", rest, divisor), kind)


def negatable(value: exp.Expr, where: str = "true") -> exp.Expr:
    """Spark rounds a decimal to 34 digits when it changes its sign."""
    if family(value) != "decimal" or shape(type_of(value)).precision <= 34:
        return value
    template = (
        f"CASE WHEN {where} AND length(trim(translate(CAST({{0}} AS VARCHAR), '-.', ''), '0')) > 34"
        " THEN error('cannot translate the negative of a decimal of over 34 digits') ELSE {0} END"
    )
    return typed(duck(template, value), value.type)


@RULES.type_of(exp.Neg)
def _negated_type(node: exp.Neg) -> Type:
    return named("double") if family(node.this) == "string" else type_of(node.this)


@RULES.rewrite(exp.Neg)
def _negated(node: exp.Neg) -> exp.Expr | None:
    if family(node.this) not in (*NUMERIC, *INTERVALS, "string", "void", "unknown"):
        reject(node, f"a {family(node.this).upper()} has no negative", node.this)
    operand = coerce(node.this, type_of(node))
    node.set("this", negatable(operand) if literal_number(node) is None else operand)
    # DuckDB reads the least INT as a BIGINT.
    return plain_cast(node, type_of(node)) if literal_number(node) == -(2**31) else None
