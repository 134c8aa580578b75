"""Finds lacre's tables in a database, makes them if they were never there, and runs the inbox's statements."""

import math
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from typing import Any, TypeVar

from lacre._coroutines import MaybeAwaitable, run_now
from lacre._drivers.driver import Driver, state_of
from lacre._errors import fault
from lacre._generated.inbox import POSTGRES_INBOX, SQLITE_INBOX
from lacre._generated.rules import MISSING_TABLE, POSTGRES
from lacre._inbox.table import ROW_END, InboxTable
from lacre._stores.store import STORE_SECONDS, Transactions

_Result = TypeVar("_Result")


class Database(InboxTable):
    """What is known of one database."""

    def __init__(self, driver: Driver, creates_tables: bool) -> None:
        super().__init__()
        self.driver = driver
        self.is_local, self.connections = driver.statements is not POSTGRES, driver.connections
        self.inbox_statements = SQLITE_INBOX if self.is_local else POSTGRES_INBOX
        self.transactions = Transactions()
        self.swept_at = -math.inf
        self.home: str | None = None
        """The prefix of lacre's tables, once it is known."""
        self.seen: set[str] = set()
        """The tables that have worked."""
        self._creates_tables = creates_tables

    def current(self) -> "Database":
        """Tables made in a test's transaction go with it, so nothing that is learnt there is kept."""
        return Database(self.driver, self._creates_tables) if self.driver.is_in_test() else self

    def run(self, operation: str, input: str, seconds: float | None) -> MaybeAwaitable[str]:
        async def work(home: str) -> str:
            rows = await self.driver.query(self.inbox_statements[operation], {"home": home, "input": input}, seconds)
            return ROW_END.join([row[0] for row in rows])

        async def without_creating() -> str:
            return await work(await database.find_home())

        if operation == "store":
            self.driver.require_own_commits()
        database = self.current()
        if operation in ("exists", "watch"):
            return self.natively(without_creating())
        return self.natively(database.with_tables(work, "inbox", self.inbox_statements["setup"]))

    def listening_parameters(self) -> dict[str, Any] | None:
        return self.driver.listening_parameters()

    def natively(self, work: Coroutine[Any, Any, _Result]) -> MaybeAwaitable[_Result]:
        return work if self.driver.is_async else run_now(work)

    async def with_tables(
        self, work: Callable[[str], Awaitable[_Result]], table: str = "claims", own_setup: Sequence[str] = ()
    ) -> _Result:
        """Does `work`, which takes the tables' prefix. `own_setup` makes a `table` other than the claims'."""
        home, was_seen = await self.find_home(), table in self.seen
        try:
            result = await work(home)
        except Exception as error:
            if not any(mentions(error, words) for words in MISSING_TABLE):
                raise
            # Another process may have moved them.
            self.home = await self._locate()
            if self.home != home:
                return await self.with_tables(work, table, own_setup)
            if was_seen:
                raise fault("table_vanished", error) from error
            if not self._creates_tables:
                raise
            await self.set_up(own_setup)
            result = await work(await self.find_home())
        if not was_seen:
            self.seen |= {table, "claims"}
        return result

    async def find_home(self) -> str:
        if self.home is None:
            self.home = await self._locate()
        return self.home

    async def set_up(self, own_setup: Sequence[str]) -> None:
        if not self.seen:
            await self.driver.query(self.driver.statements["setup"], {"home": ""}, STORE_SECONDS)
            self.home = None
        for statement in own_setup:
            await self.driver.query([statement], {"home": await self.find_home()}, STORE_SECONDS)

    async def _locate(self) -> str:
        if self.driver.statements is not POSTGRES:
            return ""
        home = await self._ask_home()
        if not home and self._creates_tables and not self.seen:
            await self.driver.query(POSTGRES["setup"], {"home": ""}, STORE_SECONDS)
            home = await self._ask_home()
        return home or (self.home if self.seen else None) or ""

    async def _ask_home(self) -> str:
        values = {"token": "", "home": ""}
        return state_of(await self.driver.query([POSTGRES["locate"]], values, STORE_SECONDS), values)


def mentions(error: BaseException, words: str) -> bool:
    """SQLAlchemy and Django wrap the driver's error, which has the SQLSTATE."""
    return words in str(error) or any(getattr(each, "sqlstate", None) == words for each in (error, error.__cause__))
