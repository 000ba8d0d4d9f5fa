"""Each of Vulcan's built-in audits, on rows that it just accepts and on rows that it just refuses."""

import pytest

UUID = "123E4567-e89b-12d3-a456-426614174000"
# Rows are `a b` in numbers, or one text `s`; `-` is NULL.
CASES = [
    ("not_null(columns := (a, b))", "1 1", "1 1; 1 -"),
    ("not_null(columns := ('a'))", "1 -", "- 1"),
    ("not_null(columns := [a], condition := b > 1 OR b = 0)", "- 1", "- 0"),
    ("unique_values(columns := (a))", "1 1; 2 1; - 1", "- 1; - 2"),
    ("unique_values(columns := (a, b))", "1 1; 2 2", "1 1; 2 1"),
    ("unique_combination_of_columns(columns := (a, b))", "1 1; 1 2", "1 -; 1 -"),
    ("forall(criteria := (a > 0, a < b OR b = 0))", "1 2; 5 0; - -", "2 2"),
    ("accepted_values(column := a, is_in := (1, 2))", "1 0; - 0", "3 0"),
    ("accepted_values(column := s, is_in := ['x', 'it''s'])", ["it's"], ["y"]),
    ("not_accepted_values(column := a, is_in := (1))", "2 0; - 0", "1 0"),
    ("number_of_rows(threshold := 1)", "1 1; 1 1", "1 1"),
    ("not_null_proportion(column := a, threshold := 0.5)", "1 1; 1 1; - 1", "1 1; - 1"),
    ("at_least_one(column := a)", "", "- 1"),
    ("not_constant(column := a)", "1 1; 2 1", "1 1; 1 2; - 3"),
    ("accepted_range(column := a, min_v := 1, max_v := 3)", "1 0; 3 0; - 0", "4 0"),
    ("accepted_range(column := a - b, min_v := -1, inclusive := false)", "1 1", "1 2"),
    ("string_length_between(column := s, min_v := 2, max_v := 3)", ["ab", "äöü"], ["a"]),
    ("string_length_equal(column := s, v := 2)", ["ab", None], ["abc"]),
    ("mean_in_range(column := a, min_v := 1.5)", "1 0; 2 0", "1 0; 1 0; 2 0"),
    ("stddev_in_range(column := a, max_v := 1.5)", "1 0; 3 0", "1 0; 5 0"),
    ("sequential_values(column := a)", "2 0; 1 0; 3 0", "1 0; 3 0"),
    ("sequential_values(column := a, interval := 2)", "1 0; 3 0", "1 0; 1 0"),
    ("mutually_exclusive_ranges(lower_bound_column := a, upper_bound_column := b)", "1 2; 2 4", "1 3; 2 4"),
    (
        "mutually_exclusive_ranges(lower_bound_column := a, upper_bound_column := b, partition_clause := a)",
        "1 3; 2 4",
        "2 1",
    ),
    ("not_empty_string(column := s)", [" ", None], [""]),
    ("valid_uuid(column := s)", [UUID], [UUID.replace("-12d3", "-72d3")]),
    ("valid_email(column := s)", ["a.b+c@d-e.io"], ["a@b"]),
    ("valid_url(column := s)", ["ftp://a.io/s"], ["http://ab c"]),
    ("valid_http_method(column := s)", ["PATCH"], ["GOT"]),
    ("match_regex_pattern_list(column := s, patterns := ('^a.*', '.*z$'))", ["ab", "yz"], ["za"]),
    ("not_match_regex_pattern_list(column := s, patterns := ('^a.*', '.*z$'))", ["za"], ["yz"]),
    ("match_like_pattern_list(column := s, patterns := ('a%', '_z'))", ["ab", "yz"], ["xyz"]),
    ("not_match_like_pattern_list(column := s, patterns := ('a%', '_z'))", ["xyz"], ["yz"]),
    ("z_score(column := a, threshold := 1.4)", "1 0; 2 0; 3 0", "1 0; 1 0; 1 0; 9 0"),
    (
        "kl_divergence(source_column := a, target_column := b, threshold := 0.2)",
        "1 1; 1 2; 1 1; 2 2",
        "1 1; 1 2; 1 2; 2 2",
    ),
    ("kl_divergence(source_column := a, target_column := b, threshold := 9)", "1 2; 2 1", "1 1; 2 1"),
    ("chi_square(column_a := a, column_b := b, critical_value := 1.9)", "1 1; 1 1; 2 2; 2 2", "1 1; 1 2; 2 1; 2 2"),
    (
        "chi_square(column_a := a, column_b := b, critical_value := 1.9, dependent := false)",
        "1 1; 1 2; 2 1; 2 2",
        "1 1; 1 1; 2 2; 2 2",
    ),
]


