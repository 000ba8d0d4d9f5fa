"""The bridge's listing, called directly, so that the clients are imported once for all these cases."""

import sys

import pytest
from projects import ROOT
from servers.buckets import ACCESS_KEY, SECRET_KEY, free_port

sys.path.insert(0, str(ROOT / "python"))
from veritable.buckets import list_bucket
from veritable.channel import Message
from veritable.errors import Refusal

ODD = "in/für [x] 1+1 100%.txt"


def listed(pattern):
    return list_bucket(Message({"pattern": pattern}), None)


def refusal(pattern):
    with pytest.raises(Refusal) as raised:
        listed(pattern)
    text = f"{raised.value}; {raised.value.hint}"
    assert "tulip" not in text.lower()
    return text


@pytest.mark.parametrize(
    ("pattern", "keys"),
    [
        ("in/a.csv", ["in/a.csv"]),
        ("in/*.csv", ["in/a.csv", "in/b.csv"]),
        ("*.csv", ["top.csv"]),
        ("in*/?.csv", ["in/a.csv", "in/b.csv", "inbox/d.csv"]),
        ("in/[!a].csv", ["in/b.csv"]),
        ("in/[]a-a].csv", ["in/a.csv"]),
        ("in/*/*/*", ["in/2024/01/c.csv"]),
        ("in/**/*.csv", ["in/2024/01/c.csv", "in/a.csv", "in/b.csv"]),
        ("in/**c.csv", ["in/2024/01/c.csv"]),
        ("**/top.csv", ["top.csv"]),
        ("in/für [[]x] 1+1 100%.txt", [ODD]),
        ("**in?a.csv", []),
        ("**in[!x]a.csv", []),
        ("in/A.csv", []),
        ("in/[a.csv", []),
        ("in", []),
        ("empty/**", []),
    ],
)
def test_patterns(scheme, pattern, keys):
    reply = listed(f"{scheme}://lake/{pattern}")
    assert (reply["files"], reply["count"]) == ([f"{scheme}://lake/{key}" for key in keys], len(keys))


def test_all_are_counted_and_the_first_are_named(scheme):
    reply = listed(f"{scheme}://lake/many/*")
    assert reply == {"files": [f"{scheme}://lake/many/{n:02}.csv" for n in range(50)], "count": 60, "nearby": []}


def test_with_no_match_the_folders_other_files_are_named(scheme):
    assert listed(f"{scheme}://lake/inbox/x*.csv")["nearby"] == [f"{scheme}://lake/inbox/d.csv"]
    assert len(listed(f"{scheme}://lake/many/*.json")["nearby"]) == 10


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("pond/in/*.csv", "://pond/in/: the bucket does not exist"),
        ("lake/in/", "is a folder, and only files count"),
        ("lake", "://lake/*"),
        ("la*/a.csv", "does not start with a bucket's name"),
        (f"{ACCESS_KEY}:{SECRET_KEY}@lake/a.csv", "does not start with a bucket's name"),
        ("lake/[z-a]", "runs backwards"),
    ],
)
def test_an_address_that_can_match_nothing_is_an_error(scheme, address, said):
    assert said in refusal(f"{scheme}://{address}")


@pytest.mark.parametrize(
    ("name", "value", "said"),
    [
        ("AWS_SECRET_ACCESS_KEY", "wrong-Tulip", "access is denied (SignatureDoesNotMatch)"),
        ("AWS_ACCESS_KEY_ID", "OTHERTULIP", "access is denied (InvalidAccessKeyId)"),
        ("AWS_SESSION_TOKEN", "broken\nTulip", "a stray line break"),
        ("AWS_ACCESS_KEY_ID", "", "no AWS credentials were found"),
        ("AWS_PROFILE", "qa", "profile (qa) could not be found"),
    ],
)
def test_bad_aws_credentials_are_an_error_that_does_not_show_them(monkeypatch, name, value, said):
    monkeypatch.setenv(name, value)
    assert said in refusal("s3://lake/in/*.csv")


def test_a_profile_is_used(monkeypatch, tmp_path):
    (tmp_path / "keys").write_text(f"[qa]\naws_access_key_id={ACCESS_KEY}\naws_secret_access_key={SECRET_KEY}\n")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(tmp_path / "keys"))
    monkeypatch.setenv("AWS_PROFILE", "qa")
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    assert listed("s3://lake/in/*.csv")["count"] == 2


def test_a_denied_google_listing_is_an_error(monkeypatch, settings):
    # The emulator lets anyone in, and MinIO turns away whoever has not signed.
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", settings["AWS_ENDPOINT_URL"])
    assert "access is denied (403)" in refusal("gs://lake/in/*.csv")


def test_the_emulators_address_needs_no_scheme(monkeypatch, settings):
    monkeypatch.setenv("STORAGE_EMULATOR_HOST", settings["STORAGE_EMULATOR_HOST"].removeprefix("http://"))
    assert listed("gs://lake/in/*.csv")["count"] == 2


def test_a_google_key_in_place_of_its_path_is_not_shown(monkeypatch, settings):
    monkeypatch.setenv("API_ENDPOINT_OVERRIDE", settings["STORAGE_EMULATOR_HOST"])
    monkeypatch.delenv("STORAGE_EMULATOR_HOST")
    monkeypatch.setenv("GOOGLE_APPLICATION_CREDENTIALS", '{"private_key": "Tulip"}')
    assert "no usable Google credentials" in refusal("gs://lake/in/*.csv")


def test_a_server_that_is_down_is_an_error(monkeypatch, scheme):
    for name in ("AWS_ENDPOINT_URL", "STORAGE_EMULATOR_HOST"):
        monkeypatch.setenv(name, f"http://127.0.0.1:{free_port()}")
    assert "the server does not answer" in refusal(f"{scheme}://lake/in/*.csv")
