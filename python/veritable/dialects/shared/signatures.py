"""The notation in which `catalogue` and `overloads` state functions.

`left(text, int=1) -> text` gives a function's name, a word for each parameter, and one for its result. Each dialect
says what its words mean. `a|b(...)` gives synonyms, `=1` a default, `?` an argument that may be missing, and `...`
any number more.
"""

from __future__ import annotations

import re
from typing import NamedTuple

_SIGNATURE = re.compile(r"(?P<names>.+?)\((?P<parameters>.*)\)(?: -> (?P<result>.+))?")


class Signature(NamedTuple):
    names: list[str]
    parameters: list[str]
    result: str | None

    @staticmethod
    def parse(text: str) -> Signature:
        parts = _SIGNATURE.fullmatch(text)
        assert parts, text
        # An operator's name may hold a bar too.
        names = re.split(r"(?<=\w)\|(?=\w)", parts["names"])
        return Signature(names, parts["parameters"].split(", ") if parts["parameters"] else [], parts["result"])

    def takes(self, count: int) -> bool:
        needed = sum("=" not in parameter and "?" not in parameter for parameter in self.parameters)
        return count >= needed and (count <= len(self.parameters) or "".join(self.parameters).endswith("..."))

    def word(self, index: int) -> str:
        """That of the parameter which takes the argument at this place."""
        return self.parameters[min(index, len(self.parameters) - 1)].partition("=")[0].rstrip("?.")

    def defaults(self, count: int) -> list[str]:
        """The values, as written, that follow so many arguments."""
        return [parameter.partition("=")[2] for parameter in self.parameters[count:] if "=" in parameter]
