"""Inputs, mocks, setup scripts and selection."""

import pytest

LEVELS = [f"metadata/tests/transform{below}" for below in ("", "/shop", "/shop/orders", "/shop/orders/it")]
PEOPLE = """
    table:
      pattern: x
      attributes: [{name: ref, rename: id, type: int}, {name: note, ignore: true}, {name: code}]
    """


def test_all_inputs_form_one_load_in_the_order_of_their_names(lake):
    lake.table("name: id", metadata="writeStrategy: {type: OVERWRITE}", pattern=r".*\.csv")
    files = {"_incoming.b.csv": "id\nb", "a.csv": "id\na", "c.csv": "id\nc", "shop.orders.csv": "id\nold"}
    assert lake.rows(files) == [("a",), ("b",), ("c",)]


def test_a_lone_file_named_after_the_table_is_the_input_and_not_initial_data(lake):
    assert lake.table("name: id", pattern=".*").rows({"shop.orders.csv": "id\n1"}) == [("1",)]


def test_the_pattern_must_match_the_whole_name(lake):
    lake.table("name: id", pattern=r"orders\.csv")
    assert lake.rows({"orders.csv": "id\n1", "orders.csv.bak": "id\n2", "old_orders.csv": "id\n3"}) == [("1",)]


@pytest.mark.parametrize("name", ["orders[1].csv", "orders*.csv", "orders 'a'.csv", "orders.csv.gz"])
def test_a_files_name_is_only_a_name(lake, name):
    lake.table("name: id", pattern=r"orders[^1].*")
    assert lake.rows({name: "id\n1", "orders1.csv": "id\n2"}) == [("1",)]


@pytest.mark.parametrize("depth", range(4))
def test_the_deepest_mock_replaces_the_others(lake, depth):
    lake.write({f"{level}/crm.people.csv": "id\n9" for level in LEVELS[:depth]})
    lake.write({f"{LEVELS[depth]}/crm.people.json": '{"id": 1}'})
    assert lake.task("FROM crm.people").rows({}) == [("1",)]


@pytest.mark.parametrize(
    ("name", "content", "row"),
    [
        ("csv", "code,id\n007,1", ("1", "007")),
        ("csv", "a,b,c\n1,x,007", ("1", "007")),
        ("csv", "a,b\n1,007", ("1", "007")),
        ("csv", "1,1", ("1", "1")),
        ("csv", "null,,007", (None, "007")),
        ("csv", "id,code\n,", (None, "")),
        ("csv", "id,code\nnull,null", (None, None)),
        ("json", '{"code": "007", "surplus": 1}', (None, "007")),
        ("jsonl", '{"id": 1}', ("1", None)),
    ],
)
def test_a_mock_of_a_declared_table_has_its_columns(lake, name, content, row):
    lake.write({"metadata/load/crm/people.sl.yml": PEOPLE}).task("FROM crm.people")
    assert lake.rows({f"crm.people.{name}": content}) == [row]


def test_a_csv_mock_without_a_header_keeps_its_first_row(lake):
    lake.write({"metadata/load/crm/people.sl.yml": PEOPLE}).task("FROM crm.people")
    assert lake.rows({"crm.people.csv": "1,x,a\n2,x,b"}) == [("1", "a"), ("2", "b")]


@pytest.mark.parametrize(("content", "line"), [("id,code\n1,a\n1.5,b", 3), ("cod,id\na,1", 1)])
def test_a_mock_that_does_not_fit_is_an_error_at_its_line(lake, content, line):
    lake.write({"metadata/load/crm/people.sl.yml": PEOPLE}).task("FROM crm.people")
    assert lake.error({"crm.people.csv": content})[:2] == (f"{lake.TRANSFORM}/crm.people.csv", line)


def test_a_mock_may_be_nested(lake):
    lake.table("name: to, type: struct, attributes: [{name: zip, type: int}]", metadata="format: JSON")
    files = {"shop.orders.json": '{"to": {"zip": 1}}', "orders.json": '{"to": {"zip": 2}}'}
    assert lake.rows(files) == [("{'zip': 1}",), ("{'zip': 2}",)]


def test_two_mocks_of_a_table_in_one_folder_are_an_error(lake):
    assert lake.task("FROM a.b").error({"a.b.csv": "id\n1", "a.b.json": "[]"})[2] == "a.b.csv holds the rows of a.b too"


def test_setup_scripts_run_outermost_first_and_after_the_mocks(lake):
    lake.write({f"{level}/setup.sql": f"UPDATE a.b SET v = v || '{depth}';" for depth, level in enumerate(LEVELS)})
    assert lake.task("FROM a.b").rows({"a.b.csv": "v\nx", "_draft.sql": "nonsense"}) == [("x0123",)]


def test_a_setup_script_that_fails_is_an_error(lake):
    place = lake.task("SELECT 1 AS v").error({"setup.sql": "SELECT 1;\nDELETE FROM nosuch;"})[:2]
    assert place == (f"{lake.TRANSFORM}/setup.sql", 2)


def test_a_setup_script_may_read_the_projects_files(lake):
    lake.write({"data/a.csv": "v\n1"}).task("FROM shop.a")
    script = "CREATE SCHEMA IF NOT EXISTS shop; CREATE TABLE shop.a (v INT); COPY shop.a FROM 'data/a.csv';"
    assert lake.rows({"setup.sql": script}) == [("1",)]


