"""Which mutants a query gets, and that each can be caught. Every query runs on the same seeded tables, with DuckDB's
own answers as the expected rows."""

import json
import random

import duckdb
import pytest
from projects import Project

COLUMNS = {"id": "INT", "a": "INT", "b": "INT", "s": "TEXT", "f": "DOUBLE", "d": "DATE"}

MUTANTS = {
    "SELECT a FROM t WHERE a > 1": ["a > 1 -> TRUE", "> -> >=", "1 -> 0"],
    "select a from t where 1.5 <= f": ["1.5 -> 1.6", "1.5 <= f -> true", "<= -> <"],
    "SELECT a FROM t WHERE a>-1": ["a>-1 -> TRUE", "> -> >=", "-1 -> -2"],
    "SELECT a FROM t WHERE a BETWEEN b AND id": [
        "a BETWEEN b AND id -> TRUE",
        "a BETWEEN b AND id -> a > b AND a <= id",
        "a BETWEEN b AND id -> a >= b AND a < id",
    ],
    "SELECT a FROM t WHERE a = b AND s IS NULL OR a = id": [
        "a = b -> TRUE",
        "a = b AND s IS NULL -> FALSE",
        "a = b AND s IS NULL OR a = id -> TRUE",
        "AND -> OR",
        "s IS NULL -> TRUE",
        "OR -> AND",
        "a = id -> FALSE",
    ],
    "SELECT a FROM t WHERE s IN ('x', 'y')": ["s IN ('x', 'y') -> TRUE", "'x' -> 'Xx'", "'y' -> 'Xy'"],
    "SELECT a FROM t WHERE d >= '2024-01-02'": ["d >= '2024-01-02' -> TRUE", ">= -> >", "'2024-01-02' -> '2024-01-03'"],
    "SELECT a = b AS p, s IS NULL AS q, s NOT LIKE 'x%' AS r FROM t": ["= -> <>", "IS -> IS NOT", "NOT LIKE -> LIKE"],
    "SELECT t.a FROM t JOIN u ON t.a = u.a AND t.b = u.b": [
        "JOIN -> LEFT JOIN",
        "t.a = u.a -> TRUE",
        "AND -> OR",
        "t.b = u.b -> TRUE",
    ],
    "SELECT t.s FROM t LEFT OUTER JOIN u USING (a, b)": ["LEFT OUTER JOIN -> INNER JOIN", "a, -> ", ", b -> "],
    "SELECT t.s FROM t FULL JOIN u USING (a)": ["FULL JOIN -> LEFT JOIN", "FULL JOIN -> RIGHT JOIN"],
    "SELECT DISTINCT a FROM t": ["DISTINCT -> "],
    "SELECT SUM(a) p, MIN(b) q, COUNT(DISTINCT a) r FROM t": ["SUM -> MAX", "MIN -> MAX", "DISTINCT -> "],
    "SELECT COUNT(*) p, COUNT(s) q, COUNT(id) r FROM t": [
        "COUNT(*) -> LEAST(COUNT(*), 1)",
        "COUNT(s) -> COUNT(*)",
        "COUNT(id) -> LEAST(COUNT(id), 1)",
    ],
    "SELECT t.*, a+-b AS p, a * b AS q FROM t": ["+ -> - ", "-b -> b", "* -> /"],
    "SELECT id * COALESCE(a - b, 0) p FROM t": ["* -> /", "COALESCE(a - b, 0) -> (a - b)", "- -> +"],
    "SELECT COALESCE(a, b, id) p FROM t": [", b -> ", ", id -> "],
    "SELECT ROUND(f, 1) p, TRIM(s) q FROM t": ["ROUND(f, 1) -> f", "TRIM(s) -> s"],
    "SELECT CASE WHEN a = b THEN 1 ELSE 0 END p FROM t": ["a = b -> FALSE", "ELSE 0 -> "],
    "SELECT CASE s WHEN 'x' THEN 1 WHEN 'y' THEN 2 END p FROM t": ["WHEN 'x' THEN 1 -> ", "WHEN 'y' THEN 2 -> "],
    "SELECT id, LAG(b) OVER (PARTITION BY a ORDER BY id) p FROM t": [
        "LAG -> LEAD",
        "PARTITION BY a -> ",
        "id -> id DESC",
    ],
    "SELECT id FROM t ORDER BY id DESC LIMIT 2": ["DESC -> ASC", "2 -> 3"],
    "SELECT a FROM t UNION SELECT a FROM u": ["UNION -> UNION ALL"],
    "SELECT a FROM t UNION ALL SELECT a FROM u": ["UNION ALL -> UNION"],
    "SELECT CAST(d + INTERVAL '2 days' AS DATE) p FROM t": ["+ -> -", "'2 days' -> '3 days'"],
    # What cannot change a result is left out.
    "SELECT a FROM t WHERE 1 = 1 AND a IS NOT NULL AND a = b": ["AND -> OR", "AND -> OR", "a = b -> TRUE"],
    "SELECT a FROM t WHERE COALESCE(a, 0) = 1": ["COALESCE(a, 0) = 1 -> TRUE", "1 -> 2"],
    "SELECT COALESCE(a, 0) p FROM t WHERE a IS NOT NULL": ["a IS NOT NULL -> TRUE"],
    "SELECT a FROM t WHERE EXISTS (SELECT DISTINCT 1, a + b FROM u)": [
        "EXISTS (SELECT DISTINCT 1, a + b FROM u) -> TRUE"
    ],
    "SELECT a IN (SELECT DISTINCT a FROM u UNION SELECT b FROM u) p FROM t": ["IN -> NOT IN"],
    "SELECT a, MAX(DISTINCT b) p, MIN(a) q FROM t GROUP BY 1 HAVING COUNT(*) > 0 ORDER BY 1": ["MAX -> MIN"],
    "SELECT DISTINCT a, COUNT(1) p FROM t GROUP BY a": ["COUNT(1) -> LEAST(COUNT(1), 1)"],
    "SELECT a * 1 p, CAST(f AS DECIMAL(9, 2))::DOUBLE q, strftime(d, '%Y') r FROM t": ["1 -> 2"],
    "WITH x AS (SELECT a + b FROM t), y AS (SELECT a - b p, a * b q FROM t) SELECT p FROM y": ["- -> +"],
    "WITH x AS (SELECT a - b p FROM t), y AS (SELECT * FROM x) SELECT * FROM y": ["- -> +"],
    "SELECT DISTINCT a FROM (SELECT a FROM t UNION ALL SELECT a FROM u)": ["DISTINCT -> "],
    "SELECT t.a FROM t JOIN u USING (a) WHERE u.b = t.b": ["u.b = t.b -> TRUE"],
    "SELECT CASE WHEN a > b THEN a ELSE b END p FROM t": ["a > b -> FALSE", "ELSE b -> "],
    "SELECT CASE WHEN a <= b THEN 1 WHEN a > b THEN 2 ELSE NULL END p FROM t": [
        "a <= b -> FALSE",
        "<= -> <",
        "a > b -> FALSE",
    ],
    "SELECT id, SUM(id) OVER (PARTITION BY a ORDER BY a) p FROM t": ["SUM -> MAX", "PARTITION BY a -> "],
}

