"""Finds lacre's tables in a database, and makes them if they were never there."""

import math
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

from lacre._drivers.driver import Driver, state_of
from lacre._errors import fault
from lacre._generated.rules import MISSING_TABLE, POSTGRES
from lacre._stores.store import STORE_SECONDS, Transactions

_Result = TypeVar("_Result")


class Database:
    """What is known of one database."""

    def __init__(self, driver: Driver, creates_tables: bool) -> None:
        self.driver = driver
        self.transactions = Transactions()
        self.swept_at = -math.inf
        self.home: str | None = None
        """The prefix of lacre's tables, once it is known."""
        self.seen: set[str] = set()
        """The tables that have worked."""
        self._creates_tables = creates_tables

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
