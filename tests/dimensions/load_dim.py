"""A type 2 job as people write one in Python: row by row, through the database's own client."""

import os

address, now = os.environ["DWH_URL"], os.environ["VERITABLE_NOW"]
mark = "?"
if address.startswith("postgresql:"):
    import psycopg

    database, mark = psycopg.connect(address, autocommit=True), "%s"
elif address.startswith("sqlite:"):
    import sqlite3

    database = sqlite3.connect(address.removeprefix("sqlite:"), isolation_level=None)
else:
    import duckdb

    database = duckdb.connect(address)


def execute(sql, *values):
    return database.execute(sql.replace("?", mark), values)


extract = set(execute("SELECT id, name, town FROM ods").fetchall())
live = set(execute("SELECT id, name, town FROM dim WHERE until IS NULL").fetchall())
for key, *_ in live - extract:
    execute("UPDATE dim SET until = ? WHERE id = ? AND until IS NULL", now, key)
for row in extract - live:
    execute("INSERT INTO dim SELECT coalesce(max(sk), 0) + 1, ?, ?, ?, ?, NULL FROM dim", *row, now)
database.close()
