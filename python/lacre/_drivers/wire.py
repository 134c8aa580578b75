"""Sends lacre's statements on a psycopg connection, several in one round trip.

It goes beneath psycopg's cursors, so the app's autocommit, row factory and prepared statements play no part.
"""

import itertools
from collections.abc import Generator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple, TypeAlias
from weakref import WeakKeyDictionary

from psycopg import AsyncConnection, Pipeline, errors, generators, pq

from lacre._drivers.driver import PARAMETER, Rows, Values
from lacre._generated.rules import POSTGRES

Exchange: TypeAlias = Generator[Any, Any, Rows]
"""What psycopg's `wait` runs, sync or async. It yields what its socket waits for."""

_IDLE, _FATAL_ERROR = pq.TransactionStatus.IDLE, pq.ExecStatus.FATAL_ERROR
_HAS_PIPELINES = Pipeline.is_supported()

_serials = itertools.count()


class _Statement(NamedTuple):
    text: bytes
    parameters: list[str]
    name: bytes | None = None


class Wire:
    """What is known of one connection."""

    def __init__(self, connection: Any) -> None:
        self.is_async = isinstance(connection, AsyncConnection)
        self._pgconn = connection.pgconn
        self._encoding = connection.info.encoding
        self._is_direct: bool | None = None
        self._uses = 0
        self._prepared: dict[tuple[str, str], _Statement] = {}

    def is_direct(self) -> Generator[Any, Any, bool]:
        """Not behind a pooler, where the next transaction may run in a session that has prepared nothing."""
        if self._is_direct is None:
            rows = yield from self.script("SELECT pg_backend_pid()")
            self._is_direct = int(rows[0][0]) == self._pgconn.backend_pid
        return self._is_direct

    def script(self, text: str) -> Exchange:
        """Statements with no parameters."""
        self._pgconn.send_query(text.encode(self._encoding))
        return self._rows_of((yield from generators.execute(self._pgconn)))

    def run(self, statements: Sequence[str], values: Values, threshold: int | None) -> Exchange:
        """`threshold` is the connection's `prepare_threshold`."""
        if "id" not in values and "token" not in values and "input" not in values:
            return self.script("\n".join(statements).replace("{home}", values["home"]))
        # A plan for an empty inbox is ruinous on a full one, and a dropped statement would abort a transaction.
        if "id" not in values or self._pgconn.transaction_status != _IDLE:
            threshold = None
        return self._run_prepared([], statements, values, threshold, "ROLLBACK")

    def enlist(self, values: Values, threshold: int | None) -> Exchange:
        """In the handler's transaction, where the savepoint confines the failure of a statement that was dropped."""
        savepoint, *others = POSTGRES["enlist"]
        return self._run_prepared([_spelt(savepoint, "")], others, values, threshold, POSTGRES["undo_enlist"])

    def _run_prepared(
        self, first: list[_Statement], statements: Sequence[str], values: Values, threshold: int | None, undo: str
    ) -> Exchange:
        """Planning a claim takes twice as long as running it."""
        home, prepared = values["home"], self._prepared
        self._uses += 1
        if threshold is not None and self._uses > threshold and (self._is_direct or (yield from self.is_direct())):
            for text in statements:
                if (text, home) not in prepared:
                    prepared[text, home] = yield from self._prepare(_spelt(text, home))
            try:
                return (yield from self._pipeline(first + [prepared[text, home] for text in statements], values))
            except errors.InvalidSqlStatementName:
                # psycopg drops every prepared statement after a rollback.
                prepared.clear()
                self._uses = 0
            if self._pgconn.transaction_status != _IDLE:
                yield from self.script(undo)
        return (yield from self._pipeline(first + [_spelt(text, home) for text in statements], values))

    def _prepare(self, statement: _Statement) -> Generator[Any, Any, _Statement]:
        name = b"lacre_%d" % next(_serials)
        self._pgconn.send_prepare(name, statement.text)
        self._rows_of((yield from generators.execute(self._pgconn)))
        return statement._replace(name=name)

    def _pipeline(self, statements: list[_Statement], values: Values) -> Exchange:
        """One that fails skips the rest."""
        pgconn = self._pgconn
        if len(statements) == 1 or not _HAS_PIPELINES:
            rows = []
            for statement in statements:
                self._send(statement, self._arguments_of(statement, values))
                rows += self._rows_of((yield from generators.execute(pgconn)))
            return rows
        # First, since a value that is refused must not leave a pipeline open.
        arguments = [statement.parameters and self._arguments_of(statement, values) for statement in statements]
        pgconn.enter_pipeline_mode()
        for statement, given in zip(statements, arguments, strict=True):
            self._send(statement, given)
        pgconn.pipeline_sync()
        results = yield from generators.execute(pgconn)
        # The rest, and then the answer to the sync.
        for _ in statements:
            results += yield from generators.fetch_many(pgconn)
        pgconn.exit_pipeline_mode()
        return self._rows_of(results)

    def _send(self, statement: _Statement, arguments: Sequence[object]) -> None:
        if statement.name:
            self._pgconn.send_query_prepared(statement.name, arguments)
        else:
            self._pgconn.send_query_params(statement.text, arguments)

    def _arguments_of(self, statement: _Statement, values: Values) -> list[bytes | None]:
        arguments = []
        for name in statement.parameters:
            value = values[name]
            if value is not None and "\0" in (value := str(value)):
                raise errors.DataError(f"the {name} has a NUL, which PostgreSQL cannot store")
            arguments.append(None if value is None else value.encode(self._encoding))
        return arguments

    def _rows_of(self, results: Sequence[Any]) -> Rows:
        rows: Rows = []
        for result in results:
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
def _spelt(statement: str, home: str) -> _Statement:
    names = list(dict.fromkeys(PARAMETER.findall(statement)))
    numbered = PARAMETER.sub(lambda found: f"${names.index(found[1]) + 1}", statement.replace("{home}", home))
    return _Statement(numbered.encode(), names)
