import os
import sqlite3
from collections.abc import Mapping
from contextlib import closing

from lacre._errors import invalid_option
from lacre._generated.rules import SQLITE, STORE_TIMEOUT_MILLIS
from lacre._stores.drivers import first_state
from lacre._stores.sql import SqlStore


class SQLiteStore(SqlStore):
    """Claims in a SQLite file, shared by the threads and processes of one machine.

    Done ids stay for good, or for `retention` seconds.
    """

    keeps_time = True
    _statements = SQLITE
    schema = SQLITE["schema"]

    def __init__(
        self, path: str | os.PathLike[str], *, retention: float | None = None, create_table: bool = True
    ) -> None:
        if not isinstance(path, str | os.PathLike) or path in ("", ":memory:"):
            raise invalid_option("SQLiteStore takes the path of a file. For memory, use MemoryStore.")
        # Absolute, since a daemon may change its directory later.
        self._path = os.path.abspath(os.path.expanduser(path))
        super().__init__(self._path, retention, create_table)

    async def _execute(self, sql: str, parameters: Mapping[str, object]) -> str:
        # A connection must not cross a thread or a fork, and opening one costs less than its commit.
        with closing(sqlite3.connect(self._path, STORE_TIMEOUT_MILLIS / 1000)) as connection, connection:
            return await first_state(connection, sql, parameters)
