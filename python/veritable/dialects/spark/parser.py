"""A parser that keeps each function call under Spark's own name, with its arguments as written.

SQLGlot's builders fold several functions into one node and rewrite format strings, which loses what the rules need.
"""

from __future__ import annotations

import re
from collections.abc import Callable
from decimal import Decimal
from itertools import pairwise
from typing import Any, ClassVar, NoReturn

from sqlglot import exp
from sqlglot.dialects.spark import Spark
from sqlglot.parsers.databricks import DatabricksParser
from sqlglot.tokenizer_core import Token, TokenType

from veritable.dialects.settings import settings
from veritable.dialects.shared.dates import MICROSECONDS_IN
from veritable.errors import Refusal, Rejection

# The table of signatures fills this set. SQLGlot must know aggregates to resolve names in HAVING and ORDER BY.
AGGREGATE_NAMES: set[str] = set()
# The functions whose first argument, when they have three, is a keyword and not a column.
_TAKE_A_UNIT = ("timestampadd", "timestampdiff", "timediff", "dateadd", "datediff", "date_add", "date_diff")
_INTERVAL_UNITS = {"year": 12, "month": 1, **MICROSECONDS_IN}
_FIELD_OF = {"week": "day", "millisecond": "second", "microsecond": "second"}
# The form of each field in a literal such as '1 02:03:04', unless it is the first.
_LATER_FIELDS = {
    "month": r"-0*(\d|1[01])",
    "hour": r" ([01]?\d|2[0-3])",
    "minute": r":[0-5]?\d",
    "second": r":[0-5]?\d(\.\d{1,9})?",
}
# The bit operators from the loosest to the tightest. SQLGlot gives them all one precedence.
_BIT_OPERATORS: tuple[dict[tuple[TokenType, ...], str], ...] = (
    {(TokenType.PIPE,): "|"},
    {(TokenType.CARET,): "^"},
    {(TokenType.AMP,): "&"},
    {(TokenType.GT,) * 3: "shiftrightunsigned", (TokenType.GT,) * 2: "shiftright", (TokenType.LT,) * 2: "shiftleft"},
)
_ENDS_OF_LISTS = (TokenType.FROM, TokenType.R_PAREN, TokenType.SEMICOLON)
_BEFORE_QUERIES = (
    *(TokenType.L_PAREN, TokenType.R_PAREN, TokenType.ALL),
    *(TokenType.UNION, TokenType.EXCEPT, TokenType.INTERSECT),
)
_CLAUSES = (
    *(TokenType.SELECT, TokenType.WHERE, TokenType.GROUP_BY, TokenType.HAVING, TokenType.QUALIFY),
    *(TokenType.UNION, TokenType.INTERSECT, TokenType.EXCEPT, TokenType.ORDER_BY, TokenType.LIMIT, TokenType.OFFSET),
)
_GREATEST_FLOAT = 3.4028235e38
_NAMES = (TokenType.VAR, TokenType.IDENTIFIER)
FIELDS = ("year", "month", "day", "hour", "minute", "second")


def call(name: str, *arguments: exp.Expr | str | int | None) -> exp.Func:
    """A call of one of Spark's functions, as parsed. Trailing arguments may be None."""
    kind = exp.AnonymousAggFunc if name.lower() in AGGREGATE_NAMES else exp.Anonymous
    return kind(this=name, expressions=[exp.convert(argument) for argument in arguments if argument is not None])


def _reject(token: Token, reason: str) -> NoReturn:
    raise Rejection(f"the warehouse would reject this query: {reason}", offset=token.start)


def _unit(word: str) -> str:
    return word.lower().removesuffix("s")


def _check_clause_order(tokens: list[Token]) -> None:
    """SQLGlot takes a query's clauses in any order."""
    latest = [0]
    for token, after in pairwise(tokens):
        kind = token.token_type
        is_a_name = kind in _CLAUSES[-2:] and after.token_type != TokenType.NUMBER
        if kind == TokenType.L_PAREN:
            latest.append(0)
        elif kind == TokenType.R_PAREN and len(latest) > 1:
            latest.pop()
        elif kind in _CLAUSES and not is_a_name:
            if 0 < _CLAUSES.index(kind) < latest[-1]:
                reason = f"{token.text.upper()} cannot follow {_CLAUSES[latest[-1]].name.replace('_', ' ')}"
                _reject(token, reason)
            latest[-1] = 0 if kind in _BEFORE_QUERIES else _CLAUSES.index(kind)


