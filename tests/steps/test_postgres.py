"""What is particular to copying a PostgreSQL database."""

import contextlib
import signal
from pathlib import Path

import psycopg
import pytest
from servers.databases import wait_until

WIPE = {"sql": "DELETE FROM loans"}
IS_EMPTY = {"empty": "loans"}
FURNITURE = """
    CREATE SCHEMA "Mart";
    CREATE TYPE "Mart".mood AS ENUM ('glad', 'sad');
    CREATE TABLE "Mart".visits (id INT GENERATED ALWAYS AS IDENTITY, loan INT REFERENCES loans ON DELETE CASCADE,
      mood "Mart".mood);
    INSERT INTO "Mart".visits (loan, mood) VALUES (1, 'glad');
    CREATE MATERIALIZED VIEW "Mart".totals AS SELECT count(*) AS loans FROM loans;
    CREATE FUNCTION "Mart".twice(n INT) RETURNS INT LANGUAGE sql RETURN 2 * n;
    COMMENT ON TABLE loans IS 'error: none';
    GRANT SELECT ON loans TO guest"""


@pytest.mark.parametrize(("user", "is_in_use"), [("etl", False), ("etl", True), ("postgres", True)])
def test_a_copy_is_like_its_original(postgres, server, user, is_in_use):
    database = postgres.database.execute(FURNITURE)
    database.execute(f"""ALTER DATABASE {database.name} SET search_path = "Mart", public""")
    database.execute(f"ALTER DATABASE {database.name} SET timezone = 'Asia/Tokyo'")
    before = database.contents()
    guest = f"postgresql://guest:{server.password}@${{VERITABLE_SOURCE#*@}}"
    postgres.steps(
        sql=[
            {"sql": "INSERT INTO visits (loan, mood) VALUES (twice(1), 'sad'); DELETE FROM loans WHERE id = 1"},
            {"matches": {"of": "visits", "to": {"rows": [{"id": 2, "loan": 2, "mood": "sad"}]}}},
            {"matches": {"of": '"Mart".totals', "to": {"rows": [{"loans": 3}]}}},
            {"not_empty": {"query": "SELECT 1 WHERE current_setting('timezone') = 'Asia/Tokyo'"}},
        ],
        command=[{"run": database.command("DELETE FROM visits")}, {"empty": "visits"}],
        another_role=[{"run": database.command("SELECT * FROM loans", guest)}],
    )
    with contextlib.ExitStack() as stack:
        if is_in_use:
            other = stack.enter_context(database.connect())
            other.execute("BEGIN; INSERT INTO visits (id, loan) OVERRIDING SYSTEM VALUE VALUES (9, 3)")
        assert postgres.test(DWH_URL=server.address(database.name, user)).problems == {}
        if is_in_use:
            other.execute("ROLLBACK")
    assert database.contents() == before
    assert postgres.leftovers() == []


def test_a_reader_who_does_not_own_it_can_copy_it(postgres, server):
    server.admin.execute(f"CREATE ROLE reader LOGIN CREATEDB PASSWORD '{server.password}' IN ROLE pg_read_all_data")
    postgres.database.execute(FURNITURE)
    postgres.steps(it=[WIPE, IS_EMPTY, {"empty": '"Mart".visits'}])
    assert postgres.test(DWH_URL=server.address(postgres.database.name, "reader")).problems == {}
    assert postgres.leftovers() == []


def test_a_table_that_cannot_be_read_is_not_left_out_in_silence(postgres, server):
    with psycopg.connect(server.address(postgres.database.name, "postgres"), autocommit=True) as admin:
        admin.execute("CREATE TABLE salaries AS SELECT 1 AS amount")
        test = postgres.steps(it=[WIPE, IS_EMPTY]).test()["it"]
    assert test["status"] == "error"
    assert "permission denied for table salaries" in test["message"]
    assert postgres.leftovers() == []


def test_a_role_that_may_not_create_databases_is_told_so(postgres, server):
    test = postgres.steps(it=[WIPE, IS_EMPTY]).test(DWH_URL=server.address(postgres.database.name, "guest"))["it"]
    assert "CREATEDB" in test["error"]["hint"]


