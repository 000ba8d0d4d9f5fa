"""`file_exists` and `file_absent` on buckets, through the binary."""

import pytest


@pytest.fixture
def check(project, settings):
    kept = {name: value for name, value in project.environment.items() if not name.startswith(("AWS_", "GOOGLE_"))}
    project.environment = kept | settings

    def run(steps, **environment):
        tests = "".join(f"t{index}: {{steps: [{step}]}}\n" for index, step in enumerate(steps))
        return project.write({"veritable.yaml": "", "a.vt.yaml": tests}).test("-j", 1, **environment).document["tests"]

    return run


def test_verdicts(check, scheme):
    root = f"{scheme}://lake"
    cases = {
        f"file_exists: '{root}/in/*.csv'": ("passed", ""),
        f"file_absent: '{root}/empty/*'": ("passed", ""),
        f"file_exists: '{root}/inbox/*.json'": ("failed", f"near it: {root}/inbox/d.csv"),
        f"file_absent: '{root}/many/*'": ("failed", f"expected no file, and found 60: {root}/many/00.csv"),
        f"file_absent: '{scheme}://pond/*'": ("error", "the bucket does not exist"),
    }
    for result, (status, said) in zip(check(cases), cases.values(), strict=True):
        assert result["status"] == status
        assert said in str(result)


def test_a_denied_listing_is_an_error_at_its_step(check):
    (result,) = check(["file_absent: 's3://lake/none/*'"], AWS_SECRET_ACCESS_KEY="wrong-Tulip")
    assert (result["status"], result["error"]["file"], result["error"]["line"]) == ("error", "a.vt.yaml", 1)
    assert "access is denied" in result["message"]
    assert "tulip" not in str(result).lower()
