"""Where tests come from, and which of them run."""

import sqlite3
from contextlib import closing

import pytest

COLUMNS = ["TestName", "FirstDataSource", "first_query", "Expectation", "Expected Row Count", "SecondQuery"]
ROWS = [
    ["three", "shop", "FROM orders", "set row count", 3, None],
    ["none", "SHOP", "FROM orders", "set is empty", None, None],
]
VERDICTS = {"three": "passed", "none": "failed"}


def kept_in(cat, provider, connection, query):
    entry = {"Provider": provider, "Connection string": connection, "Query": query}
    return cat.write(get_list_of_tests_from=[entry]).test()


def test_tests_in_a_sheet(cat):
    cat.workbook({"Checks": [COLUMNS, *ROWS]})
    assert kept_in(cat, "Excel@1", "book.xlsx", "SELECT * FROM [Checks]").statuses == VERDICTS
    assert kept_in(cat, "Excel@2", "book.xlsx", "SELECT * FROM Checks").statuses == VERDICTS


def test_tests_in_a_csv_file(cat):
    lines = [",".join(str(cell or "") for cell in row) for row in [COLUMNS, *ROWS]]
    cat.project.write({"checks/all.csv": "\n".join(lines)})
    assert kept_in(cat, "Csv@1", "checks", "SELECT * FROM [all.csv]").statuses == VERDICTS


def test_tests_in_a_database(cat):
    with closing(sqlite3.connect(cat.project.folder / "checks.db")) as database, database:
        database.execute(f"CREATE TABLE checks ({', '.join(map(repr, COLUMNS))})")
        database.executemany("INSERT INTO checks VALUES (?, ?, ?, ?, ?, ?)", ROWS)
    assert kept_in(cat, "Url@1", "sqlite:checks.db", "SELECT * FROM checks").statuses == VERDICTS


def test_a_list_that_cannot_be_read_is_an_error_of_the_project(cat):
    assert kept_in(cat, "Yaml@1", "absent.yaml", "/tests").code == 2


def test_sources_queries_and_tests_in_another_file(cat):
    lists = """
        data sources:
        - {Name: kept, Provider: Csv@1, Folder: "%FOLDER%"}
        queries:
        - {Name: ids, Data source: kept, Query: "SELECT [id] FROM [orders.csv]"}
        tests:
        - {Name: order %id%, Metadata: ids, Data source: shop, Query: FROM orders WHERE id = %id% AND total > 0,
           Expectation: set is not empty}
        """
    cat.project.write({"lists.yaml": lists})
    root = {
        f"Get list of {what} from": [{"Provider": "Yaml@1", "Connection string": "lists.yaml", "Query": f"/{what}"}]
        for what in ("data sources", "queries", "tests")
    }
    report = cat.write(**root).test(FOLDER="data")
    assert report.statuses == {"order 1": "passed", "order 2": "passed", "order 3": "failed"}


def test_a_variable_that_is_not_set_stays_as_written(cat):
    project = cat.write(cat.one("set is not empty", "FROM orders WHERE customer LIKE '%nn%' AND id = %ID%"))
    assert [project.test(**variables).statuses["t0"] for variables in ({"ID": "1"}, {"ID": "2"}, {})] == [
        "passed",
        "failed",
        "error",
    ]


@pytest.mark.parametrize(
    ("query", "statuses"),
    [
        ("SELECT 'a' AS x UNION ALL SELECT NULL", {"<a>": "passed", "<>": "passed"}),
        ("SELECT 'a' AS x WHERE false", {"<%x%>": "error"}),
        ("FROM nowhere", {"<%x%>": "error"}),
    ],
)
def test_a_template_gives_a_test_for_each_row(cat, query, statuses):
    template = cat.one("set is not empty", Name="<%x%>", Metadata="rows")
    queries = [{"Name": "rows", "Data source": "shop", "Query": query}]
    assert cat.write(template, Queries=queries).test().statuses == statuses


@pytest.mark.parametrize(
    ("arguments", "names"),
    [
        (["--tag", "smoke"], ["a", "b"]),
        (["--tag", "smoke", "--exclude-tag", "slow"], ["b"]),
        (["-k", "billing.*"], ["a", "c"]),
        (["shop.cat.yaml::b"], ["b"]),
        (["--tag", "absent"], []),
    ],
)
def test_selection(cat, arguments, names):
    project = cat.write(
        cat.one("set is not empty", Name="a", Suite="Billing", Tags="slow; smoke"),
        cat.one("set is not empty", Name="b", Suite="Stock", Tags="daily,smoke"),
        cat.one("set is not empty", Name="c", test_suite="Billing"),
    )
    report = project.test(*arguments)
    assert (report.code, list(report.statuses)) == (0 if names else 2, names)


def test_names_may_repeat(cat):
    report = cat.write(cat.one("set is empty", Name="a"), cat.one("set is not empty", Name="a"), Threads=2).test()
    assert (report.code, [test["status"] for test in report.document["tests"]]) == (1, ["failed", "passed"])


def test_a_project_with_no_tests_is_not_green(cat):
    assert cat.write().test().code == 2


def test_empty_rows_and_padding_in_a_list_of_tests(cat):
    lines = [
        "Name,Data source,Query,Expectation,Tolerance mode,Ignore case,Second data source,Second query",
        ",,,,,,,",
        "same,shop,SELECT 'a',sets match,\"percent \",\"yes \",shop,SELECT 'A'",
        ",,,,,,,",
    ]
    cat.project.write({"checks/all.csv": "\n".join(lines)})
    assert kept_in(cat, "Csv@1", "checks", "SELECT * FROM [all.csv]").statuses == {"same": "passed"}
