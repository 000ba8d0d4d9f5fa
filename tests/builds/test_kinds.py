"""Each of Vulcan's kinds over several runs, on each engine, in its own dialect and translated."""

import random
import re

import pytest
from builds.scenes import build, given, holds

COLUMNS = {"id": "INT", "code": "VARCHAR", "n": "INT", "day": "DATE"}
SCD = "id n valid_from valid_to"


def day(number):
    return f"2024-03-{number:02}"


def dated(text):
    """`d3` is the third of March, and `t3` its midnight. The day 0 is the first of 1970."""
    text = re.sub(r"t(\d)", r"d\1_00:00:00", text)
    return re.sub(r"d(\d)", lambda found: day(int(found[1])), text.replace("d0", "1970-01-01"))


# The header, the extract of each run, and what the table then holds. Run N is for day N, and happens on day N + 4.
SCENES = {
    "full": ("FULL", ["1 a 1 d1; 2 a 1 d1", "3 a 1 d1"], "id", "3"),
    "view": ("VIEW", ["1 a 1 d1", "2 a 1 d1"], "id", "2"),
    "time_range": (
        "INCREMENTAL_BY_TIME_RANGE (time_column day, lookback 2)",
        ["1 a 1 d1; 2 a 1 d2", "3 a 1 d1; 4 a 1 d2; 5 a 1 d3; 6 a 1 -"],
        "id",
        "1; 4",
    ),
    "unique_key": (
        "INCREMENTAL_BY_UNIQUE_KEY (unique_key id)",
        ["1 a 1 d1; 2 a 1 d1", "1 - 2 d2; 3 c 3 d2"],
        "id code n",
        "1 - 2; 2 a 1; 3 c 3",
    ),
    "null_key": ("INCREMENTAL_BY_UNIQUE_KEY (unique_key id)", ["- a 1 d1", "- a 2 d1"], "id n", "- 1; - 2"),
    "key_expression": (
        "INCREMENTAL_BY_UNIQUE_KEY (unique_key (id, LOWER(COALESCE(code, 'none'))))",
        ["1 a 1 d1; 1 - 1 d1; 2 a 1 d1", "1 A 2 d1; 1 - 3 d1; 2 b 4 d1"],
        "id code n",
        "1 A 2; 1 - 3; 2 a 1; 2 b 4",
    ),
    "when_matched": (
        """INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched (
             WHEN MATCHED AND source.n = 0 THEN DELETE
             WHEN MATCHED AND source.n > 5 THEN UPDATE SET target.n = target.n + source.n, code = source.code
             WHEN MATCHED AND source.n = 2 THEN UPDATE SET
               target.code = CASE WHEN source.code = 'x' THEN 'ex' ELSE 'other' END))""",
        ["1 a 1 d1; 2 b 1 d1; 3 c 1 d1; 4 d 1 d1", "1 x 0 d2; 2 x 7 d2; 3 x 2 d2; 4 x 3 d2; 5 x 0 d2"],
        "id code n day",
        "2 x 8 d1; 3 ex 1 d1; 4 d 1 d1; 5 x 0 d2",
    ),
    "when_matched_without_brackets": (
        """INCREMENTAL_BY_UNIQUE_KEY (when_matched WHEN MATCHED THEN UPDATE SET
             target.n = COALESCE(source.n, target.n), target.code = dbt_internal_source.code, unique_key id)""",
        ["1 a 1 d1", "1 b - d2"],
        "id code n day",
        "1 b 1 d1",
    ),
    "merge_filter": (
        "INCREMENTAL_BY_UNIQUE_KEY (unique_key id, merge_filter target.day >= @start_ds)",
        ["1 a 1 d1; 2 a 1 d2", "1 a 2 d2; 2 a 2 d2"],
        "id n",
        "1 1; 1 2; 2 2",
    ),
    "partition": (
        "INCREMENTAL_BY_PARTITION, partitioned_by (code, day)",
        ["1 a 1 d1; 2 a 1 d1; 3 a 1 d2; 4 - 1 d1", "5 a 1 d1; 6 - 1 d1"],
        "id",
        "3; 5; 6",
    ),
    "partition_expression": (
        "INCREMENTAL_BY_PARTITION, partitioned_by UPPER(code)",
        ["1 a 1 d1; 2 b 1 d1", "3 A 1 d1; 4 A 1 d1"],
        "id",
        "2; 3; 4",
    ),
    "unmanaged": ("INCREMENTAL_UNMANAGED", ["1 a 1 d1", "1 a 1 d1"], "id", "1; 1"),
    "insert_overwrite": ("INCREMENTAL_UNMANAGED (insert_overwrite true)", ["1 a 1 d1", "2 b 1 d1"], "id", "2"),
    "insert_overwrite_partitions": (
        "INCREMENTAL_UNMANAGED (insert_overwrite true), partitioned_by code",
        ["1 a 1 d1; 2 b 1 d1", "3 b 1 d1"],
        "id",
        "1; 3",
    ),
    "by_time": (
        "SCD_TYPE_2 (unique_key id, updated_at_name day)",
        ["1 a - d1; 2 a 1 d2; 3 a 1 d1", "1 a 2 d3; 2 a 2 d1; 4 a 1 d3"],
        SCD,
        "1 - t0 t3; 1 2 t3 -; 2 1 t0 -; 3 1 t0 -; 4 1 t0 -",
    ),
    "by_time_with_deletes": (
        "SCD_TYPE_2_BY_TIME (unique_key id, updated_at_name day, invalidate_hard_deletes true, "
        "updated_at_as_valid_from true, valid_from_name since, valid_to_name till, time_data_type DATE)",
        ["1 a 1 d1; 2 a 1 d1", "3 a 1 d2", "1 a 2 d2; 2 a 2 d9; 3 a 1 d2"],
        "id n since till",
        "1 1 d1 d6; 1 2 d6 -; 2 1 d1 d6; 2 2 d9 -; 3 1 d2 -",
    ),
    "by_column": (
        "SCD_TYPE_2_BY_COLUMN (unique_key id, columns [n])",
        ["1 a - d1; 2 a 1 d1; 3 a 1 d1", "1 a 2 d1; 2 a - d1; 3 b 1 d2; 4 a 1 d1"],
        SCD,
        "1 - t0 t6; 1 2 t6 -; 2 1 t0 t6; 2 - t6 -; 3 1 t0 -; 4 1 t6 -",
    ),
    "by_every_column": (
        "SCD_TYPE_2_BY_COLUMN (unique_key id, columns *, execution_time_as_valid_from true, "
        "invalidate_hard_deletes true)",
        ["1 a 1 d1; 2 a 1 d1", "1 b 1 d1", "1 b 1 d1; 2 a 1 d1"],
        SCD,
        "1 1 t5 t6; 1 1 t6 -; 2 1 t5 t6; 2 1 t7 -",
    ),
    "by_column_with_its_own_time": (
        "SCD_TYPE_2_BY_COLUMN (unique_key id, columns (n), updated_at_name day)",
        ["1 a 1 d1", "1 a 2 d3; 2 a 1 d2"],
        SCD,
        "1 1 t0 t3; 1 2 t3 -; 2 1 t2 -",
    ),
    "by_expressions": (
        "SCD_TYPE_2_BY_COLUMN (unique_key ABS(id), columns (LOWER(code)), invalidate_hard_deletes true)",
        ["1 a 1 d1; 2 a 1 d1; 3 a 1 d1", "-1 A 2 d1; -2 b 2 d1"],
        SCD,
        "1 1 t0 -; 2 1 t0 t6; -2 2 t6 -; 3 1 t0 t6",
    ),
    "only_the_first_load_starts_in_1970": (
        "SCD_TYPE_2_BY_COLUMN (unique_key id, columns [n])",
        ["", "1 a 1 d1"],
        SCD,
        "1 1 t6 -",
    ),
}


