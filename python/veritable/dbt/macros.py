"""Finds the macros of a project and its packages. Each is compiled alone, so a broken one costs only its callers."""

from __future__ import annotations

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jinja2

from veritable.dbt.templating import Return, compiled

_TAG = re.compile(
    r"\{#.*?#\}|\{%[-+]?\s*raw\s*[-+]?%\}.*?\{%[-+]?\s*endraw\s*[-+]?%\}"
    r"|\{%[-+]?\s*(?P<opening>(?P<kind>macro|test|data_test)\s+(?P<name>\w+))"
    r"|\{%[-+]?\s*(?P<closing>end(?:macro|test|data_test))\s*[-+]?%\}",
    re.DOTALL,
)
# Each macro is compiled under this name, so that its own name is looked up as any other, overrides included.
_OWN_NAME = "vt_macro"


@dataclass(frozen=True)
class Macro:
    name: str
    package: str
    path: str
    line: int
    text: str

    def bound(self, names: dict[str, Any]) -> Callable[..., Any]:
        template: jinja2.Template = compiled(self.text, self.path, self.line)
        function = getattr(template.make_module(names, shared=True), _OWN_NAME)
        function.name = self.name

        def call(*arguments: Any, **named: Any) -> Any:
            try:
                return function(*arguments, **named)
            except Return as returned:
                return returned.value

        return call


def macros_in(text: str, path: str, package: str) -> dict[str, Macro]:
    found = {}
    opened: list[re.Match[str]] = []

    def add(opening: re.Match[str], rest: str) -> None:
        name = opening["name"] if opening["kind"] == "macro" else f"test_{opening['name']}"
        lines = "\n" * opening["opening"].count("\n")
        head = f"{text[opening.start() : opening.start('opening')]}macro {lines}{_OWN_NAME}"
        found[name] = Macro(name, package, path, text.count("\n", 0, opening.start()) + 1, head + rest)

    for tag in _TAG.finditer(text):
        if tag["opening"]:
            opened.append(tag)
        elif tag["closing"] and opened:
            opening = opened.pop()
            if not opened:
                body = text[opening.end() : tag.start("closing")]
                add(opening, f"{body}endmacro{text[tag.end('closing') : tag.end()]}")
    # Compiling a macro that never ends gives Jinja's own message.
    if opened:
        add(opened[0], text[opened[0].end() :])
    return found


def macros_by_package(files: list[dict[str, str]]) -> dict[str, dict[str, Macro]]:
    packages: dict[str, dict[str, Macro]] = {}
    for file in files:
        packages.setdefault(file["package"], {}).update(macros_in(file["text"], file["path"], file["package"]))
    return packages
