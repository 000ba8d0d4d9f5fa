"""A small dbt project, and the pieces from which tests of it are written."""

SHOP = {
    "dbt_project.yml": "name: shop\nprofile: shop\n",
    "profiles.yml": "shop: {target: dev, outputs: {dev: {type: duckdb, path: shop.duckdb}}}",
    "models/sources.yml": "sources: [{name: till, tables: [{name: sales}, {name: items}]}]",
    "models/sales.sql": """
        select id::int as id, item::varchar as item, price::decimal(8, 2) as price, day::date as day
        from {{ source('till', 'sales') }}
        """,
}
SALES = "{{ ref('sales') }}"
ITEMS = "{{ source('till', 'items') }}"


def given(call, rows):
    return f'{{input: "{call}", rows: {rows}}}'


def sales(rows):
    return given("ref('sales')", rows)


def items(rows):
    return given("source('till', 'items')", rows)


def place(result):
    return f"{result['error']['file']}:{result['error']['line']}"


def one_value(name, model, value=1, more=""):
    """An entry of `unit_tests` for a model without inputs."""
    return f"- {{name: {name}, model: {model}, given: [], expect: {{rows: [{{v: {value}}}]}}, {more}}}\n"
