import os

from lacre._drivers.sqlite import SQLiteDriver
from lacre._errors import invalid_option
from lacre._generated.inbox import SQLITE_INBOX
from lacre._generated.rules import SQLITE
from lacre._stores.sql import SqlStore


class SQLiteStore(SqlStore):
    """Claims in a SQLite file, shared by the threads and processes of one machine.

    Done ids stay for good, or for `retention` seconds.
    """

    schema = SQLITE["schema"] + SQLITE_INBOX["schema"]

    def __init__(
        self, path: str | os.PathLike[str], *, retention: float | None = None, create_table: bool = True
    ) -> None:
        if not isinstance(path, str | os.PathLike) or path in ("", ":memory:"):
            raise invalid_option("SQLiteStore takes the path of a file. For memory, use MemoryStore.")
        # Absolute, since a daemon may change its directory later.
        path = os.path.abspath(os.path.expanduser(path))
        super().__init__(SQLiteDriver(path), path, retention, create_table)
