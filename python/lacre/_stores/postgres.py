from typing import Any

from lacre._drivers.driver import Driver
from lacre._errors import invalid_option
from lacre._foreign import is_from
from lacre._generated.inbox import POSTGRES_INBOX
from lacre._generated.rules import POSTGRES
from lacre._stores.sql import SqlStore


class PostgresStore(SqlStore):
    """Claims in PostgreSQL. Done ids stay for good, or for `retention` seconds.

    Takes a psycopg pool, or SQLAlchemy's engine or sessionmaker, sync or async; or a URL, to keep its own connections.
    """

    schema = POSTGRES["schema"] + POSTGRES_INBOX["schema"]

    def __init__(self, database: Any, *, retention: float | None = None, create_table: bool = True) -> None:
        super().__init__(_driver_of(database), database, retention, create_table)


def _driver_of(database: Any) -> Driver:
    if is_from(database, "sqlalchemy"):
        from lacre._drivers.sqlalchemy import SQLAlchemyDriver

        return SQLAlchemyDriver(database)
    if is_from(database, "psycopg_pool") or (isinstance(database, str) and database):
        from lacre._drivers.psycopg import PoolDriver, UrlDriver

        return UrlDriver(database) if isinstance(database, str) else PoolDriver(database)
    raise invalid_option(
        "PostgresStore takes a URL, a psycopg pool, or SQLAlchemy's engine or sessionmaker. "
        "One connection will not do: a handler's rollback on it would undo other events' claims."
    )