def model(name, kind, columns="id, code, n, day"):
    return f"MODEL (name main.t_{name}, kind {kind});\nSELECT {columns} FROM main.feed"


def runs(name, extracts):
    steps = []
    for number, extract in enumerate(extracts, 1):
        steps.append(given("main.feed", COLUMNS, dated(extract)))
        steps.append(build(f"main.t_{name}", start=day(number), end=day(number), execution_time=day(number + 4)))
    return steps


@pytest.mark.parametrize(
    ("engine", "dialect"),
    [
        ("sandbox", "duckdb"),
        ("sandbox", "snowflake"),
        ("postgres", "postgres"),
        ("postgres", "duckdb"),
        ("sqlite", "sqlite"),
    ],
)
def test_each_kind_writes_as_it_says(vulcan, address, engine, dialect):
    models = {name: model(name, scene[0]) for name, scene in SCENES.items()}
    steps = {
        name: [*runs(name, scene[1]), holds(f"main.t_{name}", scene[2], dated(scene[3]))]
        for name, scene in SCENES.items()
    }
    # One copy of a server serves them all.
    tests = {"all": [step for listed in steps.values() for step in listed]} if engine == "postgres" else steps
    tests["wrong"] = [*runs("full", SCENES["full"][1]), holds("main.t_full", "id", "1; 2; 3")]
    report = vulcan(models, tests, dialect, address(engine)).test()
    assert report["wrong"]["status"] == "failed"
    assert report.problems == {"wrong": report["wrong"]["message"]}


