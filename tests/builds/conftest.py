import json
import sqlite3

import pytest


@pytest.fixture
def vulcan(project):
    """Writes a Vulcan project from its models, by name, and its tests."""

    def write(models, tests, dialect="duckdb", source=None, defaults=None):
        settings = {"sources": {"db": source}} if source else {}
        tests = {name: {"steps": steps} | ({"source": "db"} if source else {}) for name, steps in tests.items()}
        return project.write(
            {
                "config.yaml": json.dumps({"model_defaults": {"dialect": dialect, **(defaults or {})}}),
                "veritable.yaml": json.dumps(settings),
                "builds.vt.yaml": json.dumps(tests, indent=1),
            }
            | {
                f"models/{name}" if name.endswith(".py") else f"models/{name}.sql": text
                for name, text in models.items()
            }
        )

    return write


@pytest.fixture
def address(request, project):
    """That of an empty database of the engine, or None for the sandbox."""

    def of(engine):
        if engine == "sqlite":
            sqlite3.connect(project.folder / "shop.db").execute("CREATE TABLE unused (a)").connection.close()
            return "sqlite:shop.db"
        return request.getfixturevalue("postgres_url") if engine == "postgres" else None

    return of
