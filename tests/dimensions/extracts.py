"""Extracts that are hard to edit, each with a correct job."""

from dataclasses import replace

from dimensions.styles import MOVE, NEXT_KEY, NOW, ODS, PLAIN, TYPE_2, Style


def extract(columns, rows, tracked, before="", key="id", **more):
    """The plain job, for an extract whose columns are hard to edit."""
    same = " AND ".join(f"CAST(o.{name} AS TEXT) IS NOT DISTINCT FROM CAST(dim.{name} AS TEXT)" for name in tracked)
    names = ", ".join([key, *tracked])
    return Style(
        f"CREATE TABLE dim AS SELECT 0 AS sk, {names}, {NOW} AS since, {NOW} AS until FROM ods LIMIT 0",
        f"""
        UPDATE dim SET until = {NOW} WHERE until IS NULL
          AND NOT EXISTS (SELECT 1 FROM ods o WHERE o.{key} = dim.{key} AND {same});
        INSERT INTO dim SELECT {NEXT_KEY.replace("o.id", key)}, {names}, {NOW}, NULL FROM ods o
        WHERE {key} NOT IN (SELECT {key} FROM dim WHERE until IS NULL)""",
        TYPE_2 | {"key": key, "tracked": tracked, "ends": "exclusive"},
        ods=f"{before}; CREATE TABLE ods ({columns}); INSERT INTO ods {rows}",
        edit="SELECT 1",
        **more,
    )


UUID = "'5b1f6c0e-7d53-4c8a-9e21-0a4f3b6d8cff'"
EXTRACTS = {
    "one_row_of_each_type": extract(
        "id INT, a BOOLEAN, b SMALLINT, c NUMERIC(3, 2), d REAL, e DATE, f TIMESTAMPTZ, g TIME, h INTERVAL, i UUID",
        f"VALUES (1, true, 32767, 9.99, 0.1, '2024-02-29', '2024-01-01 10:00:00.5+02', '23:59', '1 day', {UUID})",
        list("abcdefghi"),
    ),
    "one_row_of_nulls": extract(
        "id INT, a BOOLEAN, b BIGINT, c NUMERIC(2, 2), d FLOAT8, e DATE, f TIMESTAMP, g TEXT, h UUID, i BYTEA",
        "(id) VALUES (1)",
        list("abcdefghi"),
    ),
    "odd_texts": extract(
        "id VARCHAR(4), a CHAR(2), b VARCHAR(1), c TEXT, d TEXT, e TEXT, f TEXT, g BYTEA",
        r"VALUES ('O''9Z', 'z', '?', '', 'a\b''c;', '東京', 'NULL', 'ab')",
        list("abcdefg"),
    ),
    "json_and_arrays": extract(
        "id INT, a JSON, b INT[], c TEXT[]",
        """VALUES (1, '{"a": [1]}', ARRAY[1, 2], ARRAY['x, y', 'o''k'])""",
        list("abc"),
    ),
    "enum_check_and_unique": extract(
        "id INT PRIMARY KEY, a mood NOT NULL, b TEXT CHECK (b IN ('S', 'M')), c INT CHECK (c BETWEEN 1 AND 5), "
        "d TEXT NOT NULL UNIQUE CHECK (d LIKE '%@%'), e INT UNIQUE",
        "VALUES (1, 'glad', 'S', 5, 'a@x.org', 1), (2, 'glad', 'M', 5, 'b@x.org', 2)",
        list("abcd"),
        before="CREATE TYPE mood AS ENUM ('glad', 'sad')",
    ),
    "one_value_of_a_check": extract(
        "id INT, size TEXT NOT NULL CHECK (size IN ('small', 'large'))", "VALUES (1, 'small')", ["size"]
    ),
    "foreign_key": extract(
        "id INT PRIMARY KEY, land TEXT REFERENCES lands",
        "VALUES (1, 'NO'), (2, 'NO')",
        ["land"],
        before="CREATE TABLE lands (code TEXT PRIMARY KEY); INSERT INTO lands VALUES ('NO'), ('DE')",
    ),
    "uuid_key": extract("id UUID PRIMARY KEY, a TEXT", f"VALUES ({UUID}, 'x')", ["a"]),
    "date_key": extract("id DATE PRIMARY KEY, a TEXT", "VALUES ('2024-01-01', 'x')", ["a"]),
    "padded_key": extract("id CHAR(5) PRIMARY KEY, a CHAR(5)", "VALUES ('A9', 'x'), ('B', 'y')", ["a"]),
    "identity_and_generated": extract(
        "id INT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, line INT GENERATED ALWAYS AS IDENTITY UNIQUE, a TEXT, "
        "b TEXT GENERATED ALWAYS AS (upper(a)) STORED, c JSONB, d INET, e MONEY, f short",
        "(a, c, d, e, f) VALUES ('x', '{}', '10.0.0.9', 5, 'ab')",
        list("acdef"),
        before="CREATE DOMAIN short AS VARCHAR(2) NOT NULL",
        kinds=("postgres",),
    ),
    "generated_and_nested": extract(
        "id INT, a TEXT, b TEXT GENERATED ALWAYS AS (upper(a)), c STRUCT(x INT, y TEXT), d MAP(TEXT, INT), e INT[2]",
        "(id, a, c, d, e) VALUES (1, 'x', {x: 1, y: 'it''s'}, MAP {'k': 1}, [1, 2])",
        list("acde"),
        kinds=("duckdb",),
    ),
    "a_tracked_generated_column": extract(
        "id INT, a TEXT, b TEXT GENERATED ALWAYS AS (upper(a)) STORED",
        "(id, a) VALUES (1, 'x')",
        list("ab"),
        kinds=("postgres",),
    ),
    "dates_that_depend_on_each_other": extract(
        "id INT, a DATE NOT NULL, b DATE, CHECK (b >= a)", "VALUES (1, '2024-01-01', '2024-01-01')", list("ab")
    ),
    "unique_pair": extract(
        "id INT PRIMARY KEY, a TEXT, b TEXT, UNIQUE (a, b)", "VALUES (1, 'x', 'y'), (2, 'z', 'y')", list("ab")
    ),
}
EXTRACTS["every_key_has_children"] = replace(
    PLAIN,
    ods=ODS + "CREATE TABLE orders (customer INT REFERENCES ods); INSERT INTO orders SELECT id FROM ods",
)
EXTRACTS["text_extract_typed_dimension"] = replace(
    PLAIN,
    ods="""CREATE TABLE ods (id TEXT, name TEXT NOT NULL, town TEXT);
        INSERT INTO ods VALUES ('9', 'Ada', '99'), ('10', 'Bo', '99')""",
    dim=PLAIN.dim.replace("town TEXT", "town INT"),
    edit="SELECT 1",
    job=PLAIN.job.replace("FROM ods o", "FROM (SELECT id::INT AS id, name, town::INT AS town FROM ods) o"),
)
EXTRACTS["constrained_dimension"] = replace(
    PLAIN,
    dim="""CREATE TABLE dim (sk BIGINT PRIMARY KEY, id INT NOT NULL, name TEXT NOT NULL, town VARCHAR(3),
        since TIMESTAMP NOT NULL, until TIMESTAMP, UNIQUE (id, since))""",
    edit=MOVE + "; CREATE TABLE fact (sk BIGINT REFERENCES dim); INSERT INTO fact SELECT sk FROM dim",
)
EXTRACTS["future_dates_in_the_data"] = replace(
    PLAIN,
    ods=ODS + "ALTER TABLE ods ADD COLUMN expires DATE DEFAULT '2999-12-31'",
)
