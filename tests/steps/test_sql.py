"""What only some engines have: routines, schemas, their own types, and comparing in place."""

import pytest

ROUTINES = {
    "duckdb": """
        CREATE MACRO loud(title) AS CASE WHEN title = 'a;b' THEN title ELSE upper(title) END;
        UPDATE loans SET title = loud(title) WHERE id = 1""",
    "sqlite": """
        CREATE TRIGGER shout AFTER DELETE ON loans BEGIN
          UPDATE loans SET title = CASE WHEN id = 1 THEN upper(title) ELSE title END;
          SELECT 1;
        END;
        DELETE FROM loans WHERE id = 3""",
    "postgres": r"""
        CREATE FUNCTION loud(title TEXT) RETURNS TEXT LANGUAGE sql
        BEGIN ATOMIC SELECT CASE WHEN title = E'\';' THEN title ELSE upper(title) END; END;
        CREATE PROCEDURE shout() LANGUAGE plpgsql AS $body$
        BEGIN
          IF true THEN UPDATE loans SET title = loud(title) WHERE id = 1; END IF;
          COMMIT;
        END $body$;
        DO $$ BEGIN RAISE NOTICE 'a;b'; END $$;
        SELECT '{"a": 1}'::jsonb ? 'a';
        CREATE INDEX CONCURRENTLY ON loans (title);
        VACUUM ANALYZE loans;
        CALL shout()""",
}


def test_a_script_with_routines(site):
    site.write({"job.sql": b"\xef\xbb\xbf" + ROUTINES[site.database.kind].replace("\n", "\r\n").encode()})
    site.steps(it=[{"sql": {"file": "job.sql"}}, {"not_empty": {"table": "loans", "where": "title = 'EMMA'"}}])
    assert site.test().problems == {}


def test_an_error_points_into_the_script(site):
    site.write({"job.sql": "SELECT 'é;';\n\nDELETE FROM\n  lones;"})
    test = site.steps(it=[{"sql": {"file": "job.sql"}}, {"empty": "loans"}]).test()["it"]
    assert "lones" in test["message"]
    assert (test["error"]["file"], test["error"]["line"]) == ("job.sql", 3 if site.database.kind == "sqlite" else 4)


def test_given_fills_tables_that_refer_to_each_other(site):
    site.database.execute("CREATE TABLE fines (loan INTEGER REFERENCES loans); INSERT INTO fines VALUES (1)")
    loans, fines = {"loans": [{"id": 7}]}, {"fines": [{"loan": 7}]}
    check = {"references": {"of": "fines", "columns": "loan", "to": "loans", "to_columns": "id"}}
    site.steps(parent_first=[{"given": loans | fines}, check], child_first=[{"given": fines | loans}, check])
    assert site.test().problems == {}


@pytest.mark.parametrize("kind", ["duckdb", "postgres"])
def test_given_knows_the_engines_types_and_makes_schemas(site_on, kind):
    site = site_on(kind)
    site.database.execute("""
        CREATE TYPE mood AS ENUM ('glad', 'sad');
        CREATE TABLE "Odd Ones" (a mood, b UUID, c JSON, d INT[], e TIMESTAMPTZ, f CHAR(4), g NUMERIC(4, 1), h REAL,
          i BOOLEAN, j INTERVAL, k TIME, "L l" TEXT DEFAULT 'kept')""")
    row = {"a": "sad", "b": "5b1f6c0e-7d53-4c8a-9e21-0a4f3b6d8cff", "c": {"x": [1]}, "d": [1, None], "f": "ab"}
    row |= {"e": "2024-03-01 10:00:00+02", "g": 1.5, "h": 0.1, "i": True, "j": "1 day", "k": "10:30"}
    plain = {"id": 1, "fee": 0.25, "on": "2024-03-01", "tags": ["a", "b"], "big": 2**40, "none": None}
    table = '"Odd Ones"'
    site.steps(
        known=[{"given": {table: [row]}}, {"matches": {"of": table, "to": {"rows": [row | {"L l": "kept"}]}}}],
        remembered=[{"given": {table: [row]}}, {"remember": table}, {"unchanged": table}],
        new=[{"given": {"Raw.Fees": [plain]}}, {"matches": {"of": "raw.fees", "to": {"rows": [plain]}}}],
        a_query=[
            {"given": {"raw.copy": {"query": "SELECT * FROM loans"}}},
            {"matches": {"of": "raw.copy", "to": "loans"}},
        ],
        rounded=[{"given": {table: [{"g": 1.25}]}}, {"not_empty": table}],
    )
    report = site.test()
    assert list(report.problems) == ["rounded"], report.problems
    assert "1.25" in report["rounded"]["message"]


