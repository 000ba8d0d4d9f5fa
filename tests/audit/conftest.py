import json
import sqlite3

import duckdb
import psycopg
import pytest
from projects import Report


@pytest.fixture
def database(request, project):
    """Makes a database of the engine from SQL, and returns its address. Each has the schema `main`."""

    def make(engine, sql):
        if engine == "sqlite":
            sqlite3.connect(project.folder / "shop.db").executescript(sql).connection.close()
            return "sqlite:shop.db"
        if engine == "postgres":
            url = request.getfixturevalue("postgres_url")
            with psycopg.connect(url, autocommit=True) as server:
                server.execute("DROP SCHEMA IF EXISTS main, public CASCADE; CREATE SCHEMA main; CREATE SCHEMA public")
                server.execute(sql)
            return url
        duckdb.connect(project.folder / "shop.duckdb").execute(sql).close()
        return "shop.duckdb"

    return make


@pytest.fixture
def audit(project):
    def run(*arguments, **options):
        done = project.veritable("audit", "--format", "json", *arguments, **options)
        return Report(done.returncode, json.loads(done.stdout))

    return run
