"""What a CSV file's types are guessed to be must not hide a difference."""

import pytest


def verdict(project, first, second):
    return project.write({"a.csv": f"v\n{first}\n", "b.csv": f"v\n{second}\n"}).diff("a.csv", "b.csv").returncode


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("01-02-24", "2001-02-24"),
        ("2024-01-01 10:00:00.1234567", "2024-01-01 10:00:00.1234568"),
        ("0x10", "16"),
        ("0b11", "3"),
        ("+33123456789", "33123456789"),
        ("0x10\n1.5", "16\n1.5"),
        ("12345678.001", "12345678.002"),
        ("0.0000000001", "0.0"),
        ("99999999.9999999", "99999999.9999998"),
        ("123456789.12345678", "123456789.12345679"),
        ("0.12345678901234567890", "0.12345678901234567891"),
        ("0E-8\n1234567.001", "0E-8\n1234567.002"),
        ("1e-7\n1234567890123456.01", "1e-7\n1234567890123456.02"),
        ("1e3\n12345678901234567891", "1e3\n12345678901234567892"),
        ("NaN\n1234567890123456.01", "NaN\n1234567890123456.02"),
        ("1e300\n12345678901234567891", "1e300\n12345678901234567892"),
        ("12E345", "13E999"),
        ("12E-400", "0"),
    ],
)
def test_values_that_are_written_differently_differ(project, first, second):
    assert (verdict(project, first, first), verdict(project, first, second)) == (0, 1)


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("10.5\n-.5\n3", " 10.500\n-0.5 \n3."),
        ("+5\n+1234567.5", "5\n1234567.5"),
        ("0.30000000000000004", "0.3"),
        ("1.5e3\nNaN", "1500\nnan"),
        ("0E-8\n-1.25e+3\n1234567890123456.01", "0\n-1250\n1234567890123456.010"),
        ("3.0000000000000004e-05", "0.00003"),
        ("1.7976931348623157e308\n-inf", "1.797693134862315e+308\n-Infinity"),
        ("1e300\n1e-300", "10e299\n0.1e-299"),
    ],
)
def test_one_number_has_many_spellings(project, first, second):
    assert verdict(project, first, second) == 0


def test_fractions_add_up_exactly(project):
    project.write({"a.csv": "v\n0.1\n0.2\n", "b.csv": "v\n123456789012.25\n"})
    assert project.diff("a.csv::SELECT sum(v) = 0.3 AS v FROM a", "b.csv::SELECT v * v > 0 AS v FROM b").returncode == 0


def test_a_file_of_one_line_break_is_not_an_empty_set(project):
    done = project.write({"a.csv": b"\r\n"}).diff("a.csv", "a.csv")
    assert done.returncode == 2
    assert "the file is empty" in done.stdout
