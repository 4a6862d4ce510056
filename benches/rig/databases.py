"""An empty database of each engine, with default settings."""

import os
import resource
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from .shell import WORK, free_port, run

ENGINES = ["SQLite", "PostgreSQL"]


class Sqlite:
    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=WORK))
        self.url = f"sqlite:{self.folder}/app.db"

    def column(self, sql: str) -> list[str]:
        with closing(sqlite3.connect(self.folder / "app.db")) as connection:
            return [str(row[0]) for row in connection.execute(sql)]

    def refuse_writes(self, app_pid: int, refuse: bool) -> None:
        """Fails every write of the app to any file, as a full disk would."""
        limit = 0 if refuse else resource.RLIM_INFINITY
        resource.prlimit(app_pid, resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))

    def remove(self) -> None:
        shutil.rmtree(self.folder)


class Postgres:
    """A server of its own, from Debian's package."""

    def __init__(self) -> None:
        self.programs = max(Path("/usr/lib/postgresql").glob("*/bin"))
        self.folder = Path(tempfile.mkdtemp())
        self.user = "postgres" if os.geteuid() == 0 else None
        if self.user:
            shutil.chown(self.folder, self.user)
        self.port = free_port()
        self.url = f"postgres://postgres@127.0.0.1:{self.port}/postgres"
        self.program("initdb", "--no-sync", "--auth=trust", "--username=postgres", "--encoding=UTF8", "data")
        self.control("start")

    def program(self, name: str, *arguments: str) -> str:
        return run(self.programs / name, *arguments, cwd=self.folder, user=self.user)

    def control(self, action: str) -> None:
        """Starts, stops or restarts it. A stop is a crash: nothing is flushed."""
        options = f"-p {self.port} -k {self.folder}"
        self.program("pg_ctl", action, "-D", "data", "-l", "log", "-m", "immediate", "-o", options)

    def column(self, sql: str) -> list[str]:
        return self.program("psql", "-At", "-c", sql, self.url).splitlines()

    def refuse_writes(self, app_pid: int, refuse: bool) -> None:
        self.column(f"ALTER SYSTEM SET default_transaction_read_only = {refuse}")
        self.column("SELECT pg_reload_conf()")

    def remove(self) -> None:
        self.control("stop")
        shutil.rmtree(self.folder)


Database = Sqlite | Postgres


@contextmanager
def database(engine: str) -> Iterator[Database]:
    made: Database = Sqlite() if engine == "SQLite" else Postgres()
    try:
        yield made
    finally:
        made.remove()
