"""Every format's mutants are edits of the user's file, with the verdict that making the edit would give."""

import pytest

ORDERS = "[{id: 1, amount: 50, kind: a}, {id: 2, amount: 150, kind: b}]"
CONFIG = {"config.yaml": "model_defaults: {dialect: duckdb}\nvariables: {least: 100, strict: false}"}
RIVET = {
    "rivet.yaml": "{profiles: profiles.yaml, sources: sources, joints: joints, sinks: sinks}",
    "profiles.yaml": "default: {default_engine: local, catalogs: {}, engines: [{name: local, type: duckdb}]}",
    "sources/orders.yaml": "{name: orders, type: source, catalog: shelf, table: orders}",
    "tests/big.test.yaml": f"""
        name: it
        target: big
        inputs: {{orders: {{rows: {ORDERS}}}}}
        expected: {{rows: [{{id: 2}}]}}
        """,
}
TASK_TEST = "metadata/tests/transform/shop/big/it"
STARLAKE = {
    "metadata/application.sl.yml": "version: 1\napplication: {}",
    "metadata/env.sl.yml": "env: {schema: raw, least: 100}",
    f"{TASK_TEST}/raw.orders.csv": "id,amount\n1,50\n2,150\n",
    f"{TASK_TEST}/_expected.csv": "id\n2\n",
}


def vulcan(query, expected="[{id: 2}]", more=""):
    test = f"it: {{model: shop.big, inputs: {{raw.orders: {ORDERS}}}, outputs: {{query: {expected}}}}}\n"
    return CONFIG | {"models/big.sql": f"MODEL (name shop.big);\n{query}", "tests/test_big.yaml": test + more}


def jinja(query, *arguments):
    return vulcan(f"JINJA_QUERY_BEGIN;\n{query}\nJINJA_END;", *arguments)


