"""A real PostgreSQL server, in a folder and on a loopback port of its own."""

import os
import secrets
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

PASSWORD = "s3cr@t/word"  # unescaped in the URL, as people type it


class Server:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        with socket.create_server(("127.0.0.1", 0)) as unused:
            self.port = unused.getsockname()[1]
        (folder / "password").write_text(PASSWORD)
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "-D", "data", "-U", "shop", "-A", "scram-sha-256", "--pwfile=password", "-N", "-E", "UTF8")

    def start(self):
        self._run("pg_ctl", "start", "-D", "data", "-l", "log", "-o", f"-p {self.port} -h 127.0.0.1 -k ''")

    def stop(self):
        self._run("pg_ctl", "stop", "-D", "data", "-m", "fast")

    def new_url(self):
        """That of an empty database."""
        name = f"log_{secrets.token_hex(4)}"
        self._run("createdb", "-h", "127.0.0.1", "-p", str(self.port), "-U", "shop", name)
        return f"postgresql://shop:{PASSWORD}@127.0.0.1:{self.port}/{name}"

    def _run(self, program, *words):
        env = os.environ | {"PGPASSWORD": PASSWORD}
        command = [self._programs / program, *words]
        subprocess.run(command, cwd=self._folder, user=self._user, env=env, check=True, stdout=subprocess.DEVNULL)


@contextmanager
def running():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found:
        pytest.skip("needs PostgreSQL's server")
    pytest.importorskip("psycopg")
    with TemporaryDirectory() as folder:
        server = Server(Path(found).resolve().parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            if Path(folder, "data/postmaster.pid").exists():
                server.stop()


@pytest.fixture(scope="module")
def postgres():
    with running() as server:
        yield server
