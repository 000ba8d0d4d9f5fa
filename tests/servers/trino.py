"""A throw-away Trino server that listens on the loopback address only."""

from __future__ import annotations

import contextlib
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

TOOLCHAIN = Path(__file__).resolve().parents[2] / ".toolchain-trino"
HOME = TOOLCHAIN / "opt" / "trino-server"
START_SECONDS = 300
# A server that lives for minutes gains nothing from Java's optimising compiler.
JAVA_OPTIONS = ["-Xmx1G", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Djdk.attach.allowAttachSelf=true"]


@contextlib.contextmanager
def trino_server() -> Iterator[str]:
    """Yields the URL of a new server with the catalog `memory`. Stops and removes it on exit."""
    if not HOME.exists():
        raise RuntimeError("Trino is not installed: run `make test-engines`")
    with tempfile.TemporaryDirectory(prefix="vt-trino-") as name:
        folder = Path(name)
        url = _configure(folder)
        command = [TOOLCHAIN / "bin" / "java", *JAVA_OPTIONS, "-Dconfig=etc/config.properties", "-cp", HOME / "lib/*"]
        with (folder / "log").open("w") as log:
            server = subprocess.Popen(
                [*command, "io.trino.server.TrinoServer"], cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log
            )
        try:
            _wait_for(server, folder / "log")
            yield url
        finally:
            server.kill()
            server.wait()


def _configure(folder: Path) -> str:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    url = f"http://127.0.0.1:{port}"
    (folder / "etc" / "catalog").mkdir(parents=True)
    (folder / "etc" / "catalog" / "memory.properties").write_text("connector.name=memory\n")
    # Trino loads every plug-in in its folder, which would take minutes for them all.
    (folder / "plugin").mkdir()
    (folder / "plugin" / "memory").symlink_to(HOME / "plugin" / "memory")
    properties = {
        "node.environment": "test",
        "node.bind-ip": "127.0.0.1",
        "node.internal-address": "127.0.0.1",
        "http-server.http.port": port,
        "http-server.log.enabled": "false",
        "discovery.uri": url,
        "web-ui.enabled": "false",
        "task.concurrency": 1,
        # The server takes queries a moment before it has found itself as a worker.
        "query-manager.required-workers": 1,
        "query.max-history": 10,
        "query.min-expire-age": "10s",
    }
    (folder / "etc" / "config.properties").write_text("".join(f"{key}={value}\n" for key, value in properties.items()))
    return url


def _wait_for(server: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    while server.poll() is None and time.monotonic() < deadline:
        if "SERVER STARTED" in log.read_text():
            return
        time.sleep(0.5)
    raise RuntimeError(f"Trino did not start:\n{log.read_text()[-4000:]}")
