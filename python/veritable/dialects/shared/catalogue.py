"""Functions of a dialect that converts any argument to what is asked, as MySQL and Snowflake do.

A call takes the first signature with its number of arguments, and is refused if there is none.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from sqlglot import exp

from veritable.dialects.duck import listed
from veritable.dialects.rules import Over, Rules, RuleT, Subject, refuse, subject_of
from veritable.dialects.shared.aggregates import aggregated
from veritable.dialects.shared.signatures import Signature
from veritable.dialects.shared.types import typed

Conversion = Callable[[exp.Expr], exp.Expr]
Result = exp.DataType | exp.DType | Callable[[list[exp.Expr]], exp.DataType | exp.DType | None]
# A template for `duck`, where `{all}` lists every argument, or a function of the converted arguments.
Body = str | Callable[..., exp.Expr]

_RESULTS: dict[str, Result] = {
    "bool": exp.DType.BOOLEAN,
    "int": exp.DType.BIGINT,
    "date": exp.DType.DATE,
    "first": lambda arguments: arguments[0].type,
}


class _Form(NamedTuple):
    signature: Signature
    body: Body


@dataclass
class Catalogue:
    """Registers functions with `rules`. The two mappings give meaning to the words of a signature.

    An argument that is `any` is not converted, and a function that states no result has a typing rule of its own.
    """

    rules: Rules
    conversions: Mapping[str, Conversion]
    results: Mapping[str, Result]
    _forms: dict[Subject, list[_Form]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.conversions = {"any": lambda node: node, **self.conversions}
        self.results = {**_RESULTS, **self.results}

    def define(self, bodies: Mapping[str, Body]) -> None:
        for signature, body in bodies.items():
            self.rules.rewrite(*self._add(signature, body))(self._rewritten)

    def function(self, signature: str) -> Callable[[RuleT], RuleT]:
        def register(body: RuleT) -> RuleT:
            self.define({signature: body})
            return body

        return register

    def aggregate(self, signature: str) -> Callable[[RuleT], RuleT]:
        """As `function`, for a body that takes an `Over` first."""

        def register(body: RuleT) -> RuleT:
            self.rules.aggregate(*self._add(signature, body))(self._rewritten)
            return body

        return register

    def _add(self, text: str, body: Body) -> list[str]:
        """Returns the names that had no signature yet."""
        signature = Signature.parse(text)
        new = [name for name in signature.names if name not in self._forms]
        for name in signature.names:
            self._forms.setdefault(name, []).append(_Form(signature, body))
        self.rules.type_of(*new)(self._type)
        return new

    def _form(self, node: exp.Expr) -> _Form:
        count = len(node.expressions)
        for form in self._forms[subject_of(node)]:
            if form.signature.takes(count):
                return form
        refuse(node, f"{node.name.upper()} with {count} argument{'' if count == 1 else 's'}")

    def _type(self, node: exp.Expr) -> exp.DataType | exp.DType | None:
        word = self._form(node).signature.result
        result = None if word is None else self.results[word]
        return result([aggregated(argument).value for argument in node.expressions]) if callable(result) else result

    def _rewritten(self, node: exp.Expr, over: Over | None = None) -> exp.Expr:
        form = self._form(node)
        given = [*node.expressions, *map(_default, form.signature.defaults(len(node.expressions)))]
        arguments = []
        for index, argument in enumerate(given):
            if isinstance(argument, exp.Kwarg | exp.Alias):
                refuse(node, f"{node.name.upper()} with a named argument")
            arguments.append(_converted(argument, self.conversions[form.signature.word(index)]))
        if isinstance(form.body, str):
            return listed(form.body, arguments)
        return form.body(*arguments) if over is None else form.body(over, *arguments)


def _default(value: str) -> exp.Expr:
    if value.startswith("'"):
        return typed(exp.Literal.string(value[1:-1]), exp.DType.VARCHAR)
    return typed(exp.Literal.number(value), exp.DType.INT)


def _converted(argument: exp.Expr, conversion: Conversion) -> exp.Expr:
    """Converts the value inside an aggregate's DISTINCT or ORDER BY."""
    if isinstance(argument, exp.Order):
        argument.set("this", _converted(argument.this, conversion))
    elif isinstance(argument, exp.Distinct):
        argument.set("expressions", [conversion(value) for value in argument.expressions])
    else:
        return conversion(argument)
    return argument
