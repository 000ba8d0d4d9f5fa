"""Python joints, TestDef files, and functions that judge rows."""

import textwrap

import pytest

LOANS = "inputs: {loans: [{id: 1, days: 20}, {id: 2, days: 3}], readers: [{id: 7}]}"


def joints(project, bodies, upstream="loans", expected="[{id: 1, days: 20}, {id: 2, days: 3}]"):
    """One joint and one test for each body, under its name. A body starts on line 2 of its file."""
    for name, body in bodies.items():
        project.write(
            {
                f"joints/{name}.py": f"# rivet:upstream: [{upstream}]\n{textwrap.dedent(body).strip()}\n",
                f"tests/{name}.test.yaml": f"name: {name}\ntarget: {name}\n{LOANS}\nexpected: {expected}",
            }
        )
    return project


def test_a_handler_may_take_and_return_every_kind_of_table(rivet):
    bodies = {
        "as_arrow": "def transform(loans): return loans.to_arrow()",
        "as_pandas": "def transform(loans): return loans.to_pandas()",
        "as_material": "def transform(loans): return loans",
        "as_reference": "def transform(loans): return loans.materialized_ref",
        "awaited": "async def transform(loans): return loans",
        "described": """
            from rivet_core.models import Material
            from rivet_core.strategies import MaterializedRef

            def transform(loans):
                assert isinstance(loans, Material) and isinstance(loans, MaterializedRef)
                assert (loans.name, loans.columns, loans.num_rows, loans.row_count) == ("loans", ["id", "days"], 2, 2)
                assert [column.type for column in loans.schema.columns] == ["int64", "int64"]
                return loans
            """,
        "with_context": """
            from rivet_core.context import RivetContext

            def transform(loans, context: RivetContext):
                assert context.joint_name == "with_context"
                context.logger.info("running")
                return loans
            """,
    }
    assert joints(rivet, bodies).test().statuses == dict.fromkeys(bodies, "passed")


def test_several_upstreams_arrive_as_a_dict_in_their_order(rivet):
    body = """
        import pyarrow as pa

        def transform(inputs):
            return pa.table({"name": list(inputs), "size": [rows.num_rows for rows in inputs.values()]})
        """
    expected = "[{name: readers, size: 1}, {name: loans, size: 3}]"
    report = joints(rivet, {"sizes": body}, "readers, loans", expected).test()
    assert report.problems == {"sizes": "sizes: 1 row changed: `size` is 2, expected 3"}


def test_python_and_sql_joints_form_one_assembly(rivet):
    rivet.write(
        {
            "rules/fees.py": "def charge(lent): return lent.to_pandas().assign(fee=lambda rows: rows.days * 2)",
            "joints/fees.yaml": "{name: fees, type: python, function: 'rules.fees:charge', upstream: [lent]}",
            "joints/total.sql": "SELECT sum(fee) AS total FROM fees",
            "joints/unused.py": "# rivet:upstream: [loans]\nraise SystemExit(1)",
            "tests/a.test.yaml": f"name: it\ntarget: total\nscope: assembly\n{LOANS}\nexpected: [{{total: 46}}]",
        }
    )
    assert rivet.test().statuses == {"it": "passed"}
    assert not list(rivet.folder.rglob("__pycache__"))


def test_python_that_goes_wrong_costs_one_test(rivet):
    bodies = {
        "a_raises": "def transform(loans):\n    print('{half a document')\n    return 1 / 0",
        "b_exits": "def transform(loans): raise SystemExit(0)",
        "c_dies": "import os\ndef transform(loans): os._exit(0)",
        "d_returns_none": "def transform(loans): pass",
        "e_has_no_handler": "def other(loans): pass",
        "f_is_torn": "def transform(:",
        "g_is_sound": "def transform(loans): return loans",
    }
    report = joints(rivet, bodies).test("-j", 1)
    errors = {test["name"]: test["error"] for test in report.document["tests"] if test["status"] != "passed"}
    assert {name: (error["message"], error["line"]) for name, error in errors.items()} == {
        "a_raises": ("ZeroDivisionError: division by zero", 4),
        "b_exits": ("SystemExit: 0", 2),
        "c_dies": ("Python exited with status 0 before it gave a result", 1),
        "d_returns_none": ("joints.d_returns_none:transform returned None, not a table", 1),
        "e_has_no_handler": ("the module joints.e_has_no_handler has no function `transform`", 1),
        "f_is_torn": ("SyntaxError: invalid syntax", 2),
    }
    assert all(error["file"] == f"joints/{name}.py" for name, error in errors.items())
    assert 'File "joints/a_raises.py", line 4, in transform' in errors["a_raises"]["detail"]
    assert report["a_raises"]["output"] == "{half a document\n"
    assert (report.code, report["g_is_sound"]["status"]) == (1, "passed")


