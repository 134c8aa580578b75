"""Records an id in the handler's own transaction, on whichever database object the handler has."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from typing import Any

from lacre._coroutines import awaited, run_now
from lacre._drivers.driver import Values, at_home, in_pyformat
from lacre._errors import coded, fault, invalid_option
from lacre._foreign import is_from
from lacre._generated.rules import ENLIST_FAILURES, POSTGRES
from lacre._stores.database import mentions


def enlist(transaction: Any, statements: Sequence[str], values: Values) -> Callable[[], Awaitable[None]] | None:
    """For an async transaction, it gives the function that does so."""
    target = _open_transaction(transaction)
    if hasattr(target, "run_sync"):
        # Async SQLAlchemy shows its driver's connection only to sync code that it runs itself.
        return partial(target.run_sync, enlist, statements, values)
    if hasattr(target, "__aenter__"):
        return partial(_run, target, statements, values)
    run_now(_run(target, statements, values))
    return None


async def _run(target: Any, statements: Sequence[str], values: Values) -> None:
    try:
        if statements is POSTGRES["enlist"] and (connection := _psycopg_under(target)):
            from lacre._drivers import psycopg

            await psycopg.enlist(connection, values)
            return
        for statement in statements:
            await awaited(_execute(target, at_home(statement, values), values))
    except Exception as error:
        for words, explanation in ENLIST_FAILURES.items():
            if mentions(error, words):
                raise coded(explanation) from None
        raise


def _psycopg_under(target: Any) -> Any:
    """Its connection, if that can take the statements in one round trip."""
    connection = target.connection if is_from(target, "psycopg") else None
    return None if connection is None or connection.pgconn.pipeline_status else connection


def _execute(target: Any, statement: str, values: Values) -> object:
    if is_from(target, "sqlalchemy"):
        from sqlalchemy import text

        return target.execute(text(statement), values)
    if _is_sqlite(target):
        return target.execute(statement, values)
    return (target.cursor() if hasattr(target, "cursor") else target).execute(in_pyformat(statement), values)


def _open_transaction(given: Any) -> Any:
    """What to execute on, for a connection, a cursor, a session or one of their transactions."""
    # A scoped session is a registry, and calling it gives the current one.
    target = given() if hasattr(given, "session_factory") else given
    if not hasattr(target, "execute") and not hasattr(target, "cursor"):
        target = getattr(given, "session", None) or getattr(given, "connection", None)
    if not hasattr(target, "execute") and not hasattr(target, "cursor"):
        raise invalid_option("delivery.complete() takes the connection or session whose transaction is open.")
    if is_from(target, "asyncpg"):
        raise invalid_option("delivery.complete() takes asyncpg only through a SQLAlchemy session or connection.")
    if not hasattr(target, "run_sync") and _commits_at_once(target):
        raise fault("outside_transaction")
    return target


def _is_sqlite(target: object) -> bool:
    return is_from(target, "sqlite3", "aiosqlite")


def _commits_at_once(target: Any) -> bool:
    """Only on SQLite, which has no statement that fails outside a transaction. PostgreSQL refuses by itself."""
    if _is_sqlite(target):
        connection = getattr(target, "connection", target)
        is_autocommit = connection.isolation_level is None or getattr(connection, "autocommit", None) is True
        return is_autocommit and not connection.in_transaction
    if is_from(target, "sqlalchemy"):
        connection = target.connection() if hasattr(target, "get_bind") else target
        driver = connection.connection.driver_connection
        if connection.in_nested_transaction() and _begins_late(driver):
            raise invalid_option(
                "on SQLite a savepoint may commit by itself. Call delivery.complete() outside begin_nested()."
            )
        return _commits_at_once(driver)
    return is_from(target, "django") and bool(getattr(target, "db", target).get_autocommit())


def _begins_late(driver: Any) -> bool:
    """By default sqlite3 sends BEGIN only before a write, so an earlier savepoint is the outermost transaction."""
    return (
        _is_sqlite(driver) and driver.isolation_level is not None and getattr(driver, "autocommit", None) is not False
    )
