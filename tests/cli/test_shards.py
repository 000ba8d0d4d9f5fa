"""--shard."""

import random

import pytest


@pytest.mark.parametrize("seed", range(4))
def test_the_shards_hold_each_test_once_and_are_even(suite, seed):
    chance = random.Random(seed)
    count = chance.randint(1, 5)
    kinds = ["passes"] * chance.randint(count, 12) + ["skips"] * chance.randint(0, 12)
    tests = {f"t{number}": kind for number, kind in zip(chance.sample(range(99), len(kinds)), kinds, strict=True)}
    project = suite(**tests)
    reports = [project.test("--shard", f"{number}/{count}") for number in range(1, count + 1)]
    assert sorted(name for report in reports for name in report.statuses) == sorted(tests)
    sizes = [len(report.statuses) for report in reports]
    assert (max(sizes) - min(sizes) <= 1, {report.code for report in reports}) == (True, {0})


def test_a_shard_does_not_depend_on_the_order_of_writing(suite):
    assert list(suite(a="passes", b="passes", c="fails").test("--shard", "1/2").statuses) == ["a", "c"]
    assert list(suite(c="fails", a="passes", b="passes").test("--shard", "1/2", "-j", 3).statuses) == ["c", "a"]


def test_the_selection_is_split_and_not_the_project(suite):
    assert list(suite(a1="passes", b1="passes", b2="passes").test("-k", "b", "--shard", "2/2").statuses) == ["b2"]


def test_a_shard_with_nothing_to_run_is_not_green(suite):
    report = suite(a="passes", b="skips").test("--shard", "2/3")
    assert (report.code, report.statuses) == (2, {})
    assert report.problems == {"(project 0)": "shard 2/3 has nothing to run: the selection has 1 test to run"}


def test_every_shard_reports_a_file_that_cannot_be_read(suite):
    project = suite(a="passes", b="passes").write({"b.vt.yaml": "{["})
    assert [project.test("--shard", shard).code for shard in ("1/2", "2/2")] == [2, 2]


@pytest.mark.parametrize("shard", ["0/2", "3/2", "1/0", "1", "a/b", "1/2/3", "1/99999999999999999999", ""])
def test_a_malformed_shard(suite, shard):
    assert suite(a="passes").test("--shard", shard).problems == {
        "(project 0)": "--shard: it must be I/N, with I from 1 to N"
    }


@pytest.mark.parametrize("shard", ["1/2", "2/2"])
def test_no_shard_of_skipped_tests_is_green(suite, shard):
    report = suite(a="skips").test("--shard", shard)
    assert (report.code, report.problems["(project 0)"]) == (
        2,
        "every selected test was skipped, so nothing was checked",
    )
