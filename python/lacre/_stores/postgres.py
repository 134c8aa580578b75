import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lacre._errors import invalid_option
from lacre._generated.rules import POSTGRES, STORE_TIMEOUT_MILLIS
from lacre._stores.drivers import first_state, is_from
from lacre._stores.sql import SqlStore

_TIMEOUT_SECONDS = STORE_TIMEOUT_MILLIS // 1000


class PostgresStore(SqlStore):
    """Claims in PostgreSQL. Done ids stay for good, or for `retention` seconds.

    Takes a psycopg pool or a SQLAlchemy engine, sync or async; or a URL, to connect for each statement.
    """

    _statements = POSTGRES
    schema = POSTGRES["schema"]

    def __init__(self, database: Any, *, retention: float | None = None, create_table: bool = True) -> None:
        super().__init__(database, retention, create_table)
        self._is_engine = is_from(database, "sqlalchemy") and hasattr(database, "pool")
        if not (self._is_engine or is_from(database, "psycopg_pool") or (isinstance(database, str) and database)):
            raise invalid_option(
                "PostgresStore takes a URL, a psycopg pool or a SQLAlchemy engine. "
                "One connection will not do: a handler's rollback on it would undo other events' claims."
            )
        self._database = _checked_url(database) if isinstance(database, str) else database
        self.is_async = hasattr(database, "sync_engine") or hasattr(database, "__aenter__")

    async def _execute(self, sql: str, parameters: Mapping[str, object]) -> str:
        if self.is_async:
            async with self._transaction() as connection:
                return await first_state(connection, sql, parameters)
        with self._transaction() as connection:
            return await first_state(connection, sql, parameters)

    async def _locate(self) -> str:
        database, parameters = self._database_state, {"token": ""}
        home = await self._execute(POSTGRES["locate"], parameters)
        if not home and self._create_table and not database.seen:
            await self._execute(POSTGRES["setup"][0], {})
            home = await self._execute(POSTGRES["locate"], parameters)
        return home or (database.seen and database.home) or ""

    def _transaction(self) -> Any:
        if isinstance(self._database, str):
            import psycopg

            return psycopg.connect(self._database, connect_timeout=_TIMEOUT_SECONDS, autocommit=True)
        return self._database.begin() if self._is_engine else self._database.connection(timeout=_TIMEOUT_SECONDS)


def _checked_url(url: str) -> str:
    from psycopg import ProgrammingError
    from psycopg.conninfo import conninfo_to_dict

    # SQLAlchemy's spelling names a driver after the scheme.
    url = re.sub(r"^(\w+)\+\w+://", r"\1://", url.strip().strip("\"'"))
    with suppress(ProgrammingError):
        conninfo_to_dict(url)
        return url
    # Raised apart from psycopg's error, which quotes the URL with its password.
    raise invalid_option("the database URL is not one that PostgreSQL can read.")
