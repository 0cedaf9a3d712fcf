"""A database of the trial's own, and an outage for each kind."""

import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

NO_POSTGRES = "PostgreSQL's initdb and pg_ctl are neither on PATH nor in /usr/lib/postgresql."


class Sqlite:
    """It has no server to restart, so its outage is another program that holds the write lock."""

    OUTAGE = "database locked"

    def __init__(self, path, longest_hang):
        self._path, self._seconds = path, longest_hang
        self.url = f"sqlite:///{path}"

    def interrupt(self):
        with closing(sqlite3.connect(self._path, timeout=60)) as connection:
            connection.execute("BEGIN IMMEDIATE")
            time.sleep(self._seconds)


class Postgres:
    OUTAGE = "database restart"

    def __init__(self, folder):
        self._folder, self._programs = folder, postgres_programs()
        # PostgreSQL refuses to run as root.
        self._user = "postgres" if os.geteuid() == 0 else None
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self._port = free.getsockname()[1]
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"

    def create(self):
        self._run("initdb", "-A", "trust", "-E", "UTF8", "-U", "postgres", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self._port} -k {self._folder} -N 300"
        self._run("pg_ctl", "-o", options, "-l", "log", "-w", "start")

    def crash(self):
        """With no checkpoint, so the next start must replay the log."""
        self._run("pg_ctl", "-m", "immediate", "stop")

    def interrupt(self):
        self.crash()
        self.start()

    def _run(self, program, *args):
        command = [self._programs / program, "-D", "data", *args]
        subprocess.run(
            command, cwd=self._folder, user=self._user, stdout=subprocess.DEVNULL, check=True
        )


def postgres_programs():
    """Their folder, or None. Debian keeps them off PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    found = shutil.which("initdb", path=os.pathsep.join([*map(str, debian), *os.get_exec_path()]))
    return found and Path(found).resolve().parent


@contextmanager
def private_database(kind, folder, longest_hang):
    if kind == "sqlite":
        yield Sqlite(folder / "sayso.db", longest_hang)
        return
    # Not under `folder`, which PostgreSQL's user may be unable to reach.
    with tempfile.TemporaryDirectory(prefix="sayso-cluster-") as home:
        cluster = Postgres(home)
        cluster.create()
        cluster.start()
        try:
            yield cluster
        finally:
            cluster.crash()
