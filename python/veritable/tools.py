"""The operations that run none of the user's code."""

from __future__ import annotations

import contextlib
import getpass
import hashlib
import os
import traceback
from collections.abc import Iterator
from typing import Any

from veritable.channel import Channel, Message
from veritable.errors import Refusal


def outline(request: Message, _: Channel) -> dict[str, Any]:
    from veritable.dialects.translate import outline

    return outline(request.body["sql"], request.body["dialect"])


def translate(request: Message, _: Channel) -> dict[str, Any]:
    from veritable.dialects.translate import translate

    return translate(*(request.body[key] for key in ("sql", "dialect", "tables", "stand_ins")))


def types(request: Message, _: Channel) -> dict[str, Any]:
    from veritable.dialects.translate import storage_type

    return {"types": [name and storage_type(name, request.body["dialect"]) for name in request.body["types"]]}


@contextlib.contextmanager
def _jinja_errors(path: str, first_line: int = 1) -> Iterator[None]:
    from jinja2 import TemplateSyntaxError

    try:
        yield
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == "<template>"]
        line = error.lineno if isinstance(error, TemplateSyntaxError) else (lines or [1])[0]
        raise Refusal(f"Jinja: {error}", file=path, line=first_line + (line or 1) - 1) from None


def render_yaml(request: Message, _: Channel) -> dict[str, Any]:
    """SQLMesh's Jinja pass over a configuration or a test file."""
    from jinja2.sandbox import SandboxedEnvironment

    variables = request.body["variables"] or {}
    environment = {**os.environ, **request.body["env"]}
    with _jinja_errors(request.body["path"]):
        template = SandboxedEnvironment(keep_trailing_newline=True).from_string(request.body["text"])
        text = template.render(
            env_var=lambda name, default=None: environment.get(name, default),
            var=lambda name, default=None: variables.get(name.lower(), default),
            user=getpass.getuser,
        )
    return {"text": text}


def render_starlake(request: Message, _: Channel) -> dict[str, Any]:
    """A table, a task or an expectation's call. The macros of all files share one namespace."""
    from jinja2.sandbox import SandboxedEnvironment

    from veritable.templates import define_macros

    body = request.body
    environment = SandboxedEnvironment(keep_trailing_newline=True, extensions=["jinja2.ext.do"])
    environment.globals.update(body["variables"], null=None)

    def compiled(source: str, path: str) -> Any:
        with _jinja_errors(path):
            return environment.from_string(source)

    define_macros(environment, body["macros"], body["text"], compiled)
    with _jinja_errors(body["path"], body["line"]):
        return {"text": environment.from_string(body["text"]).render()}


def sha512(request: Message, _: Channel) -> dict[str, Any]:
    return {"digests": [hashlib.sha512(text.encode()).hexdigest() for text in request.body["texts"]]}


def read_arrow(request: Message, _: Channel) -> Message:
    import pyarrow as pa

    from veritable.arrow import pack

    try:
        return pack(pa.ipc.open_file(request.body["path"]).read_all())
    except (pa.ArrowException, OSError) as error:
        raise Refusal(f"cannot read {request.body['path']} as an Arrow file: {error}") from None


def write_arrow(request: Message, _: Channel) -> Message:
    import pyarrow as pa

    from veritable.arrow import unpack

    table = unpack(request.body["table"], request.buffers)
    sink = pa.BufferOutputStream()
    with pa.ipc.new_file(sink, table.schema) as writer:
        writer.write_table(table)
    return Message({}, sink.getvalue().to_pybytes())
