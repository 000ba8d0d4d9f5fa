import os
from concurrent.futures import ThreadPoolExecutor

import boto3
import pytest
from google.cloud.storage import Client
from servers.buckets import client_settings, gcs_server, s3_server

KEYS = [
    "top.csv",
    "in/a.csv",
    "in/b.csv",
    "in/a.csv.bak",
    "in/2024/01/c.csv",
    "in/für [x] 1+1 100%.txt",
    "inbox/d.csv",
    "empty/",
    "empty/old_$folder$",
    *(f"many/{number:02}.csv" for number in range(60)),
]


def use(patch, settings):
    for name in [name for name in os.environ if name.startswith(("AWS_", "GOOGLE_", "API_ENDPOINT_"))]:
        patch.delenv(name)
    for name, value in settings.items():
        patch.setenv(name, value)


@pytest.fixture(scope="session")
def stores():
    """The settings for two servers, each with the bucket `lake`."""
    with s3_server() as s3, gcs_server() as gcs:
        settings = client_settings(s3, gcs)
        with pytest.MonkeyPatch.context() as patch, ThreadPoolExecutor(4) as pool:
            use(patch, settings)
            amazon = boto3.Session().client("s3")
            amazon.create_bucket(Bucket="lake")
            list(pool.map(lambda key: amazon.put_object(Bucket="lake", Key=key, Body=b""), KEYS))
            google = Client(project="tests").create_bucket("lake")
            for key in KEYS:
                google.blob(key).upload_from_string(b"")
        yield settings


@pytest.fixture(autouse=True)
def settings(stores, monkeypatch):
    use(monkeypatch, stores)
    return stores


@pytest.fixture(params=["s3", "gs"])
def scheme(request):
    return request.param
