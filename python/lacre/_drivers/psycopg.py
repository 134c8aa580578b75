"""psycopg: the app's pool, sync or async, or connections of the store's own."""

import os
import re
from collections.abc import Awaitable, Callable, Generator, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeVar

import psycopg
from psycopg.conninfo import conninfo_to_dict
from psycopg.pq import TransactionStatus

from lacre._coroutines import awaited, run_now
from lacre._drivers.driver import Driver, Rows, Session, TimeLimit, Values, rolled_back, shut_socket, state_of
from lacre._drivers.kept import Kept
from lacre._drivers.unawaited import UnawaitedCalls
from lacre._drivers.wire import wire_of
from lacre._errors import invalid_option
from lacre._generated.rules import POSTGRES
from lacre._stores.store import STORE_SECONDS

_Result = TypeVar("_Result")

_OWN_CONNECTIONS = 10
_IDLE = TransactionStatus.IDLE
_RECORD_AND_COMMIT = POSTGRES["record"] + "COMMIT"

_FORKED = (
    "the pool was opened before this process forked, so other processes share its connections and read its answers. "
    "Make it with open=False and open it in each worker, or give PostgresStore the URL."
)


class PoolDriver(Driver):
    statements = POSTGRES

    def __init__(self, pool: Any) -> None:
        self._pool = pool
        self.is_async = hasattr(pool, "__aenter__")
        self.keeps_time = not self.is_async
        self.connections = pool.max_size or None
        self._opened_in = None if pool.closed else os.getpid()
        self._checked_in: int | None = None

    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        connection = await self._borrow(STORE_SECONDS)
        try:
            return await run(connection, statements, values, seconds)
        finally:
            await awaited(self._pool.putconn(connection))

    async def open(self, wait_seconds: float) -> Session:
        return _PsycopgSession(await self._borrow(wait_seconds), self._pool.putconn)

    def listening_parameters(self) -> dict[str, Any] | None:
        conninfo, options = self._pool.conninfo, self._pool.kwargs or {}
        # A pool may get either from a function, for credentials that change.
        return None if callable(conninfo) or callable(options) else {"conninfo": conninfo, **options}

    async def _borrow(self, seconds: float) -> Any:
        if self._checked_in != (process := os.getpid()):
            # A pool's threads do not survive a fork.
            threads = [] if self.is_async else getattr(self._pool, "_workers", [])
            if self._opened_in not in (None, process) or (threads and not any(each.is_alive() for each in threads)):
                raise invalid_option(_FORKED)
            self._checked_in = process
        return await awaited(self._pool.getconn(seconds))


class UrlDriver(Driver):
    statements = POSTGRES
    keeps_time = True
    connections = _OWN_CONNECTIONS

    def __init__(self, url: str) -> None:
        self._url = _checked_url(url)
        connect = partial(_connect, self._url)
        # Apart, so that handlers which hold every transaction starve no renewal and no intake.
        self._for_statements = Kept(_OWN_CONNECTIONS, connect, _is_usable)
        self._for_transactions = Kept(_OWN_CONNECTIONS, connect, _is_usable)

    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        connection = self._for_statements.borrow(seconds)
        try:
            return await run(connection, statements, values, seconds)
        finally:
            self._for_statements.give_back(connection)

    async def open(self, wait_seconds: float) -> Session:
        return _PsycopgSession(self._for_transactions.borrow(wait_seconds), self._for_transactions.give_back)

    def listening_parameters(self) -> dict[str, Any] | None:
        return {"conninfo": self._url}

    def close(self) -> None:
        self._for_statements.close()
        self._for_transactions.close()


