"""Each correct job passes, and each faulty one fails in the case that is meant for it."""

import pytest
from dimensions.extracts import EXTRACTS
from dimensions.faults import FAULTS
from dimensions.styles import STYLES

KINDS = ["duckdb", "postgres"]
# The cases on the data as it stands are part of each of these.
WITH_A_JOB = ["rerun", "insert", "update", "null_update", "delete", "return"]


def on_each_kind(styles):
    pairs = [(kind, name) for kind in KINDS for name in styles if kind in styles[name].kinds]
    return pytest.mark.parametrize(("kind", "name"), pairs)


def run_cases(project, names):
    return project.test("-j", "6", *(f"a.vt.yaml::{name}" for name in names))


@on_each_kind(STYLES)
def test_a_correct_job_passes(project_on, kind, name):
    declared = STYLES[name].declared
    cases = WITH_A_JOB if declared["type"] == 2 or "deleted" in declared else WITH_A_JOB[:-2]
    report = run_cases(project_on(kind, {"it": STYLES[name].test()}), [f"it/{case}" for case in cases])
    assert (report.problems, len(report.statuses)) == ({}, len(cases))


@on_each_kind(EXTRACTS)
def test_an_awkward_extract_can_be_edited(project_on, kind, name):
    report = run_cases(project_on(kind, {"it": EXTRACTS[name].test()}), ["it/insert", "it/update", "it/return"])
    assert (report.problems, len(report.statuses)) == ({}, 3)


@pytest.mark.parametrize("case", WITH_A_JOB)
@pytest.mark.parametrize("kind", KINDS)
def test_a_faulty_job_is_caught(project_on, kind, case):
    faults = {name: fault for name, fault in FAULTS.items() if fault.case == case}
    project = project_on(kind, {name: fault.test() for name, fault in faults.items()})
    report = run_cases(project, [f"{name}/{case}" for name in faults])
    assert report.statuses == {f"{name}/{case}": "failed" for name in faults}
    stories = {name: report[f"{name}/{case}"]["message"] for name in faults}
    assert {name: story for name, story in stories.items() if faults[name].story not in story} == {}