def _checked(tokens: list[Token]) -> list[Token]:
    """Stops at the syntax that SQLGlot reads otherwise than Spark, and spells out the query `TABLE name`."""
    result: list[Token] = []
    kinds = [token.token_type for token in tokens] + [TokenType.SEMICOLON] * 2
    for at, token in enumerate(tokens):
        words = " ".join(word.text.upper() for word in tokens[at : at + 3] if word.token_type != TokenType.STRING)
        if kinds[at] == TokenType.PIPE_GT or words == "MAX RECURSION LEVEL":
            construct = "the pipe operator |>" if kinds[at] == TokenType.PIPE_GT else words
            raise Refusal(f"cannot translate {construct}", offset=token.start)
        if words.startswith(") USING") and kinds[at + 2] == TokenType.STRING:
            raise Refusal("cannot translate TRANSFORM with a script", offset=token.start)
        reason = ""
        if kinds[at] == TokenType.COMMA and kinds[at + 1] in _ENDS_OF_LISTS and kinds[at + 2] != TokenType.FROM:
            reason = "a list ends in a comma"
        elif re.match(r"\* (EXCLUDE \(|EXCEPT (?!\(|SELECT|ALL|DISTINCT|TABLE))", words):
            reason = "columns are left out with * EXCEPT (...)"
        elif words == "EXCEPT ( )":
            reason = "* EXCEPT names no column"
        elif kinds[at : at + 2] == [TokenType.ALIAS, TokenType.STRING]:
            reason = "an alias is quoted with backquotes"
        elif re.fullmatch(r"LIMIT \d+ ,|OFFSET \d+ ROWS?", words) and TokenType.FETCH not in kinds:
            reason = "rows are skipped with LIMIT n OFFSET m"
        elif re.match(r"[),] WITH ", words) and kinds[at + 3 : at + 4] == [TokenType.ALIAS]:
            reason = "WITH stands only before the first CTE"
        if reason and not settings().transpiled:
            _reject(token, reason)
        if kinds[at] == TokenType.TABLE and (at == 0 or kinds[at - 1] in _BEFORE_QUERIES) and kinds[at + 1] in _NAMES:
            spelt = ((TokenType.SELECT, "SELECT"), (TokenType.STAR, "*"), (TokenType.FROM, "FROM"))
            result += [Token(kind, text, token.line, token.col, token.start, token.end) for kind, text in spelt]
        elif kinds[at] == TokenType.WINDOW and kinds[at + 1] in (TokenType.L_PAREN, TokenType.DOT, TokenType.COMMA):
            result.append(Token(TokenType.VAR, token.text, token.line, token.col, token.start, token.end))
        elif kinds[at - 1 : at + 1] == [TokenType.VAR, TokenType.STRING] and tokens[at - 1].text.upper() == "X":
            result[-1] = Token(TokenType.HEX_STRING, token.text, token.line, token.col, token.start, token.end)
        else:
            result.append(token)
    return result


