"""The standard library's sqlite3, on one kept connection: SQLite has one writer at a time anyway."""

import os
import re
import sqlite3
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any, Literal, NoReturn, Self

from lacre._drivers.driver import Driver, Rows, Session, Values, rolled_back
from lacre._drivers.kept import Kept
from lacre._errors import invalid_option
from lacre._generated.rules import SQLITE
from lacre._stores.store import STORE_SECONDS

_BUSY_SECONDS = 0.02
"""SQLite waits longer and longer between tries, so in one long wait it would lose every race to a busy process."""

_COMMIT = re.compile(r"\s*(COMMIT|END)\b", re.IGNORECASE)

_execute = sqlite3.Connection.execute


class SQLiteDriver(Driver):
    statements = SQLITE
    keeps_time = True
    connections = 1

    def __init__(self, path: str) -> None:
        connect = partial(sqlite3.connect, path, timeout=_BUSY_SECONDS, check_same_thread=False, factory=_Connection)
        self._kept = Kept(1, connect, _Connection.is_usable)

    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        deadline = time.monotonic() + (seconds or STORE_SECONDS)
        connection: _Connection = self._kept.borrow(seconds)
        try:
            if len(statements) == 1 and statements[0].startswith("SELECT"):
                return connection.insist(statements[0], values, deadline)
            connection.insist("BEGIN IMMEDIATE", {}, deadline)
            rows = [row for statement in statements for row in _execute(connection, statement, values).fetchall()]
            connection.insist("COMMIT", {}, deadline)
            return rows
        finally:
            connection.undo()
            self._kept.give_back(connection)

    async def open(self, wait_seconds: float) -> Session:
        deadline = time.monotonic() + wait_seconds
        connection: _Connection = self._kept.borrow(wait_seconds)
        try:
            connection.insist("BEGIN IMMEDIATE", {}, deadline)
        except BaseException:
            self._kept.give_back(connection)
            raise
        return _SQLiteSession(connection, self._kept)

    def close(self) -> None:
        self._kept.close()


class _SQLiteSession(Session):
    statements = SQLITE

    def __init__(self, connection: "_Connection", kept: Kept) -> None:
        self.tx = connection
        self._kept = kept
        self._is_severed = False

    async def run(self, statements: Sequence[str], values: Values) -> Rows:
        return [row for statement in statements for row in _execute(self.tx, statement, values).fetchall()]

    async def commit(self, values: Values) -> None:
        try:
            await self.record(values)
            self.tx.insist("COMMIT", {}, time.monotonic() + STORE_SECONDS)
        finally:
            await self.rollback()

    async def rollback(self) -> None:
        self.tx.undo()
        if self._is_severed:
            self.tx.close()
        else:
            self._kept.give_back(self.tx)

    def sever(self) -> None:
        self._is_severed = True
        with suppress(sqlite3.Error):
            self.tx.interrupt()
            sqlite3.Connection.rollback(self.tx)
        self._kept.write_off()


class _Cursor(sqlite3.Cursor):
    def execute(self, statement: str, parameters: Any = (), /) -> Self:
        if not self.connection.in_transaction:
            raise rolled_back()
        return super().execute("" if _COMMIT.match(statement) else statement, parameters)

    def executescript(self, script: str, /) -> NoReturn:
        raise invalid_option("executescript() commits first, and would keep half of the work. Use execute().")


class _Connection(sqlite3.Connection):
    """Only lacre commits it, so that a handler's habits cannot keep writes without their id."""

    def __init__(self, path: str, *arguments: Any, **options: Any) -> None:
        super().__init__(path, *arguments, **options)
        self._path = path
        self._file = os.stat(path)

    def cursor(self, factory: Any = _Cursor) -> Any:
        return super().cursor(factory)

    def execute(self, statement: str, parameters: Any = (), /) -> Any:
        return self.cursor().execute(statement, parameters)

    def executescript(self, script: str, /) -> Any:
        return self.cursor().executescript(script)

    def commit(self) -> None:
        """Left to lacre, which commits when the handler returns."""

    def rollback(self) -> None:
        self.undo()
        raise rolled_back()

    def __exit__(self, kind: object, *_: object) -> Literal[False]:
        if kind:
            self.undo()
        return False

    def is_usable(self) -> bool:
        """Not if its file was deleted or replaced, where it would write to what nobody can read."""
        try:
            return not self.in_transaction and os.path.samestat(self._file, os.stat(self._path))
        except (OSError, sqlite3.Error):
            return False

    def undo(self) -> None:
        """Rolls back, and takes back what a handler may have set."""
        self.row_factory, self.text_factory = None, str
        try:
            if self.in_transaction:
                super().rollback()
        except sqlite3.Error:
            # Then it is not usable, and will be replaced.
            return

    def insist(self, statement: str, values: Values, deadline: float) -> Rows:
        while True:
            try:
                return _execute(self, statement, values).fetchall()
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or time.monotonic() >= deadline:
                    raise