def arguments_of_all_processes():
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            yield path.read_bytes().decode(errors="replace")


def test_a_copy_that_waits_for_a_lock_shows_no_password_and_can_be_interrupted(postgres, server):
    postgres.steps(it=[WIPE, IS_EMPTY])
    with postgres.database.connect() as other:
        other.execute("BEGIN; LOCK loans")
        run = postgres.start()
        wait_until(lambda: server.values("SELECT pid FROM pg_locks WHERE NOT granted"))
        ours = [line for line in arguments_of_all_processes() if server.admin.info.host in line]
        run.send_signal(signal.SIGINT)
        run.communicate(timeout=60)
    assert any("pg_dump" in line for line in ours)
    assert not any(server.password in line for line in ours)
    assert (run.returncode, postgres.leftovers()) == (130, [])


def test_a_command_that_stays_connected_does_not_keep_its_copy(postgres):
    stay = postgres.database.command("SELECT pg_sleep(600)")
    asleep = "SELECT 1 / count(*) FROM pg_stat_activity WHERE wait_event = 'PgSleep' AND datname = current_database()"
    postgres.steps(
        it=[{"run": f"{stay} & until {postgres.database.command(asleep)}; do :; done"}, {"not_empty": "loans"}]
    )
    assert postgres.test().problems == {}
    assert postgres.leftovers() == []


def test_sql_cannot_change_what_the_copy_shares_with_the_server(postgres, server):
    name, before = postgres.database.name, postgres.database.contents()
    server.admin.execute("CREATE ROLE bystander")
    statements = [
        f"ALTER DATABASE {name} SET search_path = nothing",
        f"DROP DATABASE {name} WITH (FORCE)",
        f"REVOKE CONNECT ON DATABASE {name} FROM PUBLIC",
        "ALTER ROLE bystander PASSWORD 'broken'",
        "DROP USER bystander",
        "GRANT guest TO bystander",
        "REASSIGN OWNED BY bystander TO postgres",
        "ALTER SYSTEM SET work_mem = '5MB'",
    ]
    postgres.steps(**{f"s{place}": [{"sql": sql}, {"not_empty": "loans"}] for place, sql in enumerate(statements)})
    tests = postgres.test(DWH_URL=server.address(name, "postgres")).document["tests"]
    assert ["would reach beyond the test's copy" in test["message"] for test in tests] == [True] * len(statements)
    assert postgres.database.contents() == before


def test_no_output_shows_the_password(postgres, server):
    printed = {"run": 'echo "$DWH_URL"; echo ${VERITABLE_SOURCE}; echo "${DWH_URL#*:*:}"; env; exit 1'}
    postgres.steps(
        printed=[printed],
        not_found=[{"run": "${VERITABLE_SOURCE}"}],
        own_arguments=[{"run": "tr '\\0' ' ' < /proc/$$/cmdline | rev; exit 1 ${VERITABLE_SOURCE}"}],
        bad_sql=[{"sql": "SELECT '${VERITABLE_SOURCE}'::int"}, IS_EMPTY],
        in_a_query=[{"empty": {"table": "loans", "where": "title <> '${VERITABLE_SOURCE}'"}}],
        in_a_pattern=[{"file_exists": "${VERITABLE_SOURCE}"}],
        in_a_file_name=[{"sql": {"file": "${VERITABLE_SOURCE}"}}, IS_EMPTY],
    )
    text = postgres.run("-v", "--junit", "out/report.xml", "--report", "out/site")
    assert "0 passed" in text.stdout
    outputs = {"text": text.stdout + text.stderr, "json": str(postgres.test().document)}
    outputs |= {path.name: path.read_text() for path in (postgres.folder / "out").rglob("*") if path.is_file()}
    for secret in (server.password, server.password[::-1]):
        assert [name for name, output in outputs.items() if secret in output] == []


def test_a_wrong_password_is_an_error_that_does_not_show_it(postgres, server):
    postgres.steps(it=[WIPE, IS_EMPTY])
    report = postgres.test(DWH_URL=postgres.database.url.replace(server.password, "wr0ng@Tulip"))
    assert "password authentication failed" in report["it"]["message"]
    assert "Tulip" not in str(report.document)