def test_a_missing_package_is_named_with_the_interpreter(rivet):
    message = joints(rivet, {"it": "import no_such_package"}).test()["it"]["message"]
    assert message.startswith("Python cannot import `no_such_package`: /")
    assert message.endswith("python does not have it")


def test_testdefs_run_beside_yaml_tests_and_extend_them(rivet):
    rivet.write(
        {
            "tests/a.test.yaml": "name: from_python\nextends: typed\n---\nname: base\ntarget: lent\n" + LOANS,
            "tests/deep/test_loans.py": """
                import datetime
                import decimal

                from rivet_core.testing.models import TestDef

                ROW = {"fee": decimal.Decimal("1.10"), "due": datetime.date(2025, 3, 1), "answer": "no", "ids": [1]}
                any_name = TestDef(name="typed", target="lent", inputs={"loans": {"rows": [ROW]}}, expected=[ROW])
                listed = [
                    TestDef(name=f"first_{id}", target="lent", extends="base", expected=[{"id": id}, {"id": 2}])
                    for id in (1, 5)
                ]
                misspelt = TestDef(name="misspelt", target="lent", expeted=[])
                """,
        }
    )
    report = rivet.test()
    assert set(report.statuses) == {"from_python", "base", "typed", "first_1", "first_5", "misspelt"}
    assert report.problems == {
        "first_5": "lent: 1 row changed: `id` is 1, expected 5",
        "misspelt": "unknown key `expeted` in a test",
    }
    assert (report["typed"]["id"], report["typed"]["line"]) == ("tests/deep/test_loans.py::typed", 7)


def test_a_testdef_is_not_lost_when_its_variable_is_used_again(rivet):
    rivet.write(
        {
            "tests/test_loans.py": """
                from rivet_core.testing.models import TestDef

                test = TestDef(name="wrong", target="lent", inputs={"loans": [{"id": 1}]}, expected=[{"id": 2}])
                test = TestDef(name="right", target="lent", inputs={"loans": [{"id": 1}]}, expected=[{"id": 1}])
                """
        }
    )
    assert rivet.test().statuses == {"wrong": "failed", "right": "passed"}


def test_a_testdef_file_that_raises_is_a_discovery_error(rivet):
    rivet.write(
        {
            "tests/a.test.yaml": f"name: sound\ntarget: lent\n{LOANS}",
            "tests/test_loans.py": "from rivet_core.testing.models import TestDef\nraise ValueError('torn')",
            "tests/test_for_pytest.py": "raise ValueError('never imported')",
        }
    )
    report = rivet.test()
    assert (report.code, report.statuses) == (2, {"sound": "passed"})
    assert [(error["message"], error["file"], error["line"]) for error in report.document["errors"]] == [
        ("ValueError: torn", "tests/test_loans.py", 2)
    ]
    assert rivet.test("tests/a.test.yaml").code == 0


@pytest.fixture
def judges(rivet):
    return rivet.write(
        {
            "checks/sizes.py": """
                from rivet_core.testing.models import ComparisonResult

                def at_least(actual, expected):
                    message = f"{actual.num_rows} against {expected.num_rows}"
                    return ComparisonResult(passed=actual.num_rows >= expected.num_rows, message=message)

                def undecided(actual, expected):
                    return "yes"

                def talkative(table):
                    return ComparisonResult(False, "not as in postgresql://ada:Tu1ip@dwh/shop")

                def single(table):
                    return ComparisonResult(table.num_rows == 1, "more than one")
                """
        }
    )


def test_a_custom_function_decides_the_verdict(judges):
    tests = {"holds": ("at_least", 1), "refuses": ("at_least", 3), "vague": ("undecided", 1), "gone": ("gone", 1)}
    for name, (function, rows) in tests.items():
        body = f"compare: custom\ncompare_function: checks.sizes.{function}\nexpected: {[{'id': 9}] * rows}"
        judges.write({f"tests/{name}.test.yaml": f"name: {name}\ntarget: lent\n{LOANS}\n{body}"})
    report = judges.test()
    assert report.statuses == {"holds": "passed", "refuses": "failed", "vague": "error", "gone": "error"}
    assert report.problems == {
        "refuses": "lent: 2 against 3",
        "vague": "checks.sizes.undecided returned 'yes', not a result whose `passed` is True or False",
        "gone": "the module checks.sizes has no function `gone`",
    }


def test_a_custom_assertion_may_be_a_function(judges, judge):
    result = judge(LOANS, joint="-- rivet:assert: custom(function=checks.sizes:single)\nSELECT * FROM loans")
    assert (result["status"], result["message"].partition(" of lent: ")[2]) == ("failed", "more than one")


def test_a_functions_message_shows_no_password(judges, judge):
    result = judge(LOANS, joint="-- rivet:assert: custom(function=checks.sizes:talkative)\nSELECT * FROM loans")
    assert result["message"].endswith("not as in postgresql://ada:***@dwh/shop")
    assert "Tu1ip" not in judges.run("-v").stdout
