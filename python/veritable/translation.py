"""The requests that `dialects` serves."""

from __future__ import annotations

from typing import Any

from veritable.channel import Channel, Message
from veritable.dialects import translate as steps


def outline(request: Message, _: Channel) -> dict[str, Any]:
    return steps.outline(request.body["sql"], request.body["dialect"])


def translate(request: Message, _: Channel) -> dict[str, Any]:
    return steps.translate(*(request.body[key] for key in ("sql", "dialect", "tables", "stand_ins")))


def types(request: Message, _: Channel) -> dict[str, Any]:
    return {"types": [name and steps.storage_type(name, request.body["dialect"]) for name in request.body["types"]]}
