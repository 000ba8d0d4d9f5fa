"""Functions and operators whose meaning depends on their arguments' types, as in PostgreSQL and BigQuery.

A call takes the first signature that its arguments fit, and is refused if there is none.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from sqlglot import exp

from veritable.dialects.duck import Macro, listed
from veritable.dialects.rules import Rules, RuleT, known_type, refuse
from veritable.dialects.shared.signatures import Signature
from veritable.dialects.shared.types import T, array_of, element_type, is_null, kind_of, text_literal, typed

# DuckDB SQL with `{0}`, `{1}`... or `{all}` for all; a macro; or a function of the call and its arguments.
Body = str | Macro | Callable[..., exp.Expr]
# The type of a call's result, as a function of its arguments.
Result = Callable[..., exp.DataType | exp.DType | None]


class Parameter(NamedTuple):
    """What a word in a signature stands for."""

    accepts: Collection[exp.DType]
    # The type of such a result, and the one that a NULL or a string literal takes here.
    type: exp.DataType | None = None
    # Whether an argument of another accepted type is converted as well.
    converts: bool = False


class _Form(NamedTuple):
    signature: Signature
    result: Result
    body: Body


@dataclass
class Overloads:
    """Registers functions with `rules`. Their signatures have no defaults.

    A result is a parameter's word, `$0` for the first argument's type, `element` for that of its elements, or
    `common` for the type that all arguments share; `[]` after any of these makes an array.
    """

    rules: Rules
    words: Mapping[str, Parameter]
    convert: Callable[[exp.Expr, exp.DataType], exp.Expr]
    common_type: Callable[[Sequence[exp.Expr]], exp.DataType]
    _forms: dict[str, list[_Form]] = field(default_factory=lambda: defaultdict(list))

    def define(self, forms: Mapping[str, Body], result: Result | None = None) -> None:
        """`result` serves the signatures that state none."""
        for text, body in forms.items():
            signature = Signature.parse(text)
            typing = self._result(signature.result) if signature.result else result
            assert typing, text
            for name in signature.names:
                if name not in self._forms:
                    self._serve(name, lambda node: (node.name.lower(), node.expressions))
                self._forms[name].append(_Form(signature, typing, body))

    def function(self, *signatures: str, result: Result | None = None) -> Callable[[RuleT], RuleT]:
        """`define`, as a decorator."""

        def register(body: RuleT) -> RuleT:
            self.define(dict.fromkeys(signatures, body), result)
            return body

        return register

    def syntax(self, kind: type[exp.Expr], name: str | Callable[[Any], str], *keys: str) -> None:
        """Treats a node that SQLGlot parses apart, such as an operator, as a call with the arguments at `keys`."""

        def as_call(node: exp.Expr) -> tuple[str, list[exp.Expr]]:
            arguments = [argument for key in keys if (argument := node.args.get(key)) is not None]
            return name if isinstance(name, str) else name(node), arguments

        self._serve(kind, as_call)

    def _serve(self, subject: type[exp.Expr] | str, as_call: Callable[[Any], tuple[str, list[exp.Expr]]]) -> None:
        self.rules.type_of(subject)(lambda node: self.type_of_call(*as_call(node)))
        self.rules.rewrite(subject)(lambda node: self.call(node, *as_call(node)))

    def type_of_call(self, name: str, arguments: Sequence[exp.Expr]) -> exp.DataType | exp.DType:
        chosen = self._choose(name, arguments)
        if chosen is None:
            return T.UNKNOWN
        form, parameters = chosen
        passed = [
            typed(exp.Null(), parameter.type) if is_null(argument) and parameter.type else argument
            for argument, parameter in zip(arguments, parameters, strict=True)
        ]
        return form.result(*passed) or T.UNKNOWN

    def call(self, node: exp.Expr, name: str, arguments: Sequence[exp.Expr]) -> exp.Expr:
        """The translation of `node`, which calls `name`."""
        chosen = self._choose(name, arguments)
        if chosen is None:
            kinds = ", ".join(known_type(argument, name).sql().partition("(")[0].lower() for argument in arguments)
            refuse(node, f"{name}({kinds})", "check the types of the inputs' columns, or cast the operands")
        form, parameters = chosen
        values = [self._passed(argument, parameter) for argument, parameter in zip(arguments, parameters, strict=True)]
        if isinstance(form.body, str):
            return listed(form.body, values)
        translated = form.body(*values) if isinstance(form.body, Macro) else form.body(node, *values)
        translated.type = node.type
        return translated

    def _choose(self, name: str, arguments: Sequence[exp.Expr]) -> tuple[_Form, list[Parameter]] | None:
        forms = [form for form in self._forms[name] if form.signature.takes(len(arguments))]
        kinds = [kind_of(argument) for argument in arguments]
        # A string literal is text if it can be, else whatever is asked. An unknown type must not decide between forms.
        nulls = [kind == T.NULL or (kind == T.UNKNOWN and len(forms) == 1) for kind in kinds]
        literals = [null or text_literal(node) is not None for null, node in zip(nulls, arguments, strict=True)]
        for free in (nulls, literals):
            for form in forms:
                parameters = [self.words[form.signature.word(at)] for at in range(len(arguments))]
                if all(free[at] or kinds[at] in parameter.accepts for at, parameter in enumerate(parameters)):
                    return form, parameters
        return None

    def _passed(self, argument: exp.Expr, parameter: Parameter) -> exp.Expr:
        kind = kind_of(argument)
        if parameter.type is None or kind in (parameter.type.this, T.UNKNOWN):
            return argument
        fits = kind in parameter.accepts and not parameter.converts
        return argument if fits else self.convert(argument, parameter.type)

    def _result(self, word: str) -> Result:
        if word.endswith("[]"):
            inner = self._result(word[:-2])
            return lambda *arguments: array_of(inner(*arguments))
        if word.startswith("$"):
            return lambda *arguments: arguments[int(word[1:])].type
        if word == "element":
            return lambda *arguments: element_type(arguments[0])
        if word == "common":
            return lambda *arguments: self.common_type(arguments)
        return lambda *_: self.words[word].type
