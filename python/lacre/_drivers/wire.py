"""Sends lacre's statements on a psycopg connection, several in one round trip.

It goes beneath psycopg's cursors, so the app's autocommit, row factory and prepared statements play no part.
"""

import itertools
from collections.abc import Sequence
from functools import lru_cache
from typing import Any
from weakref import WeakKeyDictionary

from psycopg import AsyncConnection, errors, generators, pq

from lacre._drivers.driver import PARAMETER, Rows, Values

_IDLE, _FATAL_ERROR = pq.TransactionStatus.IDLE, pq.ExecStatus.FATAL_ERROR

_serials = itertools.count()


class Wire:
    """What is known of one connection."""

    def __init__(self, connection: Any) -> None:
        self.is_async = isinstance(connection, AsyncConnection)
        self._encoding = connection.info.encoding
        self._is_direct: bool | None = None
        self._prepared: dict[tuple[str, str], str] = {}

    async def is_direct(self, connection: Any) -> bool:
        """Not behind a pooler, where the next transaction may run in a session that has prepared nothing."""
        if self._is_direct is None:
            rows = await self.send(connection, "SELECT pg_backend_pid()")
            self._is_direct = int(rows[0][0]) == connection.pgconn.backend_pid
        return self._is_direct

    async def run(self, connection: Any, statements: Sequence[str], values: Values) -> Rows:
        if "input" in values:
            statement = statements[0].replace("{home}", values["home"]).replace(":input", "$1")
            connection.pgconn.send_query_params(statement.encode(), [values["input"].encode(self._encoding)])
            return await self._receive(connection)
        if connection.pgconn.transaction_status != _IDLE:
            # A prepared statement that was dropped would abort the transaction.
            return await self.send(connection, self.written(connection, statements, values))
        try:
            return await self._run_prepared(connection, statements, values)
        except errors.InvalidSqlStatementName:
            # psycopg drops every prepared statement after a rollback.
            self._prepared.clear()
        if connection.pgconn.transaction_status != _IDLE:
            await self.send(connection, "ROLLBACK")
        return await self._run_prepared(connection, statements, values)

    async def send(self, connection: Any, script: str) -> Rows:
        connection.pgconn.send_query(script.encode(self._encoding))
        return await self._receive(connection)

    def written(self, connection: Any, statements: Sequence[str], values: Values) -> str:
        """A script cannot have parameters, so they are written in."""
        templates = [_template(statement, values["home"]) for statement in statements]
        return self._filled(connection, "\n".join(templates), values)

    async def _run_prepared(self, connection: Any, statements: Sequence[str], values: Values) -> Rows:
        """Planning a claim takes twice as long as running it."""
        home, templates = values["home"], []
        for statement in statements:
            template = self._prepared.get((statement, home))
            if template is None:
                template = self._prepared[statement, home] = await self._prepare(connection, statement, home)
            templates.append(template)
        return await self.send(connection, self._filled(connection, "\n".join(templates), values))

    async def _prepare(self, connection: Any, statement: str, home: str) -> str:
        """Gives the template that runs it."""
        names = list(dict.fromkeys(PARAMETER.findall(statement)))
        if "id" not in names or connection.prepare_threshold is None or not await self.is_direct(connection):
            return _template(statement, home)
        numbered = PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", statement.replace("{home}", home))
        name = f"lacre_{next(_serials)}"
        await self.send(connection, f"PREPARE {name} AS {numbered}")
        return f"EXECUTE {name}({', '.join(f'%({each})s' for each in names)});"

    def _filled(self, connection: Any, template: str, values: Values) -> str:
        if "%" not in template:
            return template
        escape, encoding = pq.Escaping(connection.pgconn).escape_literal, self._encoding
        literals = {}
        for name, value in values.items():
            if not isinstance(value, str):
                literals[name] = "NULL" if value is None else str(int(value))
            elif "\0" in value:
                raise errors.DataError(f"the {name} has a NUL, which PostgreSQL cannot store")
            else:
                literals[name] = str(escape(value.encode(encoding)), encoding)
        return template % literals

    async def _receive(self, connection: Any) -> Rows:
        rows: Rows = []
        results = connection.wait(generators.execute(connection.pgconn))
        for result in await results if self.is_async else results:
            if result.status == _FATAL_ERROR:
                raise errors.error_from_result(result, self._encoding)
            for row in range(result.ntuples):
                cells = [result.get_value(row, column) for column in range(result.nfields)]
                rows.append([cell if cell is None else str(cell, self._encoding) for cell in cells])
        return rows


_wires: WeakKeyDictionary[Any, Wire] = WeakKeyDictionary()


def wire_of(connection: Any) -> Wire:
    return _wires.get(connection) or _wires.setdefault(connection, Wire(connection))


@lru_cache(256)
def _template(statement: str, home: str) -> str:
    return PARAMETER.sub(r"%(\1)s", statement.replace("{home}", home).replace("%", "%%"))
