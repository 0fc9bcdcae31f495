"""A PostgreSQL server of our own on loopback, for the benchmark and the tests."""

import os
import secrets
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def find_programs() -> Path | None:
    """Return the folder of the server's programs. Debian keeps it off the PATH."""
    found = shutil.which("initdb") or max(
        Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
    )
    return Path(found).resolve().parent if found else None


@contextmanager
def running_server(programs: Path) -> Iterator[tuple[str, str]]:
    """Yield the superuser's URL, with no database, and password."""
    # PostgreSQL refuses to run as root.
    user = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None
    password = secrets.token_hex(8)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:

        def run(program: str, *words: str) -> None:
            command = [programs / program, "--pgdata=data", *words]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(password)
        if user:
            shutil.chown(folder, user)
            shutil.chown(Path(folder, "password"), user)
        run(
            "initdb",
            "-Uadmin",
            "-Ascram-sha-256",
            "--pwfile=password",
            "-EUTF8",
            "--no-locale",
            "-N",
        )
        settings = f"-h 127.0.0.1 -p {port} -c unix_socket_directories='' -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log=log", "-o", settings)
        try:
            yield f"postgresql://admin@127.0.0.1:{port}", password
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")
