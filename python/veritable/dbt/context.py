"""The names that dbt gives every template, other than macros and those that need the project's graph."""

from __future__ import annotations

import datetime
import hashlib
import itertools
import json
import re
import zoneinfo
from collections.abc import Callable, Iterator, Mapping
from types import SimpleNamespace
from typing import Any, NoReturn

from veritable.dbt.templating import ENVIRONMENT, Return
from veritable.errors import Refusal


class Lazy(Mapping[str, Any]):
    """A map whose values are worked out when they are read, so that an unset variable stops only its readers."""

    def __init__(self, written: Mapping[str, Any], value_of: Callable[[str, Any], Any]) -> None:
        self._written = written
        self._value_of = value_of

    def __getitem__(self, key: str) -> Any:
        return self._value_of(key, self._written[key])

    def __iter__(self) -> Iterator[str]:
        return iter(self._written)

    def __len__(self) -> int:
        return len(self._written)

    def __repr__(self) -> str:
        return repr(dict(self))


class Var:
    """`var(...)` and `var.has_var(...)`."""

    def __init__(self, find: Callable[..., Any]) -> None:
        self._find = find

    def __call__(self, var_name: str, *default: Any, **named: Any) -> Any:
        return self._find(var_name, *default, **named)

    def has_var(self, var_name: str) -> bool:
        return self._find(var_name, self) is not self


def with_yaml_types(value: Any) -> Any:
    """Undoes `with_yaml_type` of formats/dbt, at any depth."""
    match value:
        case {"$octal": text}:
            return int(text, 8)
        case {"$timestamp": text}:
            moment = datetime.datetime.fromisoformat(text)
            return moment if ":" in text else moment.date()
        case dict():
            return {key: with_yaml_types(item) for key, item in value.items()}
    return [with_yaml_types(item) for item in value] if isinstance(value, list) else value


class _Zone(zoneinfo.ZoneInfo):
    """A time zone with pytz's own method."""

    def localize(self, moment: datetime.datetime) -> datetime.datetime:
        return moment.replace(tzinfo=self)


class Config:
    """`config(...)` in a model, and `config.get` in a macro."""

    def __init__(self, inherited: Mapping[str, Any]) -> None:
        self._inherited = inherited
        self.stated: dict[str, Any] = {}

    def __call__(self, settings: Mapping[str, Any] | None = None, /, **named: Any) -> str:
        self.stated |= {**(settings or {}), **named}
        return ""

    def __getitem__(self, name: str) -> Any:
        return self.stated[name] if name in self.stated else self._inherited[name]

    def get(self, name: str, default: Any = None, validator: object = None) -> Any:
        value = self.stated[name] if name in self.stated else self._inherited.get(name)
        return default if value is None else value

    def require(self, name: str, validator: object = None) -> Any:
        if self.get(name) is None:
            raise Refusal(f"the model has no setting `{name}`")
        return self.get(name)

    def meta_get(self, name: str, default: Any = None) -> Any:
        return self.get("meta", {}).get(name, default)

    def set(self, name: str, value: Any) -> str:
        return self({name: value})


def _raise(msg: Any, *_: Any) -> NoReturn:
    raise Refusal(str(msg).strip())


def _return(data: Any) -> NoReturn:
    raise Return(data)


def _nothing(*_: Any, **__: Any) -> str:
    return ""


def _or_default(function: Callable[..., Any]) -> Callable[..., Any]:
    def call(value: Any, default: Any = None, **options: Any) -> Any:
        try:
            return function(value, **options)
        except (TypeError, ValueError):
            return default

    return call


def _public(module: Any, names: list[str]) -> dict[str, Any]:
    return {name: getattr(module, name) for name in names}


COMMON: dict[str, Any] = {
    **ENVIRONMENT.globals,
    "return": _return,
    "log": _nothing,
    "print": _nothing,
    "doc": _nothing,
    "set_sql_header": _nothing,
    "should_full_refresh": lambda: False,
    "should_store_failures": lambda: False,
    "exceptions": SimpleNamespace(
        raise_compiler_error=_raise,
        raise_not_implemented=_raise,
        raise_database_error=_raise,
        raise_fail_fast_error=_raise,
        warn=_nothing,
    ),
    "tojson": _or_default(json.dumps),
    "fromjson": _or_default(json.loads),
    "set": _or_default(set),
    "set_strict": set,
    "zip": lambda *lists, default=None: zip(*lists, strict=False),
    "zip_strict": zip,
    "local_md5": lambda value: hashlib.md5(value.encode(), usedforsecurity=False).hexdigest(),
    "modules": {
        "datetime": _public(datetime, ["date", "datetime", "time", "timedelta", "timezone", "tzinfo"]),
        "re": _public(re, re.__all__),
        "itertools": _public(itertools, [name for name in dir(itertools) if not name.startswith("_")]),
        "pytz": {"timezone": _Zone, "utc": datetime.timezone.utc, "UTC": datetime.timezone.utc},
    },
    "dbt_version": "1.12.0",
    # These two are fixed, so that a rendering which has them can be stored.
    "invocation_id": "00000000-0000-0000-0000-000000000000",
    "thread_id": "Thread-1",
    "selected_resources": [],
    "dbt_metadata_envs": {},
}
