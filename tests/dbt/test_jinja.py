"""Templates: macros, packages, variables, introspection, and where an error points."""

import hashlib

import pytest
from dbt.shop import ITEMS, SALES, given, items, place, sales


def test_macros_return_values_and_dispatch_by_adapter(judge, shop):
    shop.write(
        {
            "macros/a.sql": """
                {% macro doubles(values) %}
                  {% set found = [] %}
                  {% for value in values %}
                    {% if value > 2 %}{% break %}{% endif %}{% do found.append(value * 2) %}
                  {% endfor %}
                  {{ return(found) }}
                {% endmacro %}
                {% macro mark() %}{{ return(adapter.dispatch('mark')()) }}{% endmacro %}
                {% macro default__mark() %}'any'{% endmacro %}
                {% macro duckdb__mark() %}'duck'{% endmacro %}
                {% macro broken() %}{% if %}{% endmacro %}
                """
        }
    )
    assert (
        judge("select {{ doubles([1, 2, 3]) | join(' + ') }} as v, {{ shop.mark() }} as w", "[{v: 6, w: duck}]")
        == "passed"
    )


def test_a_variable_comes_from_the_test_then_the_flag_then_the_project(judge, shop):
    sql, flags = "select {{ var('n') }} as v", ["--vars", "{n: 2}"]
    assert judge(sql, "[]")["message"] == "the variable `n` is not set"
    shop.write({"dbt_project.yml": "{name: shop, profile: shop, vars: {shop: {n: 1}}}"})
    assert judge(sql, "[{v: 1}]") == "passed"
    assert judge(sql, "[{v: 2}]", flags=flags) == "passed"
    assert judge(sql, "[{v: 3}]", flags=flags, more="overrides: {vars: {n: 3}}") == "passed"


def test_an_environment_variable_is_never_stale(judge):
    sql = "select {{ env_var('SHOP_N', 1) }} as v"
    assert judge(sql, "[{v: 1}]") == "passed"
    assert judge(sql, "[{v: 2}]", SHOP_N="2") == "passed"
    assert judge(sql, "[{v: 3}]", SHOP_N="3") == "passed"
    assert judge(sql, "[{v: 4}]", SHOP_N="3", more="overrides: {env_vars: {SHOP_N: 4}}") == "passed"
    assert judge(sql, "[{v: 1}]") == "passed"


def test_a_warm_run_starts_no_python_and_sees_a_changed_macro(judge, shop):
    shop.write({"macros/n.sql": "{% macro n() %}1{% endmacro %}"})
    sql, rows = f"select id + {{{{ n() }}}} as v from {SALES}", sales("[{id: 1}]")
    assert judge(sql, "[{v: 2}]", rows) == "passed"
    assert judge(sql, "[{v: 2}]", rows, VERITABLE_PYTHON="/bin/false") == "passed"
    shop.write({"macros/n.sql": "{% macro n() %}2{% endmacro %}"})
    assert judge(sql, "[{v: 2}]", rows)["status"] == "failed"


def test_an_override_replaces_a_macro_and_a_slip_in_its_name_is_an_error(judge):
    sql = "select {{ dbt.current_timestamp() }}::date as v"
    assert (
        judge(sql, "[{v: 2024-03-01}]", more="overrides: {macros: {current_timestamp: \"'2024-03-01'\"}}") == "passed"
    )
    slip = judge(sql, "[]", more="overrides: {macros: {current_timestmp: 1}}")
    assert slip["error"]["hint"] == "did you mean `current_timestamp`?"


@pytest.mark.parametrize("folder", ["dbt_packages/tools", "vendor/tools"])
def test_a_package_gives_macros_and_models_and_its_tests_do_not_run(judge, shop, folder):
    shop.write(
        {
            "packages.yml": "packages: [{local: vendor/tools}]"
            if "vendor" in folder
            else "packages: [{package: a/tools}]",
            f"{folder}/dbt_project.yml": "name: kit",
            f"{folder}/macros/m.sql": "{% macro one() %}{{ adapter.dispatch('one', 'kit')() }}{% endmacro %}"
            "{% macro default__one() %}1{% endmacro %}",
            f"{folder}/models/units.sql": "select 1::int as size",
            f"{folder}/models/units.yml": "unit_tests: [{name: theirs, model: units, given: [], expect: {rows: []}}]",
        }
    )
    sql, rows = (
        "select size + {{ kit.one() }} as v from {{ ref('kit', 'units') }}",
        given("ref('units')", "[{size: 5}]"),
    )
    assert judge(sql, "[{v: 6}]", rows) == "passed"
    assert list(shop.test().statuses) == ["t"]
    shop.write({"macros/mine.sql": "{% macro duckdb__one() %}10{% endmacro %}"})
    assert judge(sql, "[{v: 15}]", rows) == "passed"


def test_a_missing_package_stops_only_what_calls_it(judge):
    result = judge("select\n{{ dbt_date.today() }} as v", "[]")
    assert (place(result), "dbt deps" in result["error"]["hint"]) == ("models/m.sql:2", True)
    assert "`dbt_date` is not installed" in result["message"]
    assert (
        judge("select {{ dbt_date.today() }} as v", "[{v: 1}]", more="overrides: {macros: {dbt_date.today: 1}}")
        == "passed"
    )