def table(name, rows):
    if isinstance(rows, list):
        values = ["NULL, NULL, " + ("NULL" if text is None else "'" + text.replace("'", "''") + "'") for text in rows]
    else:
        values = [", ".join([*row.replace("-", "NULL").split(), "NULL"]) for row in rows.split(";") if row]
    return f"CREATE TABLE main.{name} (a INT, b INT, s TEXT);" + "".join(
        f"INSERT INTO main.{name} VALUES ({row});" for row in values
    )


@pytest.mark.parametrize(
    ("engine", "dialect"),
    [
        ("duckdb", "duckdb"),
        ("postgres", "postgres"),
        ("sqlite", "duckdb"),
        *(("duckdb", other) for other in ("snowflake", "bigquery", "spark", "mysql")),
    ],
)
def test_each_accepts_and_refuses(project, database, audit, engine, dialect):
    tables, expected = {}, {}
    for index, (written, *rows) in enumerate(CASES):
        call = written.replace("'it''s'", "'it\\'s'") if dialect in ("bigquery", "spark") else written
        for verdict, own in zip(("passed", "failed"), rows, strict=True):
            name = f"{verdict}_{index}"
            tables[name] = own
            project.write({f"models/{name}.sql": f"MODEL (name main.{name}, audits ({call}));\nSELECT 1"})
            expected[f"main.{name}/{call}"] = verdict
    project.write({"config.yaml": f"model_defaults: {{dialect: {dialect}}}"})
    report = audit("--source", database(engine, "".join(table(*pair) for pair in tables.items())))
    assert {name: report[name]["message"] for name, status in report.statuses.items() if status != expected[name]} == {}
    assert (report.code, report.statuses) == (1, expected)


FAULTS = {
    "not_nul(columns := (a))": "there is no audit `not_nul`",
    "not_null(column := a)": "the audit not_null needs the argument `columns`",
    "not_null(a)": "an argument of the audit not_null has no name: a",
    "not_null(columns := ())": "the argument `columns` of the audit not_null is an empty list",
    "not_null(columns := (a), conditon := b > 1)": "the audit not_null has no argument `conditon`",
    "accepted_range(column := a)": "the audit accepted_range needs `min_v` or `max_v`",
    "accepted_range(column := a, max_v := @cap)": "the variable @cap is not defined",
    "not_null_non_blocking(columns := (c))": (
        'the source: Binder Error: Referenced column "c" not found in FROM clause!'
    ),
}


def test_a_faulty_call_is_an_error_at_its_line(project, database, audit):
    header = "MODEL (name main.t, audits (\n" + ",\n".join(FAULTS) + "));\nSELECT 1"
    project.write({"config.yaml": "model_defaults: {dialect: duckdb}", "models/t.sql": header})
    report = audit("--source", database("duckdb", table("t", "1 1")))
    found = [(test["status"], test["message"], test["error"]["line"]) for test in report.document["tests"]]
    assert found == [("error", message, line) for line, message in enumerate(FAULTS.values(), 2)]
