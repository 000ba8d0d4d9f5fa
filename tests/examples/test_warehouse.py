"""Breaks examples/warehouse in one place at a time, and sees the check for that place fail, on both engines."""

import shutil
from typing import NamedTuple

import pytest
from projects import ROOT


class Break(NamedTuple):
    file: str
    old: str
    new: str
    test: str
    message: str


STATION, MEMBER, FACT = "jobs/dim_station.sql", "jobs/dim_member.sql", "models/mart/fact_ride.sql"
BREAKS = {
    "login": Break(
        "jobs/extract.sh", "set -eu", "set -u", "a_wrong_login_stops_the_extract", "should fail, and exited with 0"
    ),
    "staging": Break(
        "jobs/staging.sql",
        r"^\d+,\d*,",
        r"^\d+,\d+,",
        "staging_takes_good_lines_and_rejects_bad_ones",
        "`loaded` is 3, expected 4",
    ),
    "ods": Break(
        "jobs/ods.sql",
        " AND id::INT NOT IN (SELECT ride_id FROM ods.ride)",
        "",
        "the_ods_rejects_a_ride_that_is_sent_again",
        "`loaded` is 2, expected 1",
    ),
    "rows per run": Break(
        "jobs/ods.sql",
        "FROM stg.ride WHERE",
        "FROM stg.ride WHERE member <> '' AND",
        "every_staged_row_reaches_the_ods",
        "run_id 20250601 has 3 rows, and 4 in stg.ride",
    ),
    "surrogate key, type 1": Break(
        STATION,
        "nextval('mart.keys')",
        "row_number() OVER ()",
        "dim_station/surrogate_key",
        "2 rows share their `station_key`",
    ),
    "surrogate key, type 2": Break(
        MEMBER, "nextval('mart.keys')", "member_id", "dim_member/surrogate_key", "2 rows share their `member_key`"
    ),
    "soft delete, type 1": Break(
        STATION,
        "UPDATE mart.dim_station SET is_deleted =",
        "DELETE FROM mart.dim_station WHERE",
        "dim_station/delete",
        "its row is gone",
    ),
    "soft delete, type 2": Break(
        MEMBER,
        "SET is_deleted = member_id NOT IN (SELECT member_id FROM members)\nWHERE",
        "SET is_current = false, valid_to = '2025-07-01'\nWHERE member_id NOT IN (SELECT member_id FROM members) AND",
        "dim_member/delete",
        "no row got the mark of a deleted one",
    ),
    "update": Break(MEMBER, " OR m.town IS DISTINCT FROM d.town", "", "dim_member/update", "nothing changed"),
    "update to NULL": Break(MEMBER, "m.town IS DISTINCT FROM", "m.town <>", "dim_member/null_update", "to NULL"),
    "rerun, type 1": Break(
        STATION, "SET name =", "SET station_key = nextval('mart.keys'), name =", "dim_station/rerun", "`station_key`"
    ),
    "rerun, type 2": Break(
        MEMBER,
        "m.town IS DISTINCT FROM d.town",
        "(m.town = d.town) IS NOT TRUE",
        "dim_member/rerun",
        "1 row changed, 1 row added",
    ),
    "rows of a dimension": Break(
        STATION, "FROM stations WHERE", "FROM stations WHERE docks > 16 AND", "dim_station/source", "1 row missing"
    ),
    "rows of the fact": Break(
        FACT,
        "FROM ods.ride AS r",
        "FROM (SELECT * FROM ods.ride WHERE fare > 0) AS r",
        "the_fact_has_every_ride_and_only_known_keys",
        "it has 5 rows, and ods.ride has 7",
    ),
    "a join multiplies": Break(
        FACT, " AND r.started_at < m.valid_to", "", "the_joins_keep_every_ride", "multiplies 1 row"
    ),
    "a join loses": Break(
        FACT,
        "= r.station_code",
        "= r.station_code\nWHERE NOT m.is_deleted",
        "the_joins_keep_every_ride",
        "loses 1 unmatched row",
    ),
    "keys of the fact": Break(
        FACT,
        "m.member_key, 0",
        "m.member_key, -1",
        "the_fact_has_every_ride_and_only_known_keys",
        "not in mart.dim_member: -1",
    ),
    "logs": Break(
        "jobs/staging.sql",
        "(SELECT count(*) FROM accepted AS a WHERE a.file = l.file)",
        "count(*)",
        "the_logs_account_for_every_run",
        "run_id 20250601 has 4 rows, and log.file_load says 5",
    ),
    "mapping": Break(
        "jobs/ods.sql",
        "tariff, NULLIF(home_town, '')",
        "NULLIF(home_town, ''), tariff",
        "columns_land_where_they_belong",
        "4 rows changed",
    ),
    "files are left": Break(
        "jobs/archive.sh", "\nmv ", "\ncp ", "staged_files_are_archived", "expected no file, and found 3"
    ),
    "files go astray": Break(
        "jobs/archive.sh", '.csv "$2/archive/$1"', '.csv "$2/archive"', "staged_files_are_archived", "no file matches"
    ),
}


@pytest.fixture(params=["duckdb", "postgres"])
def example(request, project):
    shutil.copytree(ROOT / "examples/warehouse", project.folder, dirs_exist_ok=True)
    project.environment["DWH_URL"] = request.getfixturevalue("postgres_url") if request.param == "postgres" else ""
    return project


# test_docs.py runs each example on DuckDB.
@pytest.mark.parametrize("example", ["postgres"], indirect=True)
def test_it_passes_as_it_is(example):
    report = example.test()
    assert (report.code, report.problems) == (0, {})
    assert {fault.test for fault in BREAKS.values()} <= set(report.statuses)


@pytest.mark.parametrize("fault", BREAKS.values(), ids=list(BREAKS))
def test_a_break_fails_its_check(fault, example):
    file = example.folder / fault.file
    assert file.read_text().count(fault.old) == 1
    file.write_text(file.read_text().replace(fault.old, fault.new))
    report = example.test("-k", fault.test)
    assert (report.code, report.statuses) == (1, {fault.test: "failed"})
    assert fault.message in report[fault.test]["message"]
