"""One rendering of one node: what each name in its template means."""

from __future__ import annotations

import contextlib
import datetime
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

import jinja2

from veritable.channel import Channel
from veritable.dbt.adapters import Adapter
from veritable.dbt.context import COMMON, Config, Lazy, Var, with_yaml_types
from veritable.dbt.cross_database import CrossDatabase
from veritable.dbt.macros import Macro, macros_by_package
from veritable.dbt.relations import Relation
from veritable.dbt.templating import Lenient, compiled, has_jinja, run
from veritable.dbt.utils import Utils
from veritable.dbt.warehouse import Warehouse
from veritable.errors import Refusal

# The schema in which a test finds every model, seed and snapshot. `models_schema` in formats/dbt is the same.
MODELS = "ref"
# A template that has one of these may give another text each time.
_VARYING = re.compile(r"\.(now|today|utcnow)\s*\(|\|\s*random\b|\blipsum\b")
_ONE_EXPRESSION = re.compile(r"\s*\{\{-?((?:(?!\{\{|\}\}).)*?)-?\}\}\s*", re.DOTALL)
_BARE_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*", re.DOTALL)
_BUILT_IN: dict[str, type] = {"dbt": CrossDatabase, "dbt_utils": Utils}
_NO_DEFAULT = object()
_known_macros: dict[str, dict[str, dict[str, Macro]]] = {}


@dataclass
class Reading:
    """What the renderings of one request have read, which decides whether its reply can be stored."""

    is_private: bool = False
    unset: set[str] = field(default_factory=set)
    # Each ephemeral model that is read, as a CTE.
    ephemerals: dict[str, str] = field(default_factory=dict)


class _UnsetVariable(Refusal):
    pass


class _Names(dict[str, Any]):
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