class _PsycopgSession(Session):
    statements = POSTGRES

    def __init__(self, connection: Any, give_back: Callable[[Any], object]) -> None:
        self.tx = connection
        self._give_back = give_back
        self._was_rolled_back = False
        self._unawaited: UnawaitedCalls | None = None
        # Were the handler to roll back and go on, its next commit would keep writes without their id.
        connection.commit, connection.rollback, connection.wait = _leave_commit, self._refuse_rollback, self._wait
        if wire_of(connection).is_async:
            connection.commit, self._unawaited = _leave_async_commit, UnawaitedCalls()
            self._unawaited.watch(connection, "execute")

    async def run(self, statements: Sequence[str], values: Values) -> Rows:
        return await run(self.tx, statements, values, STORE_SECONDS)

    async def take(self, values: Values) -> str:
        return await take(self.tx, values)

    async def flush(self) -> None:
        if self._was_rolled_back:
            raise rolled_back()
        if self._unawaited:
            self._unawaited.refuse()

    async def commit(self, values: Values) -> None:
        try:
            await commit(self.tx)
        finally:
            await self.rollback()

    async def rollback(self) -> None:
        connection = self.tx
        del connection.commit, connection.rollback, connection.wait
        if self._unawaited:
            del connection.execute
        try:
            if connection.pgconn.transaction_status != _IDLE:
                with suppress(psycopg.Error, TimeoutError):
                    await _wait_for(connection, wire_of(connection).script("ROLLBACK"), STORE_SECONDS)
        finally:
            await awaited(self._give_back(connection))

    def sever(self) -> None:
        shut_socket(self.tx)

    def _refuse_rollback(self) -> None:
        self._was_rolled_back = True
        raise rolled_back()

    def _wait(self, *arguments: Any, **options: Any) -> Any:
        """All of the handler's work passes here. After a ROLLBACK of its own, each statement could commit alone."""
        if self.tx.pgconn.transaction_status == _IDLE:
            self._refuse_rollback()
        return type(self.tx).wait(self.tx, *arguments, **options)


def _leave_commit() -> None:
    """lacre commits when the handler returns."""


async def _leave_async_commit() -> None:
    """The same."""


def run(connection: Any, statements: Sequence[str], values: Values, seconds: float | None) -> Awaitable[Rows]:
    return _wait_for(connection, wire_of(connection).run(statements, values, connection.prepare_threshold), seconds)


async def take(connection: Any, values: Values) -> str:
    """Begins a transaction, unless the app has, and takes the id in the same round trip."""
    statements, level = [POSTGRES["take_new"], POSTGRES["guard"]], connection.isolation_level
    if connection.pgconn.transaction_status == _IDLE:
        statements.insert(0, "BEGIN" if level is None else f"BEGIN ISOLATION LEVEL {level.name.replace('_', ' ')}")
    rows = await run(connection, statements, values, STORE_SECONDS)
    return state_of(rows or await run(connection, [POSTGRES["take"]], values, STORE_SECONDS), values)


def commit(connection: Any) -> Awaitable[Rows]:
    return _wait_for(connection, wire_of(connection).script(_RECORD_AND_COMMIT), STORE_SECONDS)


async def enlist(connection: Any, values: Values) -> None:
    """In the handler's own transaction, which its other tasks or threads may be using."""
    if connection.pgconn.transaction_status == _IDLE:
        # psycopg begins a transaction at its first statement, unless autocommit is on.
        await awaited(connection.execute("SELECT", prepare=False))
    wire = wire_of(connection)
    exchange = wire.enlist(values, connection.prepare_threshold)
    if wire.is_async:
        async with connection.lock:
            await connection.wait(exchange)
    else:
        with connection.lock:
            connection.wait(exchange)


async def _wait_for(connection: Any, exchange: Generator[Any, Any, _Result], seconds: float | None) -> _Result:
    # The class's own, since a session guards the connection's.
    wait: Callable[..., Any] = type(connection).wait
    result: _Result
    if isinstance(connection, psycopg.AsyncConnection):
        result = await wait(connection, exchange)
    else:
        with TimeLimit(seconds, partial(shut_socket, connection)):
            result = wait(connection, exchange)
    return result


def _connect(url: str) -> psycopg.Connection[Any]:
    connection = psycopg.connect(url, connect_timeout=int(STORE_SECONDS))
    try:
        if not run_now(_wait_for(connection, wire_of(connection).is_direct(), STORE_SECONDS)):
            connection.prepare_threshold = None
    except BaseException:
        connection.close()
        raise
    return connection


def _is_usable(connection: psycopg.Connection[Any]) -> bool:
    """A server that ended the session sent its reason, and then closed: the second read sees that."""
    try:
        connection.pgconn.consume_input()
        connection.pgconn.consume_input()
    except psycopg.Error:
        return False
    return connection.pgconn.transaction_status == _IDLE


def _checked_url(url: str) -> str:
    # SQLAlchemy's spelling names a driver after the scheme.
    url = re.sub(r"^(\w+)\+\w+://", r"\1://", url.strip().strip("\"'"))
    with suppress(psycopg.ProgrammingError):
        conninfo_to_dict(url)
        return url
    # Raised apart from psycopg's error, which quotes the URL with its password.
    raise invalid_option("the database URL is not one that PostgreSQL can read.")
