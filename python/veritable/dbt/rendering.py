"""One rendering of one node, with its variables and its relations."""

from __future__ import annotations

import contextlib
import datetime
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NoReturn

from veritable.channel import Channel
from veritable.dbt.adapters import Adapter
from veritable.dbt.context import COMMON, Config, Lazy, Var, with_yaml_types
from veritable.dbt.names import Names, Namespace, Scope
from veritable.dbt.relations import Relation
from veritable.dbt.templating import compiled, has_jinja, run
from veritable.dbt.warehouse import Warehouse
from veritable.errors import Refusal

# The schema in which a test finds every model, seed and snapshot. `models_schema` in formats/dbt is the same.
MODELS = "ref"
# A template that has one of these may give another text each time.
_VARYING = re.compile(r"\.(now|today|utcnow)\s*\(|\|\s*random\b|\blipsum\b")
_ONE_EXPRESSION = re.compile(r"\s*\{\{-?((?:(?!\{\{|\}\}).)*?)-?\}\}\s*", re.DOTALL)
_BARE_CALL = re.compile(r"\s*(env_var|ref|var|source|doc)\s*\(.+\)\s*", re.DOTALL)
_NO_DEFAULT = object()


@dataclass
class Reading:
    """What the renderings of one request have read, which decides whether its reply can be stored."""

    is_private: bool = False
    unset: set[str] = field(default_factory=set)
    # Each ephemeral model that is read, as a CTE.
    ephemerals: dict[str, str] = field(default_factory=dict)


class _UnsetVariable(Refusal):
    pass


def _refuse_graph(*_: object) -> NoReturn:
    raise Refusal("`graph` is not available", hint="override the macro that reads it, in the test")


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
        late = {"this": self._this, "run_started_at": self._started_at}
        self.scope: Scope = Scope(self, request, channel, late, self._note_variation)
        self.warehouse: Warehouse = Warehouse(self)
        self.parents: list[list[str]] = []
        self._overrides = request.get("overrides") or {}
        self.scope.context |= COMMON | self._context()

    def render(self, text: str, path: str = "", line: int = 1, *, marks: bool = False, **more: Any) -> str:
        self._note_variation(text)
        own = self.scope.names
        names = Names(lambda name: more[name] if name in more else own[name]) if more else own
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

    def _note_variation(self, template: str) -> None:
        self._reading.is_private |= _VARYING.search(template) is not None

    def _this(self) -> Relation:
        # The request lacks the template, whose `config()` may say where the table is.
        is_built = self.is_deployed and self.node["resource_type"] in ("model", "snapshot")
        return self._relation(self.ask("node", schema=MODELS, table=self.node["table"]) if is_built else self.node)

    def dispatch(self, macro_name: str, macro_namespace: str | None = None) -> Callable[..., Any]:
        return self.scope.dispatch(macro_name, macro_namespace)

    def namespace(self, package: str) -> Namespace:
        return self.scope.namespace(package)

    def _context(self) -> dict[str, Any]:
        built_in = {"ref": self._ref, "source": self._source, "config": self.config, "var": Var(self.var)}
        command = "build" if self.is_deployed else "test"
        return {
            **self.warehouse.names(),
            **built_in,
            "builtins": built_in,
            "context": self.scope.names,
            "env_var": self._env_var,
            "fromyaml": self._from_yaml,
            "execute": self.executes,
            "target": self.target,
            "project_name": self.project["name"],
            "model": self._described(self.node),
            "graph": Lazy(dict.fromkeys(("nodes", "sources")), _refuse_graph),
            "flags": {"WHICH": command, "FULL_REFRESH": False, "STORE_FAILURES": False, "EMPTY": False},
            "invocation_args_dict": {"which": command, "vars": with_yaml_types(self.project["vars"])},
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

    def _started_at(self) -> datetime.datetime:
        if frozen := self._request.get("now"):
            return datetime.datetime.fromisoformat(frozen).replace(tzinfo=datetime.timezone.utc)
        self._reading.is_private |= "run_started_at" not in (self._overrides.get("macros") or {})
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
        config, names = parsing.config, parsing.scope.names
        if config.get("materialized") == "ephemeral":
            return Relation(self.adapter, None, None, f"__dbt__cte__{node['table']}", type="cte", is_cte=True)

        def generated(part: str, *other_keys: str) -> str:
            stated = next((value for key in (part, *other_keys) if (value := config.get(key))), None)
            name = config.get(f"target_{part}") or names[f"generate_{part}_name"](stated, names["model"])
            return str(name).strip()

        database = generated("database", "project", "catalog")
        return self.warehouse.relation(database, generated("schema", "dataset"), generated("alias"), type="table")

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
