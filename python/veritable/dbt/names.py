"""What each name in a template means: a macro, a package, a value of the context, or a test's override of one."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, NoReturn

import jinja2

from veritable.channel import Channel
from veritable.dbt.cross_database import CrossDatabase
from veritable.dbt.macros import Macro, macros_by_package
from veritable.dbt.templating import Lenient
from veritable.dbt.utils import Utils
from veritable.dbt.warehouse import Renderer
from veritable.errors import Refusal

_BUILT_IN: dict[str, type] = {"dbt": CrossDatabase, "dbt_utils": Utils}
_known_macros: dict[str, dict[str, dict[str, Macro]]] = {}


class Names(dict[str, Any]):
    """The names of a template, each worked out when it is first used."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        super().__init__()
        self._find = find

    def __contains__(self, name: object) -> bool:
        return True

    def __missing__(self, name: str) -> Any:
        self[name] = self._find(name)
        return self[name]

    def __bool__(self) -> bool:
        return True

    def get(self, name: str, default: Any = None) -> Any:
        return default if isinstance(self[name], jinja2.Undefined) else self[name]


class _Unknown(jinja2.Undefined):
    """A name that nothing defines. As in dbt it prints as nothing, and using it further is an error."""

    def __init__(self, name: str, refuse: Callable[[str], NoReturn]) -> None:
        super().__init__(name=name)
        self._name = name
        self._refuse = refuse

    def __call__(self, *_: Any, **__: Any) -> NoReturn:
        self._refuse(self._name)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        # The sandbox and Jinja ask these of whatever is called.
        if name in ("unsafe_callable", "alters_data", "jinja_pass_arg"):
            return None
        self._refuse(f"{self._name}.{name}")


class Namespace:
    """The macros of one package, as `dbt_utils.star` finds them."""

    def __init__(self, find: Callable[[str], Any]) -> None:
        self._find = find

    def __getitem__(self, name: str) -> Any:
        return self._find(name)

    def get(self, name: str, default: Any = None) -> Any:
        return default if isinstance(found := self._find(name), jinja2.Undefined) else found


