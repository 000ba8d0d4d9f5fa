"""Compiles dbt's templates, keeps track of where their output was written, and places their errors."""

from __future__ import annotations

import ast
import bisect
import contextlib
import functools
import itertools
import re
import traceback
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

import jinja2
from jinja2 import nodes
from jinja2.sandbox import SandboxedEnvironment

from veritable.errors import Refusal

# In a model's output, this comes before each piece: its line, its column, and whether it is literal text.
_MARK = re.compile("\0(\\d+),(\\d+),([01])\0")
_TAGS = ("{{", "{%", "{#")
MOST_CALLERS = 8


class Return(Exception):
    """Raised by `return()`, and caught where the macro was called."""

    def __init__(self, value: Any) -> None:
        self.value = value


class Lenient(jinja2.ChainableUndefined):
    """An undefined name while a model is parsed, which can be called, as a missing package's macros are."""

    def __call__(self, *_: Any, **__: Any) -> Lenient:  # type: ignore[override]
        return self


def _literal(value: Any) -> Any:
    with contextlib.suppress(ValueError, SyntaxError):
        return ast.literal_eval(value) if isinstance(value, str) else value
    return value


def _as_bool(value: Any) -> bool:
    if str(value).lower() not in ("true", "false"):
        raise Refusal(f"`as_bool` was given {value!r}, which is neither true nor false")
    return str(value).lower() == "true"


# dbt's own environment is sandboxed too, so a project that runs there needs no more.
ENVIRONMENT = SandboxedEnvironment(extensions=["jinja2.ext.do", "jinja2.ext.loopcontrols"])
ENVIRONMENT.filters.update(as_bool=_as_bool, as_number=_literal, as_native=_literal, as_text=str)
ENVIRONMENT.filters.update(is_list=lambda value: isinstance(value, list))


def has_jinja(text: str) -> bool:
    return any(tag in text for tag in _TAGS)


@functools.lru_cache(maxsize=4096)
def compiled(text: str, path: str, line: int, *, marks: bool = False) -> jinja2.Template:
    """The template of a text that starts at that line of its file. With `marks`, `unmarked` can read its output."""
    source = text.replace("\r\n", "\n").replace("\r", "\n")
    try:
        tree = ENVIRONMENT.parse(source, path, path)
    except jinja2.TemplateSyntaxError as error:
        raise Refusal(f"Jinja: {error.message}", file=path, line=error.lineno + line - 1) from None
    if marks:
        _Marker(source, line - 1).mark(tree)
    for node in {id(node): node for node in tree.find_all(nodes.Node)}.values() if line > 1 else ():
        node.lineno = (node.lineno or 1) + line - 1
    try:
        return jinja2.Template.from_code(ENVIRONMENT, ENVIRONMENT.compile(tree, path, path), {})
    except jinja2.TemplateSyntaxError as error:  # An unknown filter or test.
        raise Refusal(f"Jinja: {error.message}", file=path, line=error.lineno) from None


class _Marker:
    """Puts a mark before each piece that goes straight to the output, where no filter or macro can see it."""

    def __init__(self, source: str, lines_before: int) -> None:
        self._lines_before = lines_before
        self._source = source
        self._line_starts = [0, *itertools.accumulate(len(line) + 1 for line in source.split("\n"))]
        self._cursor = 0

    def mark(self, node: nodes.Node) -> None:
        if isinstance(node, nodes.Output):
            node.nodes = [part for piece in node.nodes for part in (self._mark_for(piece), piece)]
        elif not isinstance(node, nodes.Macro | nodes.CallBlock | nodes.FilterBlock | nodes.AssignBlock | nodes.Expr):
            for child in node.iter_child_nodes():
                self.mark(child)

    def _mark_for(self, piece: nodes.Expr) -> nodes.Expr:
        line_start = self._line_starts[piece.lineno - 1]
        if isinstance(piece, nodes.TemplateData):
            start = self._source.find(piece.data, max(self._cursor, line_start))
            end = start + len(piece.data)
        else:
            # Jinja keeps only the line of an expression, and its tag may open on an earlier one.
            opened = self._source.rfind("{{", self._cursor, line_start)
            is_open = opened >= 0 and "}}" not in self._source[opened:line_start]
            start = opened if is_open else self._source.find("{{", max(self._cursor, line_start))
            end = self._source.find("}}", start)
        if start < 0:
            return nodes.TemplateData(f"\0{piece.lineno + self._lines_before},0,0\0", lineno=piece.lineno)
        self._cursor = end
        line = bisect.bisect_right(self._line_starts, start)
        column = start - self._line_starts[line - 1] + 1
        place = f"{line + self._lines_before},{column},{int(isinstance(piece, nodes.TemplateData))}"
        return nodes.TemplateData(f"\0{place}\0", lineno=piece.lineno)


def unmarked(output: str) -> tuple[str, list[list[int]]]:
    """The text, and for each piece its line and column there, those in the file, and whether it is literal text."""
    first, *rest = _MARK.split(output)
    pieces, marks = [first], []
    line, column = 1, 1
    for index in range(0, len(rest), 4):
        before = pieces[-1]
        line += before.count("\n")
        column = len(before) - before.rfind("\n") if "\n" in before else column + len(before)
        marks.append([line, column, *map(int, rest[index : index + 3])])
        pieces.append(rest[index + 3])
    return "".join(pieces), marks


def run(template: jinja2.Template, names: dict[str, Any]) -> str:
    # A shared context reads `names` itself, where `render` would copy only those that it holds so far.
    return "".join(template.root_render_func(template.new_context(names, shared=True)))


@contextlib.contextmanager
def errors_placed(is_installed: Callable[[str], bool]) -> Iterator[None]:
    """Reports an error at the innermost line of a model or a macro that is the user's own, with its callers."""
    try:
        yield
    except Exception as error:
        _raise_placed(error, is_installed)


def _raise_placed(error: Exception, is_installed: Callable[[str], bool]) -> NoReturn:
    places = []
    for frame, line in traceback.walk_tb(error.__traceback__):
        if (template := frame.f_globals.get("__jinja_template__")) is not None:
            places.append((template.filename, template.get_corresponding_lineno(line)))
    if isinstance(error, Refusal):
        refusal = error
    elif isinstance(error, RecursionError):
        refusal = Refusal("macros call each other too deeply", hint="does a macro call itself?")
    elif isinstance(error, Return):
        refusal = Refusal("Jinja: `return` is called outside a macro")
    else:
        refusal = Refusal(f"Jinja: {error if isinstance(error, jinja2.TemplateError) else repr(error)}")
    if refusal.file:
        places.append((refusal.file, refusal.line))
    places = list(dict.fromkeys(places))
    own = [place for place in places if not is_installed(place[0])] or places
    if own:
        refusal.file, refusal.line = own[-1]
    if len(places) > 1:
        refusal.detail = "\n".join(f"in {path}:{line}" for path, line in places[-MOST_CALLERS:])
    raise refusal from None
