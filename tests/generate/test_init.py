import pytest
import yaml


def files_of(project):
    return {str(path.relative_to(project.folder)): path.read_text() for path in project.folder.rglob("*.*")}


@pytest.mark.parametrize("dialect", [(), ("--dialect", "snowflake")])
def test_a_new_project_has_a_test_that_can_fail(project, dialect):
    assert "cd 'my shop'" in project.veritable("init", "my shop", *dialect).stdout
    assert project.test(cwd="my shop").statuses == {"only_paid_orders_count": "passed"}
    model = project.folder / "my shop/models/example/totals.sql"
    model.write_text(model.read_text().replace("status = 'paid'", "true"))
    assert project.test(cwd="my shop").statuses == {"only_paid_orders_count": "failed"}


@pytest.mark.parametrize(
    ("dialect", "query"),
    [
        ("duckdb", "SELECT * FROM raw.orders"),
        ("duckdb", "SELECT upper(name) AS name FROM raw.people WHERE NOT deleted AND age > 17 AND left_at IS NULL"),
        (
            "postgres",
            """WITH o AS (SELECT * FROM raw.orders WHERE status IN ('paid', 'sent') AND placed >= '2030-01-01')
               SELECT date_trunc('month', placed) AS month, customer_name, SUM(price * qty) AS total
               FROM o JOIN raw.customers c USING (customer_id) WHERE c.email LIKE '%@example.org' GROUP BY 1, 2""",
        ),
        (
            "snowflake",
            """SELECT id, IFF(amount > 5, 'large', 'small') AS size FROM raw.orders
               WHERE created_at > DATEADD(day, -7, CURRENT_DATE) AND id IN (SELECT order_id FROM raw.payments)
               QUALIFY ROW_NUMBER() OVER (PARTITION BY id ORDER BY created_at) = 1""",
        ),
    ],
)
def test_a_folder_of_sql_gets_a_test_of_one_of_its_own_models(project, dialect, query):
    before = files_of(project.write({"sql/a_setup.sql": "DROP TABLE t", "sql/mart/sales.sql": query}))
    assert project.veritable("init", "--dialect", dialect).returncode == 0
    after = files_of(project)
    assert yaml.safe_load(after.pop("veritable.yaml")) == {"dialect": dialect, "models": "sql"}
    test = yaml.safe_load(after.pop("tests/sales.vt.yaml"))["test_sales"]
    assert (test["model"], len(test["outputs"]["query"]), after) == ("mart.sales", 1, before)
    assert project.test().statuses == {"test_sales": "passed"}


def test_sql_that_cannot_be_tested_is_explained_and_gets_the_example(project):
    shown = project.write({"setup.sql": "SELECT to_eur(amount) AS eur FROM orders"}).veritable("init").stdout
    assert "no test could be invented for setup" in shown
    assert project.test().statuses == {"only_paid_orders_count": "passed"}


def test_a_project_is_left_as_it_is(project):
    project.veritable("init")
    before = files_of(project)
    for folder in (".", "models"):
        done = project.veritable("init", cwd=folder)
        assert (done.returncode, files_of(project)) == (0, before)
        assert "is already a project, with 1 test. Nothing was written." in done.stdout


def test_a_project_with_no_test_gets_one_in_its_own_format(vulcan):
    vulcan.model("SELECT id FROM orders").project.veritable("init")
    assert sorted(files_of(vulcan.project)) == ["config.yaml", "models/sales.sql", "tests/test_sales.yaml"]
    assert vulcan.project.test().statuses == {"test_sales": "passed"}


@pytest.mark.parametrize(
    ("files", "arguments", "message"),
    [
        ({}, ("--dialect", "snowflak"), "snowflak"),
        ({"tests/totals.vt.yaml": "# mine"}, (), "tests/totals.vt.yaml already exists"),
        ({"a.txt": ""}, ("a.txt",), "cannot use the folder a.txt"),
    ],
)
def test_a_refusal_leaves_nothing_behind(project, files, arguments, message):
    before = sorted(project.write(files).folder.rglob("*"))
    done = project.veritable("init", *arguments)
    assert (done.returncode, sorted(project.folder.rglob("*"))) == (2, before)
    assert message in done.stderr
