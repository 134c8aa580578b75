import math
import time
from abc import abstractmethod
from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar, TypeVar

from lacre._coroutines import MaybeAwaitable, run_now, settle
from lacre._errors import coded, fault
from lacre._generated.rules import ENLIST_FAILURES, MISSING_TABLE, SWEEP_EVERY_MILLIS
from lacre._stores import drivers
from lacre._stores.store import Claim, StatementStore, is_done

_Result = TypeVar("_Result")


class Database:
    """What is known of one database."""

    def __init__(self) -> None:
        self.home: str | None = None
        """The prefix of lacre's tables, once it is known."""
        self.seen: set[str] = set()
        """The tables that have worked."""
        self.swept_at = -math.inf


class SqlStore(StatementStore):
    """Claims in the table `lacre_claims`."""

    _statements: ClassVar[Mapping[str, Any]]

    schema: ClassVar[str]
    """The table, for an app's own migrations."""

    def __init__(self, client: object, retention: float | None, create_table: bool) -> None:
        super().__init__(math.inf if retention is None else retention)
        self._client = client
        self._database_state = Database()
        self._create_table = create_table

    @abstractmethod
    async def _execute(self, sql: str, parameters: Mapping[str, object]) -> str:
        """Runs a statement in a transaction of its own."""

    async def _locate(self) -> str:
        """Finds out where the tables are."""
        return ""

    def resume(self, earlier: dict[object, Any]) -> None:
        self._database_state = earlier.setdefault(self._client, self._database_state)

    def enlist(self, claim: Claim, transaction: Any) -> Callable[[], Awaitable[None]] | None:
        target = drivers.open_transaction(transaction)
        if hasattr(target, "run_sync"):
            # Async SQLAlchemy shows its driver's connection only to sync code that it runs itself.
            return partial(target.run_sync, partial(self.enlist, claim))
        if drivers.is_async(target):
            return partial(self._enlist, claim, target)
        return run_now(self._enlist(claim, target))

    async def _enlist(self, claim: Claim, target: Any) -> None:
        parameters = {**claim._asdict(), "millis": self.retention_millis}
        with _failure_explained():
            for statement in self._statements["enlist"]:
                await settle(drivers.execute(target, self._at_home(statement), parameters))

    def confirm(self, claim: Claim) -> MaybeAwaitable[bool]:
        return is_done(self._run("confirm", claim))

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> MaybeAwaitable[str]:
        async def work() -> str:
            if operation == "claim":
                await self._sweep_if_due()
            return await self._execute(self._at_home(self._statements[operation]), parameters)

        parameters = {**claim._asdict(), "millis": millis}
        pending = self._with_tables(work)
        return pending if self.is_async else run_now(pending)

    def _at_home(self, statement: str) -> str:
        return statement.replace("{home}", self._database_state.home or "")

    async def _sweep_if_due(self) -> None:
        database, kept = self._database_state, self.retention_millis
        if kept is not None and (now := time.monotonic()) - database.swept_at >= min(kept, SWEEP_EVERY_MILLIS) / 1000:
            database.swept_at = now
            await self._execute(self._at_home(self._statements["sweep"]), {})

    async def _with_tables(
        self, work: Callable[[], Awaitable[_Result]], table: str = "claims", own_setup: Sequence[str] = ()
    ) -> _Result:
        """Does `work`, and creates its tables if it finds them missing."""
        database = self._database_state
        if database.home is None:
            database.home = await self._locate()
        home, was_seen = database.home, table in database.seen
        try:
            result = await work()
        except Exception as error:
            if not any(_mentions(error, words) for words in MISSING_TABLE):
                raise
            # Another process may have moved them.
            database.home = await self._locate()
            if database.home != home:
                return await self._with_tables(work, table, own_setup)
            if was_seen:
                raise fault("table_vanished", error) from error
            if not self._create_table:
                raise
            for statement in [*([] if database.seen else self._statements["setup"]), *own_setup]:
                await self._execute(self._at_home(statement), {})
            result = await work()
        if not was_seen:
            database.seen |= {table, "claims"}
        return result


def _mentions(error: BaseException, words: str) -> bool:
    """SQLAlchemy and Django wrap the driver's error, which has the SQLSTATE."""
    return words in str(error) or any(getattr(each, "sqlstate", None) == words for each in (error, error.__cause__))


@contextmanager
def _failure_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for words, explanation in ENLIST_FAILURES.items():
            if _mentions(error, words):
                raise coded(explanation) from None
        raise