CASES = {
    "a variable": (
        vulcan("SELECT id FROM raw.orders WHERE amount > @least;"),
        [(2, 33, "amount > @least"), (2, 40, ">")],
    ),
    "a macro's argument": (
        vulcan("SELECT id FROM raw.orders WHERE @IF(@strict, amount < 0, amount > @least)"),
        [(2, 58, "amount > @least"), (2, 65, ">")],
    ),
    "a macro's loop": (
        vulcan(
            "SELECT @EACH([id, amount], x -> x * id AS @{x}_2) FROM raw.orders LIMIT 1", "[{id_2: 1, amount_2: 50}]"
        ),
        [(2, 35, "*")],
    ),
    "Jinja's variables": (
        jinja("SELECT id FROM {{ 'raw' }}.orders WHERE amount > {{ var('least') }}"),
        [(3, 41, "amount > {{ var('least') }}"), (3, 48, ">")],
    ),
    "Jinja's branches": (
        jinja(
            "{# It's long. #}{% set n = 2 %}\nSELECT id FROM raw.orders WHERE\n"
            "{% if var('strict') %}\n  amount > 100 AND id > 0\n{% else %}\n  amount > 100\n{% endif %}"
        ),
        [(8, 3, "amount > 100"), (8, 10, ">"), (8, 12, "100")],
    ),
    "branches that cannot be told apart": (
        jinja(
            "SELECT id * id AS id FROM raw.orders {% if true %}WHERE id > 1{% else %}WHERE id > 1{% endif %}",
            "[{id: 4}]",
        ),
        [(3, 11, "*")],
    ),
    "Jinja's loop": (
        jinja(
            "SELECT\n{% for kind in ['a', 'b'] %}\n  SUM(amount) FILTER (kind = '{{ kind }}') AS {{ kind }},\n"
            "{% endfor %}\n  MAX(id) AS id\nFROM raw.orders",
            "[{a: 50, b: 150, id: 2}]",
        ),
        [(5, 3, "SUM"), (7, 3, "MAX")],
    ),
    "a Rivet joint": (
        RIVET | {"joints/big.sql": "-- rivet:name: big\nSELECT id FROM orders WHERE amount > 100"},
        [(2, 29, "amount > 100"), (2, 36, ">"), (2, 38, "100")],
    ),
    "a block of YAML": (
        RIVET
        | {"joints/big.yaml": "name: big\nsql: |\n  SELECT id FROM orders\n  WHERE amount > 100\ntype: sql # it's"},
        [(4, 9, "amount > 100"), (4, 16, ">"), (4, 18, "100")],
    ),
    "quoted YAML": (
        RIVET | {"joints/big.yaml": "{name: big, type: sql, sql: 'SELECT id FROM orders WHERE kind > ''a'''}"},
        [(1, 58, "kind > ''a''"), (1, 63, ">")],
    ),
    "a Rivet filter": (
        RIVET | {"sinks/big.yaml": "name: big\ntype: sink\nupstream: [orders]\nfilter: amount > 100\n"},
        [(4, 9, "amount > 100"), (4, 16, ">"), (4, 18, "100")],
    ),
    "a Starlake task": (
        STARLAKE
        | {
            "metadata/transform/shop/big.sql": "-- SL_PRESQL\nDELETE FROM {{schema}}.orders WHERE amount > 999\n"
            "-- SL_SQL\nSELECT id FROM {{schema}}.orders WHERE amount > ${least}"
        },
        [(4, 40, "amount > ${least}"), (4, 47, ">")],
    ),
    "a Starlake task in YAML": (
        STARLAKE
        | {
            "metadata/transform/shop/big.sl.yml": """
                task:
                  sql: >
                    SELECT id FROM {{schema}}.orders
                    WHERE id > 1
                """
        },
        [(4, 11, "id > 1"), (4, 14, ">"), (4, 16, "1")],
    ),
    "a file from Windows": (
        vulcan("")
        | {
            "models/big.sql": "\ufeffMODEL (name shop.big);\r\n".encode()
            + "SELECT id FROM raw.orders /* größe */ WHERE\tid <> 1\r\n".encode()
        },
        [(2, 45, "id <> 1"), (2, 51, "1")],
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_mutants_are_where_the_user_wrote_them(mutate, by_hand, case):
    files, places = CASES[case]
    mutants = mutate(files)
    assert (mutants.code, mutants.places) == (0, places)
    # Jinja starts Python each time, so one edit has to do there.
    for mutant in list(mutants)[: 1 if "inja" in case or "apart" in case else None]:
        assert mutant["status"] == by_hand(mutant)


def test_steps_that_build_a_starlake_task_are_its_tests(mutate):
    steps = "it: {steps: [{given: {raw.orders: [{id: 1, amount: 100}]}}, {build: shop.big}, {empty: shop.big}]}"
    task = {"metadata/transform/shop/big.sql": "SELECT id FROM {{schema}}.orders WHERE amount > 100"}
    assert mutate(STARLAKE | task).changes("survived") == ["> -> >=", "100 -> 99"]
    mutants = mutate({"veritable.yaml": "", "big.vt.yaml": steps})
    assert mutants.changes("caught") == ["amount > 100 -> TRUE", "> -> >=", "100 -> 99"]


def test_a_starlake_mutant_that_does_not_compile_is_invalid(mutate):
    query = "SELECT DATE '2024-01-03' - CAST(day AS DATE) AS id FROM (SELECT '2024-01-01' AS day)"
    assert mutate(STARLAKE | {"metadata/transform/shop/big.sql": query}).changes("invalid") == ["- -> +"]


def test_each_test_has_the_mutant_in_its_own_rendering(mutate):
    strict = f"strict: {{model: shop.big, vars: {{strict: true, least: 50}}, inputs: {{raw.orders: {ORDERS}}}, "
    strict += "outputs: {query: [{id: 2, n: 1}]}}"
    query = "SELECT id, @IF(@strict, id - 1, id + 1) AS n FROM raw.orders WHERE amount > @least"
    mutants = mutate(vulcan(query, "[{id: 2, n: 3}]", strict))
    assert mutants.changes("caught") == ["- -> +", "1 -> 2", "+ -> -", "1 -> 2", "amount > @least -> TRUE", "> -> >="]


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("bigquery", "SELECT id, ARRAY<INT64>[id][OFFSET(0)] AS n FROM `raw.orders` WHERE amount > 100 # a < b"),
        ("snowflake", "SELECT id, IFF(amount > 100, id, NULL) AS n FROM raw.orders WHERE amount > 100 // a < b"),
        ("mysql", "SELECT id, id AS n FROM raw.orders WHERE amount > 100 AND NOT id <=> NULL"),
        ("postgres", "SELECT id, id::numeric(9, 2) AS n FROM raw.orders WHERE amount > 100"),
        ("spark", "SELECT id, id AS n FROM raw.orders WHERE `amount` > 100"),
    ],
)
def test_other_dialects(mutate, dialect, query):
    mutants = mutate(
        vulcan(query, "[{id: 2, n: 2}]") | {"config.yaml": f"model_defaults: {{dialect: {dialect}}}"}, "-j1"
    )
    assert mutants.code == 0
    assert "> -> >=" in mutants.changes("survived")
    assert any(change.endswith("> 100 -> TRUE") for change in mutants.changes("caught"))
    assert mutants.changes("invalid") == []
