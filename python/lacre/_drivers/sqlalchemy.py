"""SQLAlchemy: an engine or a sessionmaker, sync or async, on any of its PostgreSQL drivers."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from sqlalchemy import Engine, QueuePool, event, orm, text

from lacre._coroutines import awaited
from lacre._drivers.driver import (
    Driver,
    Rows,
    Session,
    Values,
    at_home,
    refuse_after_rollback,
    rolled_back,
    shut_socket,
)
from lacre._drivers.unawaited import UnawaitedCalls
from lacre._errors import invalid_option
from lacre._generated.rules import POSTGRES

_PLAN_AFRESH = "SET LOCAL plan_cache_mode = force_custom_plan"
"""The drivers prepare what they see often, and a plan made while the inbox was empty is ruinous when it is full."""

_first_process = os.getpid()
_owners: WeakKeyDictionary[Engine, int] = WeakKeyDictionary()
_text = lru_cache(256)(text)


class SQLAlchemyDriver(Driver):
    statements = POSTGRES

    def __init__(self, source: Any) -> None:
        options: Any = getattr(source, "kw", {"bind": source})
        self._engine = options.get("bind")
        sync_engine = getattr(self._engine, "sync_engine", self._engine)
        if not isinstance(sync_engine, Engine) or options.get("binds"):
            raise invalid_option(
                "PostgresStore takes SQLAlchemy's engine, or a sessionmaker that is bound to one engine. "
                "A session or a connection will not do: each event needs a transaction of its own."
            )
        if self._engine.dialect.name != "postgresql":
            raise invalid_option(f"this engine is for {self._engine.dialect.name}. For SQLite, use SQLiteStore(path).")
        self._sync_engine = sync_engine
        self.is_async = self._engine is not sync_engine
        self._is_psycopg = sync_engine.dialect.driver == "psycopg"
        self._make_session = source if source is not self._engine else self._session_class()
        pool = self._sync_engine.pool
        self.connections = (pool.size() or None) if isinstance(pool, QueuePool) else None

    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        connection = await self._connect()
        try:
            if self._is_psycopg:
                from lacre._drivers.psycopg import run

                await awaited(connection.begin())
                rows = await run(_driver_connection(connection), statements, values, None)
            else:
                rows = await _run(connection, [_PLAN_AFRESH, *statements] if "input" in values else statements, values)
            await awaited(connection.commit())
            return rows
        finally:
            await awaited(connection.close())

    async def open(self, wait_seconds: float) -> Session:
        connection = await self._connect()
        try:
            if getattr(_sync(connection).connection.dbapi_connection, "autocommit", False):
                await awaited(connection.execution_options(isolation_level="READ COMMITTED"))
            await awaited(connection.begin())
            # The session's commit() then only flushes.
            session = self._make_session(bind=connection, join_transaction_mode="rollback_only")
            if session.get_bind() is not _sync(connection):
                raise invalid_option("this sessionmaker's sessions choose their own engine. Give the store an engine.")
        except BaseException:
            await awaited(connection.close())
            raise
        return (_SessionOnPsycopg if self._is_psycopg else _SQLAlchemySession)(connection, session)

    def listening_parameters(self) -> dict[str, Any] | None:
        engine = self._sync_engine
        return dict(engine.dialect.create_connect_args(engine.url)[1]) if self._is_psycopg else None

    async def _connect(self) -> Any:
        if _owners.get(self._sync_engine, _first_process) != (process := os.getpid()):
            # After a fork, the pool's connections are the parent's.
            self._sync_engine.dispose(close=False)
            _owners[self._sync_engine] = process
        return await awaited(self._engine.connect())

    def _session_class(self) -> Any:
        if not self.is_async:
            return orm.Session
        # It needs greenlet, which sync apps may not have.
        from sqlalchemy.ext.asyncio import AsyncSession

        return AsyncSession


class _SQLAlchemySession(Session):
    statements = POSTGRES

    def __init__(self, connection: Any, session: Any) -> None:
        self.tx = session
        self._connection = connection
        self._driver_connection = _driver_connection(connection)
        self._is_severed = False
        self._unawaited = UnawaitedCalls()
        if connection is not _sync(connection):
            self._unawaited.watch(session, "execute", "scalar", "scalars", "merge", "delete")
        # After a rollback the session would begin a transaction of its own, and commit writes without their id.
        event.listen(_sync(connection), "begin", _refuse_another)

    async def run(self, statements: Sequence[str], values: Values) -> Rows:
        return await _run(self._connection, statements, values)

    async def take(self, values: Values) -> str:
        state, driver = await super().take(values), self._driver_connection
        event.listen(_sync(self._connection), "before_cursor_execute", lambda *_: refuse_after_rollback(driver))
        return state

    async def flush(self) -> None:
        if not self._connection.in_transaction():
            raise rolled_back()
        self._unawaited.refuse()
        await awaited(self.tx.commit())

    async def commit(self, values: Values) -> None:
        try:
            await self.record(values)
            await awaited(self._connection.commit())
        finally:
            await self.rollback()

    async def rollback(self) -> None:
        if self._is_severed:
            await awaited(self._connection.invalidate())
        for each in (self.tx, self._connection):
            # SQLAlchemy drops a connection that fails to roll back.
            with suppress(Exception):
                await awaited(each.close())

    def sever(self) -> None:
        self._is_severed = True
        shut_socket(self._driver_connection)


class _SessionOnPsycopg(_SQLAlchemySession):
    """Half the round trips."""

    async def take(self, values: Values) -> str:
        from lacre._drivers.psycopg import take

        return await take(self._driver_connection, values)

    async def record(self, values: Values) -> None:
        from lacre._drivers.psycopg import commit

        await commit(self._driver_connection)


async def _run(connection: Any, statements: Sequence[str], values: Values) -> Rows:
    rows: Rows = []
    # asyncpg converts nothing, and `lease` is read as text.
    parameters = {**values, "lease": str(values.get("lease"))}
    for statement in statements:
        result = await awaited(connection.execute(_text(at_home(statement, values)), parameters))
        rows += result.fetchall() if result.returns_rows else []
    return rows


def _sync(connection: Any) -> Any:
    return getattr(connection, "sync_connection", connection)


def _driver_connection(connection: Any) -> Any:
    return _sync(connection).connection.driver_connection


def _refuse_another(_connection: object) -> None:
    raise rolled_back()