def test_the_usual_macros_of_dbt_utils_need_no_package(judge):
    key = hashlib.md5(b"1-_dbt_utils_surrogate_key_null_").hexdigest()
    sql = "select {{ dbt_utils.generate_surrogate_key(['id', 'item']) }} as k,"
    sql += f" {{{{ dbt_utils.safe_divide('1', 'id - 1') }}}} as q from {SALES}"
    assert judge(sql, f"[{{k: '{key}', q: null}}]", sales("[{id: 1}]")) == "passed"
    sql = f"select {{{{ dbt_utils.star(ref('sales'), except=['price', 'day']) }}}} from {SALES}"
    assert judge(sql, "{format: sql, rows: \"select 1 as id, 'a' as item\"}", sales("[{id: 1, item: a}]")) == "passed"
    sql = "{{ dbt_utils.union_relations([ref('sales'), source('till', 'items')]) }}"
    assert (
        judge(sql, "[{id: 1, name: null}, {id: 2, name: cup}]", sales("[{id: 1}]"), items("[{id: 2, name: cup}]"))
        == "passed"
    )
    rows = items("[{id: 1, day: 1}, {id: 1, day: 2}]")
    assert (
        judge("{{ dbt_utils.deduplicate(source('till', 'items'), 'id', 'day desc') }}", "[{day: 2}]", rows) == "passed"
    )


def test_a_templates_query_is_answered_from_each_tests_own_inputs(judge):
    sql = f"""
        {{% set found = run_query('select name from ' ~ source('till', 'items') ~ ' order by 1') %}}
        {{% set names = found.columns[0].values() if execute else [] %}}
        select '{{{{ names | join('+') }}}}' as v from {ITEMS} limit 1"""
    assert judge(sql, "[{v: a+b}]", items("[{name: b}, {name: a}]")) == "passed"
    assert judge(sql, "[{v: c}]", items("[{name: c}]")) == "passed"


def test_a_template_cannot_reach_python(judge):
    assert "unsafe" in judge("select {{ ''.__class__.__mro__ }}", "[]")["message"]


@pytest.mark.parametrize(
    ("sql", "where", "message"),
    [
        ("{% for n in range(9) %}\n-- {{ n }}\n{% endfor %}\nselect missing", "models/m.sql:4", "missing"),
        ("select 1,\n{{ bad_column() }}", "models/m.sql:2", "nothing_there"),
        ("select\n\n{{ raises() }}", "macros/a.sql:3", "no good"),
        ("select\n{{ rases() }}", "models/m.sql:2", "`rases` is not defined"),
        ("select\n{% if %}", "models/m.sql:2", "Jinja"),
        ("select {{ forever() }}", "macros/a.sql:5", "too deeply"),
    ],
)
def test_an_error_points_at_the_line_that_the_user_wrote(judge, shop, sql, where, message):
    shop.write(
        {
            "macros/a.sql": """
                {% macro bad_column() %}nothing_there{% endmacro %}
                {% macro raises() %}
                  {{ exceptions.raise_compiler_error('no good') }}
                {% endmacro %}
                {% macro forever() %}{{ forever() }}{% endmacro %}
                """
        }
    )
    result = judge(sql, "[]")
    assert place(result) == where
    assert message in result["message"]


def test_verbose_output_and_the_report_show_the_sql_that_ran(judge, shop):
    judge("select {{ 6 * 7 }} as v", "[{v: 1}]")
    assert "select 42 as v" in shop.run("-v", "--report", "site").stdout
    assert "select 42 as v" not in shop.run().stdout
    assert any(b"select 42 as v" in path.read_bytes() for path in (shop.folder / "site").rglob("*.*"))


def test_a_template_can_read_yaml(judge):
    sql = "{% set text %}\nsizes: [1, 2]\nwide: yes\n{% endset %}{% set it = fromyaml(text) %}"
    sql += "select {{ it.sizes | sum }} as v, {{ it.wide is true }} as w"
    assert judge(sql, "[{v: 3, w: true}]") == "passed"


def test_an_override_with_the_projects_name_replaces_a_bare_call(judge, shop):
    shop.write({"macros/five.sql": "{% macro five() %}5{% endmacro %}"})
    assert judge("select {{ five() }} as v", "[{v: 9}]", more="overrides: {macros: {shop.five: 9}}") == "passed"


@pytest.mark.parametrize(
    ("expression", "text"),
    [
        ("var('start').strftime('%b')", "Feb"),
        ("var('all')[0] + modules.datetime.timedelta(days=1)", "2024-03-01"),
        ("var('code')", "8"),
        ("var.has_var('code') ~ var.has_var('other')", "TrueFalse"),
        ("var('other', default=2)", "2"),
        ("modules.pytz.timezone('Asia/Tokyo').localize(modules.datetime.datetime(2024, 1, 1)).utcoffset()", "9:00:00"),
        ("target.threads", "1"),
    ],
)
def test_values_of_the_context(judge, shop, expression, text):
    variables = "{start: 2024-02-01, all: [2024-02-29], code: 010}"
    shop.write({"dbt_project.yml": f"{{name: shop, profile: shop, vars: {variables}}}"})
    assert judge(f"select '{{{{ {expression} }}}}' as v", f"[{{v: '{text}'}}]") == "passed"


def test_a_date_in_the_invocations_variables_is_a_date(judge):
    sql = "select {{ invocation_args_dict.vars.day.year }} as v"
    assert judge(sql, "[{v: 2024}]", flags=["--vars", "{day: 2024-01-02}"]) == "passed"
