"""The requests that formats/dbt makes. Each reply says what it read, so that it can be stored."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any

from veritable.channel import Channel, Message
from veritable.dbt.rendering import Reading, Rendering
from veritable.dbt.templating import errors_placed, unmarked

Reply = dict[str, Any]


def _operation(serve: Callable[[Rendering, Mapping[str, Any]], Reply]) -> Callable[[Message, Channel], Reply]:
    @functools.wraps(serve)
    def served(request: Message, channel: Channel) -> Reply:
        reading = Reading()
        installed = request.body["context"]["installed_in"] + "/"
        with errors_placed(lambda path: path.startswith(installed)):
            reply = serve(Rendering(request.body, channel, reading), request.body)
        return {**reply, "files": [], "unset": sorted(reading.unset), "is_private": reading.is_private}

    return served


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return value if value is None or isinstance(value, bool | int | float) else str(value)


@_operation
def render_dbt(rendering: Rendering, request: Mapping[str, Any]) -> Reply:
    """A template's SQL. A data test's template also has its `arguments`, as one map."""
    more = {"arguments": rendering.arguments()} if "arguments" in request else {}
    output = rendering.render(request["text"], request["path"], request["line"], marks=True, **more)
    text, marks = unmarked(rendering.with_ephemerals(output))
    return {"text": text, "marks": marks}


@_operation
def parse_dbt(rendering: Rendering, request: Mapping[str, Any]) -> Reply:
    parsed = rendering.parsed(request["node"])
    return {"config": _plain(parsed.config.stated), "parents": parsed.parents}


@_operation
def evaluate_dbt(rendering: Rendering, request: Mapping[str, Any]) -> Reply:
    return {"value": _plain(rendering.value(request["value"]))}


@_operation
def locate_dbt(rendering: Rendering, request: Mapping[str, Any]) -> Reply:
    relation = rendering.deployed(request["node"])
    parts = (relation.database, relation.schema, relation.identifier)
    return {"table": [part for part, shown in zip(parts, relation.parts, strict=True) if part and shown]}


@_operation
def find_dbt_macros(rendering: Rendering, request: Mapping[str, Any]) -> Reply:
    """Which of the `names` mean nothing, and if there are any, the names that do."""
    unknown = [name for name in request["names"] if not rendering.scope.has(name)]
    return {"unknown": unknown, "known": rendering.scope.known_names() if unknown else []}
