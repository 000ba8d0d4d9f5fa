"""Throw-away object stores on loopback: MinIO for S3, and an emulator of Google Cloud Storage."""

from __future__ import annotations

import contextlib
import os
import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from pathlib import Path

START_SECONDS = 60
ACCESS_KEY, SECRET_KEY = "AKIATULIP", "s3cret-Tulip"


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def client_settings(s3: str, gcs: str) -> dict[str, str]:
    """With these, and no other AWS_ or GOOGLE_ variable, the clients ask no metadata service and no real endpoint."""
    return {
        "AWS_ENDPOINT_URL": s3,
        "AWS_ACCESS_KEY_ID": ACCESS_KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "STORAGE_EMULATOR_HOST": gcs,
        "NO_GCE_CHECK": "true",
        "no_proxy": "127.0.0.1",
    }


@contextlib.contextmanager
def s3_server() -> Iterator[str]:
    """Yields the endpoint."""
    port = free_port()
    command = [str(Path(sys.prefix, "bin", "minio")), "server", "--address", f"127.0.0.1:{port}", "data"]
    settings = {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY}
    settings |= {"MINIO_BROWSER": "off", "MINIO_UPDATE": "off", "MINIO_CALLHOME_ENABLE": "off"}
    with _running(command, settings, f"http://127.0.0.1:{port}/minio/health/cluster"):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def gcs_server() -> Iterator[str]:
    """Yields the endpoint."""
    port = free_port()
    command = [sys.executable, "-m", "gcp_storage_emulator", "start", "--in-memory", "--host=127.0.0.1"]
    with _running([*command, f"--port={port}"], {}, f"http://127.0.0.1:{port}/"):
        yield f"http://127.0.0.1:{port}"


@contextlib.contextmanager
def _running(command: list[str], settings: dict[str, str], health: str) -> Iterator[None]:
    with tempfile.TemporaryDirectory(prefix="bucket-") as home, Path(home, "log").open("w") as log:
        server = subprocess.Popen(command, cwd=home, env={"HOME": home, **settings}, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(health):
                if server.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{command[0]} did not start:\n{Path(log.name).read_text()}")
                time.sleep(0.05)
            yield
        finally:
            server.kill()
            server.wait()


def _answers(url: str) -> bool:
    with contextlib.suppress(OSError), urllib.request.build_opener(urllib.request.ProxyHandler({})).open(url):
        return True
    return False
