import json

import pytest
from projects import Project
from servers.databases import DuckDb, Sqlite, started_postgres


@pytest.fixture(scope="session")
def server():
    with started_postgres() as started:
        yield started


@pytest.fixture
def project_on(tmp_path_factory, request):
    """Makes a project with these tests. Its source `dwh` is a new database, in which `sql` has run."""

    def make(kind, tests, sql="SELECT 1", scratch=False):
        folder = tmp_path_factory.mktemp(kind)
        if kind == "postgres":
            database = request.getfixturevalue("server").new_database()
            request.addfinalizer(lambda: database.server.drop(database))
        else:
            database = DuckDb(folder / "data/dwh.duckdb") if kind == "duckdb" else Sqlite(folder / "data/dwh.db")
        project = Project(folder)
        project.database = database.execute(sql)
        project.environment["DWH_URL"] = database.url
        settings = {"sources": {"dwh": {"url": "${DWH_URL}", "scratch": scratch}}}
        return project.write({"veritable.yaml": json.dumps(settings), "a.vt.yaml": json.dumps(tests, indent=1)})

    return make