# Only that none of their mutants survives is checked.
LARGER = [
    "SELECT CASE WHEN a < 1 THEN 'lo' WHEN a >= 1 AND a < 3 THEN 'mid' WHEN a >= 3 THEN 'hi' END p FROM t",
    "SELECT CASE WHEN a < 0 THEN -a ELSE a END p, CASE WHEN a IS NULL THEN NULL ELSE a + 1 END q FROM t",
    "SELECT a FROM t WHERE b NOT BETWEEN 1 AND 2 AND COALESCE(a > 1, FALSE)",
    "SELECT t.id FROM t LEFT JOIN u ON t.a = u.a AND u.b > 1 WHERE u.id IS NULL",
    "SELECT t.a FROM t JOIN u ON t.a = u.a JOIN u v ON v.id = u.b WHERE t.a IS NOT NULL",
    "SELECT id FROM t QUALIFY ROW_NUMBER() OVER (PARTITION BY a, s ORDER BY b DESC, id) = 1",
    "SELECT id FROM (SELECT *, ROW_NUMBER() OVER (PARTITION BY a ORDER BY id) n FROM t) WHERE n > 0 AND n < 3",
    "SELECT id, SUM(b) OVER w p FROM t WINDOW w AS (ORDER BY id ROWS BETWEEN 1 PRECEDING AND CURRENT ROW)",
    "SELECT DISTINCT ON (a) a, id FROM t ORDER BY a, id DESC",
    "SELECT a, ROUND(SUM(f) * 100.0 / NULLIF(COUNT(*), 0), 1) p FROM t GROUP BY a",
    "SELECT a, COALESCE(SUM(CASE WHEN s = 'x' THEN 1 ELSE 0 END), 0) p, SUM(b) FILTER (WHERE b > 1) FROM t GROUP BY a",
    "SELECT 't' AS p, MAX(a) q FROM t UNION ALL SELECT 'u', MIN(a) FROM u",
    "SELECT * REPLACE (IF(a > 1, ABS(b), NULLIF(a, 0)) AS a) FROM t",
]