@pytest.mark.parametrize(
    ("dialect", "column", "value"),
    [
        ("duckdb", "(stamp, '%Y%m%d')", "CAST(strftime(day, '%Y%m%d') AS INT)"),
        ("duckdb", "stamp", "CAST(day AS TEXT)"),
        ("duckdb", "(stamp, '%Y/%m/%d %H')", "strftime(day + INTERVAL 23 HOUR, '%Y/%m/%d %H')"),
        ("duckdb", "stamp", "CAST(day + INTERVAL 86399 SECOND AS TIMESTAMPTZ)"),
        ("postgres", "(stamp, 'YYYYMMDD')", "to_char(day, 'YYYYMMDD')"),
    ],
)
def test_a_time_column_may_be_of_any_type(vulcan, dialect, column, value):
    models = {"a": model("a", f"INCREMENTAL_BY_TIME_RANGE (time_column {column})", f"id, {value} AS stamp")}
    steps = [*runs("a", ["1 a 1 d1; 2 a 1 d2", "3 a 1 d1; 4 a 1 d2; 5 a 1 d3"]), holds("main.t_a", "id", "1; 4")]
    assert vulcan(models, {"t": steps}, dialect).test().problems == {}


def test_without_an_interval_a_build_covers_all_time_up_to_today(vulcan):
    models = {"a": model("a", "INCREMENTAL_BY_TIME_RANGE (time_column day)")}
    steps = [
        given("main.feed", COLUMNS, "1 a 1 1999-01-01; 2 a 1 2999-01-01"),
        {"build": "main.t_a"},
        holds("main.t_a", "id", "1"),
    ]
    assert vulcan(models, {"t": steps}).test().problems == {}


@pytest.mark.parametrize("seed", range(3))
def test_a_history_gives_back_every_extract(vulcan, seed):
    chance = random.Random(seed)
    extracts = [
        "; ".join(f"{key} {chance.choice('ab-')} {chance.choice('12-')} d1" for key in chance.sample(range(6), 4))
        for _ in range(5)
    ]
    steps = runs("a", extracts)
    for number, extract in enumerate(extracts, 5):
        at_the_time = f"valid_from <= '{day(number)}' AND (valid_to IS NULL OR valid_to > '{day(number)}')"
        steps.append(holds({"table": "main.t_a", "where": at_the_time}, "id code n day", dated(extract)))
    models = {"a": model("a", "SCD_TYPE_2_BY_COLUMN (unique_key id, columns *, invalidate_hard_deletes true)")}
    assert vulcan(models, {"t": steps}).test().problems == {}


FAULTS = {
    "INCREMENTAL_BY_UNIQUE_KEY (unique_key code)": "2 rows arrive with the same key, code = a",
    "SCD_TYPE_2_BY_COLUMN (unique_key (n, UPPER(code)), columns *)": (
        "2 rows arrive with the same key, n = 1, UPPER(code) = A"
    ),
    "INCREMENTAL_BY_UNIQUE_KEY (unique_key idd)": "the write strategy names `idd`, which the rows do not have",
    "INCREMENTAL_BY_UNIQUE_KEY": "the kind INCREMENTAL_BY_UNIQUE_KEY needs `unique_key`",
    "INCREMENTAL_BY_TIME_RANGE (time_column n)": (
        'the time column "n" is INTEGER, which times in the format %Y-%m-%d are not'
    ),
    "INCREMENTAL_BY_PARTITION": "the kind INCREMENTAL_BY_PARTITION needs `partitioned_by` in the model's header",
    "SCD_TYPE_2 (unique_key id)": "the write strategy names `updated_at`, which the rows do not have",
    "SCD_TYPE_2 (unique_key id, invalidate_hard_delete true)": (
        "the kind SCD_TYPE_2 has no argument `invalidate_hard_delete`"
    ),
    "CUSTOM (materialization 'mine')": "a model of the kind CUSTOM cannot be built",
    "INCREMENTAL_BY_UNIQUE_KEY (unique_key id, when_matched (WHEN NOT MATCHED BY SOURCE THEN DELETE))": (
        "this clause of `when_matched` is not supported: WHEN NOT MATCHED BY SOURCE THEN DELETE"
    ),
}


def test_a_fault_in_a_kind_is_an_error_at_its_line_and_costs_no_unit_test(vulcan):
    models = {f"m{index}": model(f"m{index}", kind) for index, kind in enumerate(FAULTS)}
    project = vulcan(
        models, {name: [*runs(name, ["1 a 1 d1; 2 a 1 d1"]), {"not_empty": "main.feed"}] for name in models}
    )
    row = "[{id: 1, code: a, n: 1, day: 2024-03-01}]"
    unit = "".join(
        f"unit_{name}: {{model: main.t_{name}, inputs: {{main.feed: {row}}}, outputs: {{query: {row}}}}}\n"
        for name in models
    )
    report = project.write({"tests/test_units.yaml": unit}).test()
    assert report.problems == dict(zip(models, FAULTS.values(), strict=True))
    assert {
        (report[name]["status"], report[name]["error"]["file"], report[name]["error"]["line"]) for name in models
    } == {("error", f"models/{name}.sql", 1) for name in models}