class _Parser(DatabricksParser):
    # SQLGlot types the parameters of a lambda only under its own nodes.
    FUNCTIONS: ClassVar[dict[str, Callable[..., Any]]] = {
        "TRANSFORM": exp.Transform.from_arg_list,
        "FILTER": exp.ArrayFilter.from_arg_list,
        "FORALL": exp.ArrayAll.from_arg_list,
        "EXISTS": exp.ArrayAny.from_arg_list,
        "AGGREGATE": exp.Reduce.from_arg_list,
        "REDUCE": exp.Reduce.from_arg_list,
        "ZIP_WITH": exp.ZipWith.from_arg_list,
    }
    FUNCTION_PARSERS: ClassVar[dict[str, Callable[..., Any]]] = {
        "CAST": lambda self: self._parse_cast(True),
        "TRY_CAST": lambda self: self._parse_cast(False, safe=True),
        "EXTRACT": lambda self: self._parse_field_of(),
        "OVERLAY": lambda self: self._parse_worded("overlay", "PLACING", "FROM", "FOR"),
        "POSITION": lambda self: self._parse_worded("position", "IN"),
        "SUBSTR": lambda self: self._parse_worded("substr", "FROM", "FOR"),
        "SUBSTRING": lambda self: self._parse_worded("substring", "FROM", "FOR"),
        "TRIM": lambda self: self._parse_trimming(),
    }
    NO_PAREN_FUNCTION_PARSERS: ClassVar[dict[str, Callable[..., Any]]] = {"CASE": lambda self: self._parse_case()}

    UNARY_PARSERS: ClassVar = {
        **DatabricksParser.UNARY_PARSERS,
        TokenType.PLUS: lambda self: self.expression(exp.Pos(this=self._parse_unary())),
    }

    # SQLGlot would read `array(1, 2)[0]` as `ARRAY[0]`.
    ARRAY_CONSTRUCTORS: ClassVar = {}

    # Spark gives || the precedence of +.
    TERM: ClassVar = {**DatabricksParser.TERM, TokenType.DPIPE: exp.DPipe}

    def parse(self, raw_tokens: list[Token], sql: str) -> list[exp.Expr | None]:
        if not settings().transpiled:
            _check_clause_order(raw_tokens)
        return super().parse(_checked(raw_tokens), sql)

    def _parse_string_as_identifier(self) -> exp.Identifier | None:
        return super()._parse_string_as_identifier() if settings().transpiled else None

    def _parse_types(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        """Notes how the type was written, because SQLGlot takes every dialect's names."""
        start = self._index
        kind = super()._parse_types(*arguments, **options)
        if kind is not None:
            kind.meta["spelling"] = " ".join(token.text.lower() for token in self._tokens[start : self._index])
        return kind

    def _parse_type(self, *arguments: Any, **options: Any) -> exp.Expr | None:
        """SQLGlot reads any type's name before a literal as a cast."""
        first = self._curr
        value = super()._parse_type(*arguments, **options)
        if isinstance(value, exp.Cast) and first.token_type in self.TYPE_TOKENS and not settings().transpiled:
            is_moment = re.fullmatch(r"DATE|TIME|TIMESTAMP(_[LN]TZ)?", first.text.upper()) and value.this.is_string
            if isinstance(value.this, exp.Literal) and not is_moment:
                _reject(first, f"there is no such literal of the type {first.text.upper()}")
        return value

    def _parse_equality(self, parse_is: bool = True) -> exp.Expr | None:
        """A value has at most one test, such as IN or IS NULL, which binds more loosely than its comparisons."""
        if settings().transpiled:
            return super()._parse_equality(parse_is)
        value = self._parse_range_rhs()
        test = value and self._parse_range(value, parse_is=True)
        if value is None or test is None or test is value:
            return value
        tests = 0
        around: exp.Expr = value
        while around is not test and around.parent is not None:
            around = around.parent
            tests += not isinstance(around, exp.Not | exp.Paren | exp.Escape)
        if tests > 1 or self._curr.token_type in (*self.EQUALITY, *self.COMPARISON):
            reason = "a test such as IS NULL, IN or LIKE needs brackets to be compared or tested again"
            _reject(self._prev, reason)
        for operand in list(value.parent.iter_expressions()) if value.parent else ():
            if isinstance(operand, exp.Predicate) and not isinstance(operand, exp.SubqueryPredicate):
                operand.replace(exp.Paren()).set("this", operand)
        return test

    def _parse_range_rhs(self) -> exp.Expr | None:
        """All comparisons have one precedence."""
        left, operators = self._parse_bitwise(), self.EQUALITY | self.COMPARISON
        while left is not None and not settings().transpiled and self._match_set(operators):
            left = exp.paren(left, copy=False) if isinstance(left, exp.Predicate) else left
            left = self.expression(operators[self._prev.token_type](this=left, expression=self._parse_bitwise()))
        return left

    def _parse_using_identifiers(self) -> list[exp.Expr]:
        start = self._index
        names = super()._parse_using_identifiers()
        kinds = [token.token_type for token in self._tokens[start : self._index]]
        if not settings().transpiled and (TokenType.DOT in kinds or kinds[:1] != [TokenType.L_PAREN]):
            reason = "USING takes names without a qualifier, in brackets"
            _reject(self._prev, reason)
        return names

    def _parse_bitwise(self, level: int = 0) -> exp.Expr | None:
        if level == len(_BIT_OPERATORS):
            return self._parse_term()
        left = self._parse_bitwise(level + 1)
        while left is not None and (name := self._match_bit_operator(_BIT_OPERATORS[level])):
            left = call(name, left, self._parse_bitwise(level + 1))
        return left

    def _match_bit_operator(self, operators: dict[tuple[TokenType, ...], str]) -> str | None:
        for tokens, name in operators.items():
            ahead = self._tokens[self._index : self._index + len(tokens)]
            if tuple(token.token_type for token in ahead) == tokens and ahead[-1].end - ahead[0].start < len(tokens):
                self._advance(len(tokens))
                return name
        return None

    def build_cast(self, strict: bool, **parts: Any) -> exp.Expr:
        built = super().build_cast(strict, **parts)
        # SQLGlot reads 3L as a cast, while Spark's rules for literals apply to it.
        built.meta["is_literal"] = self._prev.text.upper() in ("L", "S", "Y")
        if self._prev.text.upper() == "F" and built.this.is_number and float(built.this.name) > _GREATEST_FLOAT:
            self.raise_error("The FLOAT is out of range")
        return built

    def _parse_window(self, this: exp.Expr | None, alias: bool = False) -> exp.Expr | None:
        # Every function call passes through here, before its FILTER or OVER.
        if isinstance(this, exp.Anonymous):
            name, arguments = this.name.lower(), this.expressions
            if name in AGGREGATE_NAMES:
                this = call(this.name, *arguments).update_positions(this)
            elif name in _TAKE_A_UNIT and len(arguments) == 3 and isinstance(arguments[0], exp.Column):
                arguments[0].replace(exp.var(arguments[0].name.lower()))
        return super()._parse_window(this, alias)

    def _parse_worded(self, name: str, *words: str) -> exp.Expr:
        """A call whose arguments are parted by commas or by these keywords."""
        arguments = [self._parse_bitwise()]
        while self._match(TokenType.COMMA) or self._match_texts(words):
            arguments.append(self._parse_bitwise())
        return call(name, *arguments)

    def _parse_field_of(self) -> exp.Expr:
        self._advance()
        field = self._prev.text
        if not self._match_set((TokenType.FROM, TokenType.COMMA)):
            self.raise_error("Expected FROM")
        return call("extract", field, self._parse_bitwise())

    def _parse_trimming(self) -> exp.Expr:
        side = self._prev.text.upper() if self._match_texts(("LEADING", "TRAILING", "BOTH")) else "BOTH"
        first = self._parse_bitwise()
        second = self._parse_bitwise() if self._match_set((TokenType.FROM, TokenType.COMMA)) else None
        return call({"LEADING": "ltrim", "TRAILING": "rtrim", "BOTH": "trim"}[side], first, second)

    def _parse_colon_as_variant_extract(self, this: exp.Expr | None) -> exp.Expr | None:
        """`raw:a['b'][0][*]` becomes the function `:` of the value, a Var, a string, a number and the Var `*`."""
        if not self._match(TokenType.COLON):
            return this
        steps: list[exp.Expr | None] = []
        while True:
            if self._match(TokenType.L_BRACKET):
                steps.append(exp.var("*") if self._match(TokenType.STAR) else self._parse_primary())
                if not self._match(TokenType.R_BRACKET):
                    self.raise_error("Expected ]")
            elif not steps or self._match(TokenType.DOT):
                self._advance()
                steps.append(exp.var(self._prev.text))
            else:
                return self._parse_column_ops(call(":", this, *steps))

    def _parse_interval(self, require_interval: bool = True, parse_function_unit: bool = True) -> Any:
        """A literal becomes the function `interval` of its months or microseconds, and its first and last field."""
        start = self._index
        if not self._match(TokenType.INTERVAL):
            return None
        parts: list[tuple[Decimal, str]] = []
        while (amounts := self._parse_interval_part()) is not None:
            if parts and any(token.text.upper() == "TO" for token in self._tokens[start : self._index]):
                self.raise_error("An interval with TO can have no other part")
            parts += amounts
        if not parts:
            self._retreat(start)
            return None
        fields = sorted((_FIELD_OF.get(unit, unit) for _, unit in parts), key=FIELDS.index)
        if fields[0] in FIELDS[:2] and fields[-1] not in FIELDS[:2]:
            self.raise_error("Cannot mix year-month and day-time fields")
        return call(
            "interval",
            sum(int(amount * _INTERVAL_UNITS[unit]) for amount, unit in parts),
            *fields[:: len(fields) - 1 or 1],
        )

    def _parse_interval_part(self) -> list[tuple[Decimal, str]] | None:
        start = self._index
        sign = -1 if self._match_set((TokenType.DASH, TokenType.PLUS)) and self._prev.text == "-" else 1
        is_first = self._tokens[start - 1].token_type == TokenType.INTERVAL
        if self._match_set((TokenType.NUMBER, TokenType.STRING)):
            text = self._prev.text.strip()
            if self._curr.token_type != TokenType.STRING and _unit(self._curr.text) in _INTERVAL_UNITS:
                units = [_unit(self._curr.text)]
                self._advance()
                if self._match_text_seq("TO"):
                    self._advance()
                    ends = [FIELDS.index(end) for end in (units[0], _unit(self._prev.text)) if end in FIELDS]
                    units = list(FIELDS[ends[0] : ends[1] + 1]) if len(ends) == 2 else []
                amounts = re.split("[-: ]", text[1:] if text[:1] in "+-" else text)
                if len(units) > 1 and not re.fullmatch(
                    r"[+-]?\d+" + "".join(_LATER_FIELDS.get(unit, "!") for unit in units[1:]), text
                ):
                    self.raise_error("Invalid interval")
                sign *= -1 if text.startswith("-") else 1
                return self._interval_amounts(list(zip(amounts, units, strict=False)), sign, len(amounts) == len(units))
            if is_first and self._prev.token_type == TokenType.STRING:
                words = text.lower().removeprefix("interval").split()
                pairs = list(zip(words[::2], map(_unit, words[1::2]), strict=False))
                return self._interval_amounts(pairs, sign, len(words) % 2 == 0)
        self._retreat(start)
        return None

    def _interval_amounts(self, pairs: list[tuple[str, str]], sign: int, complete: bool) -> list[tuple[Decimal, str]]:
        for amount, unit in pairs:
            form = r"[+-]?\d+(\.\d{1,9})?" if unit == "second" else r"[+-]?\d+"
            complete = complete and unit in _INTERVAL_UNITS and re.fullmatch(form, amount) is not None
        if not complete:
            self.raise_error("Invalid interval")
        return [(sign * Decimal(amount), unit) for amount, unit in pairs]


class PlainSpark(Spark):
    """Spark's dialect. It serves Databricks too, whose syntax is a superset of Spark's."""

    SAFE_DIVISION = False
    SUPPORTS_STRUCT_STAR_EXPANSION = True
    Parser = _Parser

    class Tokenizer(Spark.Tokenizer):
        STRING_ESCAPES: ClassVar = ["\\", "'", '"']
        KEYWORDS: ClassVar = {
            **{word: kind for word, kind in Spark.Tokenizer.KEYWORDS.items() if word not in ("ISNULL", "NOTNULL")},
            **dict.fromkeys(("TIMESTAMP", "TIMESTAMP_LTZ"), TokenType.TIMESTAMP),
            "?::": TokenType.QDCOLON,
            "INT8": TokenType.BIGINT,
            "VOID": TokenType.VOID,
        }
