import json

import pytest
from projects import Project


@pytest.fixture
def project_on(tmp_path_factory, new_database):
    """Makes a project with these tests. Its source `dwh` is a new database, in which `sql` has run."""

    def make(kind, tests, sql="SELECT 1", scratch=False):
        folder = tmp_path_factory.mktemp(kind)
        database = new_database(kind, folder)
        project = Project(folder)
        project.database = database.execute(sql)
        project.environment["DWH_URL"] = database.url
        settings = {"sources": {"dwh": {"url": "${DWH_URL}", "scratch": scratch}}}
        return project.write({"veritable.yaml": json.dumps(settings), "a.vt.yaml": json.dumps(tests, indent=1)})

    return make