def random_rows(chance, count):
    def row(number):
        values = {
            "a": chance.randint(-1, 4),
            "b": chance.randint(-1, 3),
            "s": chance.choice(["x", "y", "z", " x"]),
            "f": chance.randint(-8, 8) / 4,
            "d": f"2024-01-0{chance.randint(1, 4)}",
        }
        return {"id": number} | {name: None if chance.random() < 0.15 else value for name, value in values.items()}

    return [row(number) for number in range(count)]


@pytest.fixture(scope="module")
def judged(tmp_path_factory):
    chance = random.Random(1)
    files = {"veritable.yaml": ""}
    queries = [*MUTANTS, *LARGER]
    for case, sizes in enumerate([(40, 12), (25, 4), (3, 0)]):
        tables = {name: random_rows(chance, size) for name, size in zip("tu", sizes, strict=True)}
        database = duckdb.connect()
        for name, rows in tables.items():
            database.execute(f"CREATE TABLE {name} ({', '.join(map(' '.join, COLUMNS.items()))})")
            for row in rows:
                database.execute(f"INSERT INTO {name} VALUES (?, ?, ?, ?, ?, ?)", list(row.values()))
        for number, query in enumerate(queries):
            result = database.execute(query)
            names = [column[0] for column in result.description]
            test = {
                "model": f"m{number}",
                "inputs": {name: {"columns": COLUMNS, "rows": rows} for name, rows in tables.items()},
                "outputs": {"query": [dict(zip(names, row, strict=True)) for row in result.fetchall()]},
            }
            files[f"models/m{number}.sql"] = query
            files[f"m{number}_{case}.vt.yaml"] = json.dumps({f"m{number}_{case}": test}, default=str)
    done = Project(tmp_path_factory.mktemp("operators")).write(files).veritable("mutate", "--format", "json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["failing_tests"]) == (0, [])
    return {
        query: [one for one in document["mutants"] if one["model"] == f"m{queries.index(query)}"] for query in queries
    }


@pytest.mark.parametrize("query", MUTANTS)
def test_a_query_has_just_these_mutants(judged, query):
    assert [f"{one['original']} -> {one['replacement']}" for one in judged[query]] == MUTANTS[query]


@pytest.mark.parametrize("query", [*MUTANTS, *LARGER])
def test_a_thorough_suite_catches_every_mutant(judged, query):
    assert judged[query]
    assert [one for one in judged[query] if one["status"] != "caught"] == []


@pytest.mark.parametrize(
    ("original", "replacement", "advice"),
    [
        ("<=", "<", "a row where `f` is exactly 1.5"),
        ("a BETWEEN b AND id", "a >= b AND a < id", "a row where `a` is exactly `id`"),
        ("a BETWEEN b AND id", "a > b AND a <= id", "a row where `a` is exactly `b`"),
        ("s IS NULL", "TRUE", "a row where `s` is not NULL, and the other conditions hold"),
        ("'y'", "'Xy'", "a row where `s` is 'y'"),
        ("JOIN", "LEFT JOIN", "a row with no match in `u`"),
        ("FULL JOIN", "LEFT JOIN", "a row of `u` that matches nothing"),
        ("COUNT(s)", "COUNT(*)", "a row where `s` is NULL"),
        (", id", "", "a row where `a` and `b` are NULL, and `id` is not"),
        ("ROUND(f, 1)", "f", "a row where `f` has more than 1 decimal"),
        ("WHEN 'y' THEN 2", "", "a row where `s` is 'y'"),
        ("id", "id DESC", "two rows of one partition with different values of `id`"),
    ],
)
def test_the_advice_names_the_row_that_would_catch_it(judged, original, replacement, advice):
    found = (one for query in MUTANTS for one in judged[query])
    assert (
        next(one for one in found if (one["original"], one["replacement"]) == (original, replacement))["advice"]
        == advice
    )