def test_a_script_with_a_temporary_table_can_run_twice(site):
    site.write(
        {"job.sql": "CREATE TEMP TABLE t AS SELECT max(id) FROM loans; DELETE FROM loans WHERE id = (SELECT * FROM t)"}
    )
    site.steps(it=[{"sql": {"file": "job.sql"}}] * 2 + [{"row_count": {"of": "loans", "is": 1}}])
    assert site.test().problems == {}


def test_a_scripts_session_does_not_spoil_the_checks(postgres):
    script = "CREATE SCHEMA mart; SET search_path = mart; CREATE TABLE loans (id INT); SET DateStyle = 'SQL, DMY'"
    postgres.declare(dwh={"url": "${DWH_URL}", "scratch": True})
    postgres.steps(first=[{"sql": script}, {"empty": "mart.loans"}], second=[{"row_count": {"of": "loans", "is": 3}}])
    assert postgres.test("-j", "1").problems == {}


def test_postgres_compares_in_place_and_its_collation_hides_nothing(postgres):
    postgres.database.execute("""
        CREATE COLLATION blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
        CREATE TABLE a AS SELECT n AS id, ('name' || n) COLLATE blind AS name FROM generate_series(1, 20000) n;
        CREATE TABLE b AS SELECT id, CASE id WHEN 7 THEN upper(name) ELSE name END AS name FROM a""")
    postgres.steps(
        matches=[{"matches": {"of": "b", "to": "a", "key": "id"}}],
        contains=[{"contains": {"of": "b", "to": "a"}}],
        references=[{"references": {"of": "b", "columns": "name", "to": "a"}}],
        unchanged=[{"remember": "a"}, {"sql": "UPDATE a SET name = 'NAME7' WHERE id = 7"}, {"unchanged": "a"}],
        row_count=[{"row_count": {"of": "b", "per": "name", "is": "a"}}],
        among_others=[
            {
                "references": {
                    "of": {"query": "SELECT name FROM a UNION ALL SELECT name FROM b"},
                    "columns": "name",
                    "to": "a",
                }
            }
        ],
    )
    tests = postgres.test().document["tests"]
    assert [test["name"] for test in tests if test["status"] != "failed" or "compared on dwh" not in str(test)] == []


def test_a_foreign_table_in_a_copy_does_not_write_to_its_server(postgres, server):
    remote = server.new_database().execute("CREATE TABLE fines AS SELECT 1 AS id")
    postgres.database.url = server.address(postgres.database.name, "postgres")
    postgres.database.execute(f"""
        CREATE EXTENSION postgres_fdw;
        CREATE SERVER far FOREIGN DATA WRAPPER postgres_fdw
          OPTIONS (host '{server.admin.info.host}', dbname '{remote.name}');
        CREATE USER MAPPING FOR postgres SERVER far OPTIONS (user 'postgres');
        CREATE FOREIGN TABLE fines (id INT) SERVER far""")
    postgres.steps(
        reads=[{"sql": "DELETE FROM loans"}, {"not_empty": "fines"}],
        writes=[{"given": {"fines": []}}, {"empty": "fines"}],
    )
    report = postgres.test(DWH_URL=postgres.database.url)
    assert report.statuses == {"reads": "passed", "writes": "error"}, report.problems
    assert remote.rows("SELECT * FROM fines") == [(1,)]