class Rendering:
    """`stage` is `parse` before any query can run, `unit` in one of dbt's tests, `test` in one of Veritable's own, and
    `deployed` where tables have the names that dbt builds them under."""

    def __init__(self, request: Mapping[str, Any], channel: Channel, reading: Reading) -> None:
        self._request = request
        self._channel = channel
        self._reading = reading
        self.project = request["context"]
        self.node = request["node"]
        self.executes = request["stage"] != "parse"
        self.is_deployed = request["stage"] == "deployed"
        self.adapter = Adapter(self.project["adapter"])
        self.target: Mapping[str, Any] = Lazy(self.project["target"], self._target_value)
        self.config = Config(Lazy(self.node["config"], lambda _, value: self.value(value)))
        self.warehouse: Warehouse = Warehouse(self)
        self.parents: list[list[str]] = []
        self._overrides = request.get("overrides") or {}
        self._bound: dict[Macro, Callable[..., Any]] = {}
        self._names = _Names(self._find)
        self._own_names = self._context()

    def render(self, text: str, path: str = "", line: int = 1, *, marks: bool = False, **more: Any) -> str:
        self._reading.is_private |= _VARYING.search(text) is not None
        names = _Names(lambda name: more[name] if name in more else self._names[name]) if more else self._names
        return run(compiled(text, path or self.node["path"], line, marks=marks), names)

    def value(self, written: Any) -> Any:
        """A setting with its Jinja evaluated, at any depth. One whole expression keeps its type."""
        if isinstance(written, dict):
            return {key: self.value(item) for key, item in written.items()}
        if isinstance(written, list):
            return [self.value(item) for item in written]
        if not isinstance(written, str) or not has_jinja(written):
            return written
        if whole := _ONE_EXPRESSION.fullmatch(written):
            found: list[Any] = []
            self.render(f"{{% do vt_found.append(({whole[1]})) %}}", vt_found=found)
            return found[0]
        return self.render(written)

    def ask(self, kind: str, **details: str) -> dict[str, Any]:
        self._reading.is_private = True
        try:
            return self._channel.ask(kind, **details).body
        except RuntimeError as refused:
            raise Refusal(str(refused)) from None

    @functools.cached_property
    def macros(self) -> dict[str, dict[str, Macro]]:
        # The request has the macros' digest, so asking for them does not make its reply private.
        digest = self.project["macros"]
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
        if "dbt_utils" not in self.project["packages"]:
            qualified += [f"dbt_utils.{name}" for name in vars(Utils) if not name.startswith("_")]
        own = self.macros.get(self.project["name"], {})
        return [*own, *built_in, *(f"dbt.{name}" for name in built_in), *qualified, "is_incremental", "run_started_at"]

    def _overridden(self, spellings: list[str], original: Any) -> Any:
        macros = self._overrides.get("macros") or {}
        for spelling in spellings:
            if spelling in macros:
                is_value = not callable(original) and not isinstance(original, jinja2.Undefined)
                return macros[spelling] if is_value else lambda *_, value=macros[spelling], **__: value
        return original

    def _find(self, name: str) -> Any:
        for package in (self.node["package"], self.project["name"]):
            if macro := self._macro(package, name):
                return self._overridden([name, f"{package}.{name}"], macro)
        if name in self.project["packages"] or name in _BUILT_IN or name in self._overridden_packages():
            return self.namespace(name)
        if name == "this":
            # The request lacks the template, whose `config()` may say where the table is.
            is_built = self.is_deployed and self.node["resource_type"] in ("model", "snapshot")
            node = self.ask("node", schema=MODELS, table=self.node["table"]) if is_built else self.node
            return self._overridden([name], self._relation(node))
        if name == "run_started_at":
            return self._overridden([name], self._started_at(name))
        if name in self._own_names or name in COMMON:
            return self._overridden([name, f"dbt.{name}"], self._own_names.get(name, COMMON.get(name)))
        built_in = self._member("dbt", name)
        return self._unknown(name) if isinstance(built_in, jinja2.Undefined) else built_in

    def _overridden_packages(self) -> set[str]:
        return {name.partition(".")[0] for name in self._overrides.get("macros") or {} if "." in name}

    def _member(self, package: str, name: str) -> Any:
        found = self._macro(package, name)
        if found is None and package == "dbt" and callable(self._own_names.get(name, COMMON.get(name))):
            found = self._own_names.get(name, COMMON.get(name))
        prefix, _, plain = name.partition("__")
        if found is None and prefix in (*self.adapter.lineage, "default"):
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
                self._reading.is_private |= _VARYING.search(macro.text) is not None
                self._bound[macro] = macro.bound(_Names(functools.partial(self._find_from, package)))
            return self._bound[macro](*arguments, **named)

        return call

    def _find_from(self, package: str, name: str) -> Any:
        found = self._names[name]
        return (self._macro(package, name) or found) if isinstance(found, jinja2.Undefined) else found

    def _built_in(self, package: str, name: str) -> Callable[..., Any] | None:
        if package not in _BUILT_IN or package in self.project["packages"] or name.startswith("_"):
            return None
        method = vars(_BUILT_IN[package]).get("except_" if name == "except" else name)
        return method and functools.partial(method, _BUILT_IN[package](self))

    def _unknown(self, name: str) -> jinja2.Undefined:
        return _Unknown(name, self._refuse_unknown) if self.executes else Lenient(name=name)

    def _refuse_unknown(self, name: str) -> NoReturn:
        import difflib

        package = name.rpartition(".")[0]
        if package and package not in (*self.project["packages"], "dbt"):
            raise Refusal(
                f"`{name}` is not defined: the package `{package}` is not installed",
                hint="run `dbt deps`, or give the macro a value under the test's `overrides`",
            )
        nearest = difflib.get_close_matches(name, self.known_names(), 1, 0.8)
        raise Refusal(f"`{name}` is not defined", hint=f"did you mean `{nearest[0]}`?" if nearest else "")

    def dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Callable[..., Any]:
        root = self.project["name"]
        usual = [root, macro_namespace] if macro_namespace else [self.node["package"], root, "dbt"]
        for package in self.project["dispatch"].get(macro_namespace) or usual:
            for prefix in (*self.adapter.lineage, "default"):
                if found := self._macro(package, f"{prefix}__{macro_name}"):
                    return found
            if found := self._built_in(package, macro_name):
                return found
        if not self.executes:
            return Lenient()
        if macro_namespace and macro_namespace not in (*self.project["packages"], "dbt"):
            self._refuse_unknown(f"{macro_namespace}.{macro_name}")
        raise Refusal(f"there is no macro `{self.adapter.type}__{macro_name}` or `default__{macro_name}`")

    def _context(self) -> dict[str, Any]:
        built_in = {"ref": self._ref, "source": self._source, "config": self.config, "var": Var(self.var)}
        command = "build" if self.is_deployed else "test"
        return {
            **self.warehouse.names(),
            **built_in,
            "builtins": built_in,
            "context": self._names,
            "env_var": self._env_var,
            "fromyaml": self._from_yaml,
            "execute": self.executes,
            "target": self.target,
            "project_name": self.project["name"],
            "model": self._described(self.node),
            "graph": Lazy(dict.fromkeys(("nodes", "sources")), lambda kind, _: self._graph()[kind]),
            "flags": {"WHICH": command, "FULL_REFRESH": False, "STORE_FAILURES": False, "EMPTY": False},
            "invocation_args_dict": {"which": command, "vars": self.project["vars"]},
            "is_incremental": self._is_incremental,
            "render": self.render,
            "get_where_subquery": self._where_subquery,
            "generate_schema_name": self._usual_schema,
            "generate_schema_name_for_env": self._schema_for_environment,
            "generate_alias_name": lambda name, node: name or node["table"],
            "generate_database_name": lambda name, _: name or self.target["database"],
        }

    def var(self, name: str, default: Any = _NO_DEFAULT) -> Any:
        scopes = [self._overrides.get("vars") or {}, self.project["vars"]]
        for package in (self.project["name"], self.node["package"]):
            stated = self.project["packages"].get(package) or {}
            scopes += [own if isinstance(own := stated.get(self.node["package"]), dict) else {}, stated]
        # Veritable's own tests have their variables in lower case.
        if self._request["stage"] != "unit" and name.lower() in scopes[0]:
            name = name.lower()
        for scope in scopes:
            if name in scope:
                value = with_yaml_types(scope[name])
                return self.render(value) if isinstance(value, str) and has_jinja(value) else value
        if default is _NO_DEFAULT and self.executes:
            hint = "set it under `vars` in dbt_project.yml or the test's `overrides`, or with --vars"
            raise Refusal(f"the variable `{name}` is not set", hint=hint)
        return None if default is _NO_DEFAULT else default

    def _env_var(self, var: str, default: Any = None) -> Any:
        if var in (overrides := self._overrides.get("env_vars") or {}):
            return overrides[var]
        value = self._channel.ask("environment", name=var).body["value"]
        if value is not None:
            self._reading.is_private = True
            return value
        self._reading.unset.add(var)
        if default is None:
            hint = "set it, or give it a value under the test's `overrides`"
            raise _UnsetVariable(f"the environment variable {var} is not set", hint=hint)
        return default

    def _from_yaml(self, value: str, default: Any = None) -> Any:
        with contextlib.suppress(RuntimeError):
            return self._channel.ask("yaml", text=str(value)).body["value"]
        return default

    def _target_value(self, key: str, written: Any) -> Any:
        return self._place(written) if key in ("database", "dbname", "project", "catalog") else self.value(written)

    def _place(self, written: Any) -> Any:
        """A database's name, which no test needs, and so may rest on a variable that is not set."""
        with contextlib.suppress(_UnsetVariable):
            return self.value(written)
        return "unknown"

    def _started_at(self, name: str) -> datetime.datetime:
        if frozen := self._request.get("now"):
            return datetime.datetime.fromisoformat(frozen).replace(tzinfo=datetime.timezone.utc)
        self._reading.is_private |= name not in (self._overrides.get("macros") or {})
        return datetime.datetime.now(datetime.timezone.utc)

    def _is_incremental(self) -> bool:
        if self._request["stage"] == "unit":
            raise Refusal(
                "the model calls is_incremental(), and the test does not say whether that is true",
                hint="add `overrides: {macros: {is_incremental: false}}`, or `true` with an input `this`",
            )
        return (self._overrides.get("vars") or {}).get("is_incremental") is True

    def _where_subquery(self, relation: Relation) -> Relation | str:
        where = self.config.get("where")
        return f"(select * from {relation} where {where}\n) dbt_subquery" if where else relation

    def _ref(self, *names: str, v: Any = None, version: Any = None) -> Relation:
        *package, name = map(str, names)
        if (version := v if version is None else version) is not None:
            name = f"{name}_v{str(version).replace('.', '_')}"
        tables = self.project["tables"]
        return self._read([MODELS, tables.get(".".join([*package, name])) or tables.get(name) or name])

    def _source(self, source_name: str, table_name: str) -> Relation:
        return self._read([str(source_name), str(table_name)])

    def _read(self, table: list[str]) -> Relation:
        self.parents.append(table)
        if not self.is_deployed:
            return self.warehouse.relation(self.target["database"], *table, type="table")
        node = self.ask("node", schema=table[0], table=table[1])
        relation = self._relation(node)
        if relation.is_cte and str(relation) not in self._reading.ephemerals:
            request = {**self._request, "node": node, "overrides": None}
            sql = Rendering(request, self._channel, self._reading).render(node["text"])
            self._reading.ephemerals[str(relation)] = sql
        return relation

    def with_ephemerals(self, sql: str) -> str:
        ctes = ", ".join(f"{name} as ({query}\n)" for name, query in self._reading.ephemerals.items())
        return f"with {ctes} select * from ({sql}\n) as vt_query" if ctes else sql

    def parsed(self, node: Mapping[str, Any]) -> Rendering:
        """Renders a node for its `config()` and its parents. What follows an error in it is not learnt."""
        parsing = Rendering({**self._request, "node": node, "stage": "parse"}, self._channel, self._reading)
        with contextlib.suppress(Exception):
            parsing.render(node.get("text") or "", arguments=parsing.arguments())
        return parsing

    def arguments(self, written: Any = _NO_DEFAULT) -> Any:
        """A generic test's arguments, in which a call of `ref` or its kin needs no braces."""
        written = self._request.get("arguments") or {} if written is _NO_DEFAULT else written
        if isinstance(written, dict):
            return {key: self.arguments(item) for key, item in written.items()}
        if isinstance(written, list):
            return [self.arguments(item) for item in written]
        is_call = isinstance(written, str) and not has_jinja(written) and _BARE_CALL.fullmatch(written)
        return self.value(f"{{{{ {written} }}}}" if is_call else written)

    def _relation(self, node: Mapping[str, Any]) -> Relation:
        if not self.is_deployed:
            return self.warehouse.relation(self.target["database"], MODELS, node["table"], type="table")
        if node["resource_type"] != "source":
            return self.deployed(node)
        relation = self.warehouse.relation(
            self._place(node["database"]) or None,
            self.value(node["schema"]),
            self.value(node["identifier"]),
            type="table",
        )
        location = self.value(
            node["config"].get("external_location") or node["config"]["meta"].get("external_location")
        )
        if not location or not self.adapter.is_a("duckdb"):
            return relation
        text = location.replace("{name}", node["name"]).replace("{identifier}", relation.identifier)
        return replace(relation, text=text if "(" in text or text.startswith("'") else f"'{text}'")

    def deployed(self, node: Mapping[str, Any]) -> Relation:
        """Where dbt builds a model, a seed or a snapshot."""
        parsing = self.parsed(node)
        config = parsing.config
        if config.get("materialized") == "ephemeral":
            return Relation(self.adapter, None, None, f"__dbt__cte__{node['table']}", type="cte", is_cte=True)

        def generated(part: str, *other_keys: str) -> str:
            stated = next((value for key in (part, *other_keys) if (value := config.get(key))), None)
            name = config.get(f"target_{part}") or parsing.name(f"generate_{part}_name")(stated, parsing.name("model"))
            return str(name).strip()

        database = generated("database", "project", "catalog")
        return self.warehouse.relation(database, generated("schema", "dataset"), generated("alias"), type="table")

    def name(self, name: str) -> Any:
        return self._names[name]

    def _usual_schema(self, custom_schema_name: str | None, node: object = None) -> Any:
        schema = self.target["schema"]
        return schema if custom_schema_name is None else f"{schema}_{custom_schema_name.strip()}"

    def _schema_for_environment(self, custom_schema_name: str | None, node: object = None) -> Any:
        return custom_schema_name if custom_schema_name and self.target["name"] == "prod" else self.target["schema"]

    def _described(self, node: Mapping[str, Any]) -> Mapping[str, Any]:
        def field_of(key: str, written: Any) -> Any:
            if key == "columns":
                return self.ask("node", schema=MODELS, table=node["table"])["columns"]
            return self.config if key == "config" else written

        more = {"columns": None, "package_name": node["package"], "original_file_path": node["path"]}
        more |= {"alias": node["table"], "unique_id": f"{node['resource_type']}.{node['package']}.{node['name']}"}
        return Lazy({**node, **more}, field_of)

    def _graph(self) -> NoReturn:
        raise Refusal("`graph` is not available", hint="override the macro that reads it, in the test")