class Scope:
    """The names that one node's template sees. `late` has the values that are worked out only if it names them, and
    `on_use` gets the text of each macro that it calls."""

    def __init__(
        self,
        rendering: Renderer,
        request: Mapping[str, Any],
        channel: Channel,
        late: Mapping[str, Callable[[], Any]],
        on_use: Callable[[str], None],
    ) -> None:
        self._rendering = rendering
        self._project = rendering.project
        self._adapter = rendering.adapter
        self._package = request["node"]["package"]
        self._overrides = (request.get("overrides") or {}).get("macros") or {}
        self._channel = channel
        self._late = late
        self._on_use = on_use
        self._bound: dict[Macro, Callable[..., Any]] = {}
        self.names = Names(self._find)
        self.context: dict[str, Any] = {}

    @functools.cached_property
    def macros(self) -> dict[str, dict[str, Macro]]:
        # The request has the macros' digest, so asking for them does not make its reply private.
        digest = self._project["macros"]
        if digest not in _known_macros:
            _known_macros[digest] = macros_by_package(self._channel.ask("macros").body["files"])
        return _known_macros[digest]

    def namespace(self, package: str) -> Namespace:
        return Namespace(functools.partial(self._member, package))

    def has(self, name: str) -> bool:
        """Whether a name, bare or after its package's, means anything."""
        package, _, own = name.rpartition(".")
        return not isinstance(self._member(package, own) if package else self._find(own), jinja2.Undefined)

    def known_names(self) -> list[str]:
        built_in = [name.rstrip("_") for name in vars(CrossDatabase) if not name.startswith("_")]
        qualified = [f"{package}.{name}" for package, macros in self.macros.items() for name in macros]
        if "dbt_utils" not in self._project["packages"]:
            qualified += [f"dbt_utils.{name}" for name in vars(Utils) if not name.startswith("_")]
        own = self.macros.get(self._project["name"], {})
        return [*own, *built_in, *(f"dbt.{name}" for name in built_in), *qualified, "is_incremental", "run_started_at"]

    def _overridden(self, spellings: list[str], original: Any) -> Any:
        for spelling in spellings:
            if spelling in self._overrides:
                is_value = not callable(original) and not isinstance(original, jinja2.Undefined)
                value = self._overrides[spelling]
                return value if is_value else lambda *_, value=value, **__: value
        return original

    def _find(self, name: str) -> Any:
        for package in (self._package, self._project["name"]):
            if macro := self._macro(package, name):
                return self._overridden([name, f"{package}.{name}"], macro)
        if name in self._project["packages"] or name in _BUILT_IN or name in self._overridden_packages():
            return self.namespace(name)
        if name in self._late:
            return self._overridden([name], self._late[name]())
        if name in self.context:
            return self._overridden([name, f"dbt.{name}"], self.context.get(name))
        built_in = self._member("dbt", name)
        return self._unknown(name) if isinstance(built_in, jinja2.Undefined) else built_in

    def _overridden_packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self._overrides if "." in name}

    def _member(self, package: str, name: str) -> Any:
        found = self._macro(package, name)
        if found is None and package == "dbt" and callable(self.context.get(name)):
            found = self.context.get(name)
        prefix, _, plain = name.partition("__")
        if found is None and prefix in (*self._adapter.lineage, "default"):
            found = self._built_in(package, plain)
        if found is None and self._built_in(package, name):
            found = lambda *given, **named: self.dispatch(name, package)(*given, **named)  # noqa: E731
        spellings = [name] if package == "dbt" and found else []
        return self._overridden([*spellings, f"{package}.{name}"], found or self._unknown(f"{package}.{name}"))

    def _macro(self, package: str, name: str) -> Callable[..., Any] | None:
        macro = self.macros.get(package, {}).get(name)
        if macro is None:
            return None

        def call(*arguments: Any, **named: Any) -> Any:
            if macro not in self._bound:
                self._on_use(macro.text)
                self._bound[macro] = macro.bound(Names(functools.partial(self._find_from, package)))
            return self._bound[macro](*arguments, **named)

        return call

    def _find_from(self, package: str, name: str) -> Any:
        found = self.names[name]
        return (self._macro(package, name) or found) if isinstance(found, jinja2.Undefined) else found

    def _built_in(self, package: str, name: str) -> Callable[..., Any] | None:
        if package not in _BUILT_IN or package in self._project["packages"] or name.startswith("_"):
            return None
        method = vars(_BUILT_IN[package]).get("except_" if name == "except" else name)
        return method and functools.partial(method, _BUILT_IN[package](self._rendering))

    def _unknown(self, name: str) -> jinja2.Undefined:
        return _Unknown(name, self._refuse_unknown) if self._rendering.executes else Lenient(name=name)

    def _refuse_unknown(self, name: str) -> NoReturn:
        import difflib

        package = name.rpartition(".")[0]
        if package and package not in (*self._project["packages"], "dbt"):
            raise Refusal(
                f"`{name}` is not defined: the package `{package}` is not installed",
                hint="run `dbt deps`, or give the macro a value under the test's `overrides`",
            )
        nearest = difflib.get_close_matches(name, self.known_names(), 1, 0.8)
        raise Refusal(f"`{name}` is not defined", hint=f"did you mean `{nearest[0]}`?" if nearest else "")

    def dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Callable[..., Any]:
        root = self._project["name"]
        usual = [root, macro_namespace] if macro_namespace else [self._package, root, "dbt"]
        for package in self._project["dispatch"].get(macro_namespace) or usual:
            for prefix in (*self._adapter.lineage, "default"):
                if found := self._macro(package, f"{prefix}__{macro_name}"):
                    return found
            if found := self._built_in(package, macro_name):
                return found
        if not self._rendering.executes:
            return Lenient()
        if macro_namespace and macro_namespace not in (*self._project["packages"], "dbt"):
            self._refuse_unknown(f"{macro_namespace}.{macro_name}")
        raise Refusal(f"there is no macro `{self._adapter.type}__{macro_name}` or `default__{macro_name}`")
