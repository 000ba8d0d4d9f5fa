"""Functions stated by signature, for a dialect whose parser leaves calls as they were written.

`left(text, int=1) text` names the function, the conversion that each argument goes through, and the result's
type. `a|b(...)` gives synonyms, `=1` a default, `?` an argument that may be missing, and `...` any number more.
A call that fits no signature is refused.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlglot import exp

from veritable.dialects.duck import listed
from veritable.dialects.rules import Over, Rules, RuleT, refuse, subject_of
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
    "computed": lambda _: None,
}


class _Form(NamedTuple):
    parameters: list[str]
    result: str
    body: Body

    def takes(self, count: int) -> bool:
        needed = sum("=" not in parameter and "?" not in parameter for parameter in self.parameters)
        return count >= needed and (count <= len(self.parameters) or self.repeats)

    @property
    def repeats(self) -> bool:
        return bool(self.parameters) and self.parameters[-1].endswith("...")


@dataclass
class Catalogue:
    """Registers functions with `rules`. The two mappings give meaning to the words of a signature.

    An argument that is `any` is not converted, and a result that is `computed` has a typing rule of its own.
    """

    rules: Rules
    conversions: Mapping[str, Conversion]
    results: Mapping[str, Result]
    _forms: dict[Any, list[_Form]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.conversions = {"any": lambda node: node, **self.conversions}
        self.results = {**_RESULTS, **self.results}
        # Only a class that has a typing rule has its named rules looked up.
        self.rules.type_of(exp.AnonymousAggFunc)(lambda _: None)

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

    def _add(self, signature: str, body: Body) -> list[str]:
        """Returns the names that had no signature yet."""
        names, _, rest = signature.partition("(")
        parameters, _, result = rest.rpartition(") ")
        form = _Form(parameters.split(", ") if parameters else [], result, body)
        new = [name for name in names.split("|") if name not in self._forms]
        for name in names.split("|"):
            self._forms.setdefault(name, []).append(form)
        self.rules.type_of(*new)(self._type)
        return new

    def _form(self, node: exp.Expr) -> _Form:
        count = len(node.expressions)
        for form in self._forms[subject_of(node)]:
            if form.takes(count):
                return form
        refuse(node, f"{node.name.upper()} with {count} argument{'' if count == 1 else 's'}")

    def _type(self, node: exp.Expr) -> exp.DataType | exp.DType | None:
        result = self.results[self._form(node).result]
        return result([_bare(argument) for argument in node.expressions]) if callable(result) else result

    def _rewritten(self, node: exp.Expr, over: Over | None = None) -> exp.Expr:
        form = self._form(node)
        given: list[exp.Expr] = list(node.expressions)
        given += [_default(parameter) for parameter in form.parameters[len(given) :] if "=" in parameter]
        arguments = []
        for index, argument in enumerate(given):
            if isinstance(argument, exp.Kwarg | exp.Alias):
                refuse(node, f"{node.name.upper()} with a named argument")
            parameter = form.parameters[min(index, len(form.parameters) - 1)]
            arguments.append(_converted(argument, self.conversions[parameter.partition("=")[0].rstrip("?.")]))
        if isinstance(form.body, str):
            return listed(form.body, arguments)
        return form.body(*arguments) if over is None else form.body(over, *arguments)


def _default(parameter: str) -> exp.Expr:
    value = parameter.partition("=")[2]
    if value.startswith("'"):
        return typed(exp.Literal.string(value[1:-1]), exp.DType.VARCHAR)
    return typed(exp.Literal.number(value), exp.DType.INT)


def _bare(argument: exp.Expr) -> exp.Expr:
    if isinstance(argument, exp.Order):
        return _bare(argument.this)
    return argument.expressions[0] if isinstance(argument, exp.Distinct) else argument


def _converted(argument: exp.Expr, conversion: Conversion) -> exp.Expr:
    """Converts the value inside an aggregate's DISTINCT or ORDER BY."""
    if isinstance(argument, exp.Order):
        argument.set("this", _converted(argument.this, conversion))
    elif isinstance(argument, exp.Distinct):
        argument.set("expressions", [conversion(value) for value in argument.expressions])
    else:
        return conversion(argument)
    return argument
