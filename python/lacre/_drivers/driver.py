"""What a SQL store needs of a database library. A sync driver's coroutines never suspend."""

import re
import socket
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any, TypeAlias

from lacre._errors import Unanswered, WebhookError, WebhookHandlingError, invalid_option
from lacre._generated.rules import POSTGRES, SQLITE
from lacre._threads import alarms

Values: TypeAlias = Mapping[str, Any]
"""A statement's `:name` parameters, and the `home` that its tables are in."""

Rows: TypeAlias = list[Sequence[Any]]

PARAMETER = re.compile(r":([a-z]+)")


class Driver(ABC):
    statements: Mapping[str, Any]
    """POSTGRES or SQLITE."""

    is_async = False
    keeps_time = False

    connections: int | None = None
    """How many transactions it can have at once, if that is known."""

    @abstractmethod
    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        """Runs statements in a transaction of their own, and gives the rows of them all."""

    @abstractmethod
    async def open(self, wait_seconds: float) -> "Session":
        """Begins a transaction."""

    def require_own_commits(self) -> None:
        """Raises if what `query` writes would wait for a transaction of the app's."""
        return

    def is_in_test(self) -> bool:
        """Whether what `query` writes will be rolled back."""
        return False

    def listening_parameters(self) -> dict[str, Any] | None:
        """For `psycopg.connect`."""
        return None

    def close(self) -> None:
        """Closes the connections that the driver opened itself."""
        return


class Session(ABC):
    """An open transaction. `commit` and `rollback` give its connection back, whatever happens."""

    tx: Any
    statements: Mapping[str, Any]

    @abstractmethod
    async def run(self, statements: Sequence[str], values: Values) -> Rows: ...

    async def take(self, values: Values) -> str:
        """Takes the id, and answers as a claim does."""
        if self.statements is SQLITE:
            return state_of(
                await self.run([SQLITE["take"]], values) or await self.run([SQLITE["look"]], values), values
            )
        # The guard fails outside a transaction, where the id would commit before its work.
        return state_of(await self.run([POSTGRES["guard"], POSTGRES["take"]], values), values)

    async def flush(self) -> None:
        return

    async def record(self, values: Values) -> None:
        """Raises unless the transaction is still the one that took the id."""
        if not await self.run([self.statements["record"]], values) and self.statements is SQLITE:
            raise rolled_back()

    @abstractmethod
    async def commit(self, values: Values) -> None:
        """Records the id and commits, or else rolls back and raises."""

    @abstractmethod
    async def rollback(self) -> None: ...

    @abstractmethod
    def sever(self) -> None:
        """Ends the transaction from any thread, though a statement may be running. `rollback` still follows."""


def state_of(rows: Rows, values: Values) -> str:
    if not rows:
        return ""
    if len(rows[0]) > 1 and rows[0][1] != values["token"]:
        raise invalid_option("this is another process's answer. Open database connections after the server forks.")
    return str(rows[0][0])


def rolled_back() -> WebhookError:
    return WebhookHandlingError(
        "handler_failed",
        "the handler's transaction was rolled back, so the event is not done. "
        "To undo only a part of the work, use a savepoint.",
    )


def refuse_after_rollback(connection: Any) -> None:
    """Takes a driver's own connection. After a raw ROLLBACK, most would commit each statement alone."""
    if hasattr(connection, "is_in_transaction"):
        is_open = connection.is_in_transaction()
    elif hasattr(connection, "info"):
        is_open = connection.info.transaction_status != 0
    else:
        is_open = getattr(connection, "in_transaction", True)
    if not is_open:
        raise rolled_back()


def at_home(statement: str, values: Values) -> str:
    return statement.replace("{home}", values["home"])


@lru_cache(256)
def in_pyformat(statement: str) -> str:
    return PARAMETER.sub(r"%(\1)s", statement.replace("%", "%%"))


def shut_socket(connection: Any) -> None:
    """Fails whatever a psycopg or psycopg2 connection waits for. Closing it under another thread would not be safe."""
    with suppress(Exception):
        borrowed = socket.socket(fileno=connection.fileno())
        try:
            borrowed.shutdown(socket.SHUT_RDWR)
        finally:
            borrowed.detach()


class TimeLimit:
    """Calls `sever` if its block takes too long, and then raises Unanswered in place of the block's error."""

    __slots__ = ("_seconds", "_sever")

    def __init__(self, seconds: float | None, sever: Callable[[], None]) -> None:
        self._seconds = seconds
        self._sever = sever

    def __enter__(self) -> None:
        if self._seconds:
            alarms.set(self, self._seconds, self._sever)

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        if self._seconds and not alarms.clear(self) and isinstance(error, Exception):
            raise Unanswered(self._seconds) from error

    def lift(self) -> None:
        alarms.clear(self)
        self._seconds = None
