"""Runs a statement with `:name` parameters on whichever database object the user has."""

import re
from collections.abc import Mapping
from typing import Any

from lacre._coroutines import settle
from lacre._errors import fault, invalid_option


def execute(target: Any, sql: str, parameters: Mapping[str, object]) -> Any:
    """The driver's result, or an awaitable of it."""
    if is_from(target, "sqlalchemy"):
        from sqlalchemy import text

        return target.execute(text(sql), parameters)
    if _is_sqlite(target):
        return target.execute(sql, parameters)
    sql = re.sub(r":(\w+)", r"%(\1)s", sql.replace("%", "%%"))
    if is_from(target, "psycopg"):
        # Unprepared, so that it runs through a transaction pooler.
        return target.execute(sql, parameters, prepare=False)
    return (target.cursor() if hasattr(target, "cursor") else target).execute(sql, parameters)


async def first_state(target: Any, sql: str, parameters: Mapping[str, object]) -> str:
    result = await settle(execute(target, sql, parameters))
    has_rows = result.returns_rows if is_from(target, "sqlalchemy") else result.description
    rows = await settle(result.fetchall()) if has_rows else []
    if not rows:
        return ""
    state, *token = rows[0].values() if isinstance(rows[0], Mapping) else rows[0]
    if token and token != [parameters["token"]]:
        raise invalid_option("this is another process's answer. Open the pool or the engine after the server forks.")
    return str(state)


def open_transaction(given: Any) -> Any:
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


def is_from(value: object, *packages: str) -> bool:
    return any(kind.__module__.partition(".")[0] in packages for kind in type(value).__mro__)


def _is_sqlite(target: object) -> bool:
    return is_from(target, "sqlite3", "aiosqlite")


def is_async(target: object) -> bool:
    return hasattr(target, "__aenter__")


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