@pytest.mark.parametrize(
    "script",
    [
        "COPY (SELECT 1) TO 'written.csv'",
        "COPY (FROM a.b) TO 'written.csv'",
        "COPY a.b TO 'written.csv'",
        "EXPLAIN ANALYZE COPY a.b TO 'written.csv'",
        "WITH c AS (COPY a.b TO 'written.csv') SELECT 1",
        "EXPORT DATABASE 'written'",
        "ATTACH 'written.db'",
        "SET profile_output = 'written.json'",
        "FROM enable_logging(storage = 'file', storage_path = 'written')",
    ],
)
def test_a_setup_script_cannot_write_a_file(lake, script):
    assert lake.task("FROM a.b").attempt({"a.b.csv": "v\n1", "setup.sql": script})["status"] == "error"
    assert list(lake.project.folder.parent.rglob("written*")) == []


@pytest.mark.parametrize(
    ("script", "use"),
    [
        ("CREATE TABLE left_over AS SELECT 1", "FROM left_over"),
        ("CREATE TEMP TABLE left_over AS SELECT 1", "FROM left_over"),
        ("CREATE TEMP MACRO left_over() AS 1", "SELECT left_over()"),
        ("CREATE TABLE memory.main.left_over AS SELECT 1", "FROM memory.main.left_over"),
        ("CREATE TYPE left_over AS INT", "SELECT 1::left_over"),
    ],
)
def test_nothing_that_a_script_makes_outlives_its_test(lake, script, use):
    lake.task("SELECT 1 AS v")
    for name, sql in [("a", script), ("b", use)]:
        lake.write({f"{LEVELS[2]}/{name}/setup.sql": sql, f"{LEVELS[2]}/{name}/_expected.csv": "v\n1"})
    assert lake.project.test("-j", 1).statuses["b"] == "error"


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        ("", "a b c d"),
        ("--load", "a b c"),
        ("--transform", "d"),
        ("--load --transform", "a b c d"),
        ("--domain crm", "c"),
        ("--table orders", "a b"),
        ("--test b --table orders", "b"),
        ("--domain * --test d", "d"),
        ("metadata/tests/load/shop/orders/a", "a"),
        ("metadata/tests/load/shop/orders/a/_expected.csv", "a"),
        ("metadata/load/crm/people.sl.yml", "c"),
        ("--table order", ""),
        ("--transform --domain crm", ""),
    ],
)
def test_selection(lake, arguments, names):
    table = "table: {pattern: in.csv, attributes: [{name: v}]}"
    lake.write({lake.TABLE: table, "metadata/load/crm/people.sl.yml": table})
    lake.write({"metadata/transform/shop/sums.sql": "SELECT 1 AS v"})
    for test in ["load/shop/orders/a", "load/shop/orders/b", "load/crm/people/c", "transform/shop/sums/d"]:
        lake.write({f"metadata/tests/{test}/{name}.csv": "v\n1" for name in ("in", "_expected")})
    report = lake.project.test(*arguments.split())
    assert (report.code, sorted(report.statuses)) == (0 if names else 2, names.split())


def test_a_setup_script_may_create_the_targets_schema(lake):
    script = "CREATE SCHEMA shop; CREATE TABLE shop.a AS SELECT 1 AS v"
    assert lake.task("FROM shop.a").rows({"setup.sql": script}) == [("1",)]


@pytest.mark.parametrize("name", ["expected.csv", "order.csv"])
def test_a_file_of_rows_that_nothing_reads_gets_a_warning(orders, name):
    result = orders.attempt({"orders.csv": "id\n1", name: "id\n2"})
    assert [warning["file"] for warning in result.get("warnings", [])] == [f"{orders.LOAD}/{name}"]


def test_expected_rows_are_never_an_input(lake):
    lake.table("name: id", pattern=r".*\.csv")
    assert lake.judge({"in.csv": "id\n", "_Expected.csv": "id\n1"})["message"] == "shop.orders: 1 row missing"


def test_a_checks_files_may_differ_in_letter_case(orders):
    files = {"orders.csv": "id;item\n1;pen", "_expected_ids.CSV": "id\n1", "_Expected_Ids.SQL": "id"}
    assert orders.judge(files)["status"] == "passed"


def test_the_deepest_mock_counts_under_either_name_of_a_renamed_table(lake):
    lake.write({"metadata/load/crm/people.sl.yml": "table: {rename: folk, pattern: x, attributes: [{name: v}]}"})
    lake.write({f"{LEVELS[0]}/crm.people.csv": "v\nouter"}).task("FROM crm.folk")
    assert lake.rows({"crm.folk.csv": "v\nown"}) == [("own",)]


@pytest.mark.parametrize("name", ["Load", "loads"])
def test_tests_in_a_misspelt_folder_are_not_lost(lake, name):
    lake.task("SELECT 1 AS v").rows({})
    report = lake.write({f"metadata/tests/{name}/a/b/c/_expected.csv": "v\n1"}).project.test()
    assert (report.code, report.document["errors"][0]["hint"]) == (2, "did you mean `load`?")


def test_a_definition_with_another_extension_gets_a_warning(lake):
    lake.task("SELECT 1 AS v").write({f"{lake.TASK}.sl.yaml": "task: {}"}).rows({})
    assert "its name does not end in .sl.yml" in lake.project.run().stdout


def test_what_is_quoted_in_a_mocks_header_is_no_separator(lake):
    assert lake.task("FROM a.b").rows({"a.b.csv": 'id;"x, y, z"\n1;2'}) == [("1", "2")]
