"""Django's connection for the current thread."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial
from typing import Any

from django.db import Error, connections, transaction

from lacre._drivers.driver import (
    Driver,
    Rows,
    Session,
    TimeLimit,
    Values,
    at_home,
    in_pyformat,
    refuse_after_rollback,
    shut_socket,
)
from lacre._errors import fault, invalid_option
from lacre._generated.rules import POSTGRES, SQLITE
from lacre._stores.store import STORE_SECONDS
from lacre.django._threads import is_in_test

DIALECTS = {"postgresql": POSTGRES, "sqlite": SQLITE}

_OWN_COMMIT_CHECKS = (POSTGRES["is_not_in_transaction"], "pg_current_xact_id_if_assigned() IS NULL")
"""SQL that keeps an uncommitted id from reading as done. It is left out in a TestCase, where nothing commits."""

_NESTED = (
    "the receiver was called inside a transaction, so it would answer before its work has committed. "
    "Mount it with lacre.django.view(), or call it outside atomic() and ATOMIC_REQUESTS, with AUTOCOMMIT on."
)


class DjangoDriver(Driver):
    keeps_time = True

    def __init__(self, using: str) -> None:
        if using not in connections:
            raise invalid_option(f"DATABASES has no {using!r}. It has {', '.join(connections)}.")
        vendor = connections[using].vendor
        if vendor not in DIALECTS:
            raise invalid_option(f"DjangoStore needs PostgreSQL or SQLite, not {vendor}. Use RedisStore.")
        self.statements = DIALECTS[vendor]
        self.connections = 1 if vendor == "sqlite" else None
        self._using = using

    def is_in_test(self) -> bool:
        return is_in_test(connections[self._using])

    def listening_parameters(self) -> dict[str, Any] | None:
        connection: Any = connections[self._using]
        is_psycopg = self.statements is POSTGRES and connection.Database.__name__ == "psycopg"
        return connection.get_connection_params() if is_psycopg else None

    def require_own_commits(self) -> None:
        connection = connections[self._using]
        if not connection.get_autocommit() and not (self.is_in_test() and self._is_durable()):
            raise invalid_option(_NESTED)

    def _is_durable(self) -> bool:
        with suppress(RuntimeError), transaction.atomic(self._using, savepoint=False, durable=True):
            return True
        return False

    async def query(self, statements: Sequence[str], values: Values, seconds: float | None) -> Rows:
        connection = connections[self._using]
        is_nested = connection.in_atomic_block
        try:
            atomic = transaction.atomic(self._using) if is_nested or len(statements) > 1 else nullcontext()
            with _limit(connection, seconds), atomic:
                return _run(connection, statements, values, is_nested)
        except (Error, TimeoutError):
            if not is_nested:
                connection.close_if_unusable_or_obsolete()
            raise

    async def open(self, wait_seconds: float) -> Session:
        self.require_own_commits()
        return _DjangoSession(self._using, self.statements)


class _DjangoSession(Session):
    def __init__(self, using: str, statements: Any) -> None:
        self.tx = connections[using]
        self.statements = statements
        self._is_nested = self.tx.in_atomic_block
        self._commit_limit = _limit(self.tx, STORE_SECONDS)
        self._atomic = transaction.atomic(using, durable=True)
        self._atomic.__enter__()
        if not self._is_nested:
            # First, so that the app's own callbacks may take their time.
            self.tx.on_commit(self._commit_limit.lift)
        self._guard = ExitStack()

    async def take(self, values: Values) -> str:
        state = await super().take(values)
        self._guard.enter_context(self.tx.execute_wrapper(partial(_execute_if_open, self.tx.connection)))
        if self.statements is SQLITE:
            self._guard.enter_context(_commits_refused(self.tx.connection))
        return state

    async def run(self, statements: Sequence[str], values: Values) -> Rows:
        with _limit(self.tx, STORE_SECONDS):
            return _run(self.tx, statements, values, self._is_nested)

    async def commit(self, values: Values) -> None:
        self._guard.close()
        try:
            await self.record(values)
        except BaseException:
            await self.rollback()
            raise
        with self._commit_limit:
            self._atomic.__exit__(None, None, None)

    async def rollback(self) -> None:
        self._guard.close()
        with suppress(Error, TimeoutError), _limit(self.tx, STORE_SECONDS):
            self._atomic.__exit__(Error, Error(), None)

    def sever(self) -> None:
        if self.statements is POSTGRES:
            shut_socket(self.tx.connection)
        else:
            # Fails the handler's next query, so that the write lock is soon free.
            self.tx.needs_rollback = True


def _execute_if_open(driver: Any, execute: Callable[..., Any], *arguments: Any) -> Any:
    refuse_after_rollback(driver)
    try:
        return execute(*arguments)
    except Error as error:
        if getattr(error.__cause__, "sqlite_errorname", None) == "SQLITE_AUTH":
            raise fault("transaction_over") from error
        raise


@contextmanager
def _commits_refused(driver: Any) -> Iterator[None]:
    """On SQLite a raw COMMIT would keep writes without their id."""
    import sqlite3

    def authorize(action: int, detail: str | None, *_: object) -> int:
        return sqlite3.SQLITE_DENY if (action, detail) == (sqlite3.SQLITE_TRANSACTION, "COMMIT") else sqlite3.SQLITE_OK

    driver.set_authorizer(authorize)
    try:
        yield
    finally:
        # The handler may have closed it.
        with suppress(sqlite3.ProgrammingError):
            driver.set_authorizer(None)


def _limit(connection: Any, seconds: float | None) -> TimeLimit:
    """SQLite keeps its own time."""
    return TimeLimit(seconds if connection.vendor == "postgresql" else None, partial(_sever, connection))


def _sever(connection: Any) -> None:
    shut_socket(connection.connection)


def _run(connection: Any, statements: Sequence[str], values: Values, is_nested: bool) -> Rows:
    rows: Rows = []
    with connection.cursor() as cursor:
        for statement in statements:
            for check in _OWN_COMMIT_CHECKS if is_nested else ():
                statement = statement.replace(check, "true")
            if is_nested and "input" in values:
                # now() is when the transaction began, so no retry would ever be due.
                statement = statement.replace("now()", "statement_timestamp()")
            cursor.execute(in_pyformat(at_home(statement, values)), values)
            rows += cursor.fetchall() if cursor.description else []
    return rows
