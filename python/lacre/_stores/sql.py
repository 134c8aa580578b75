import math
import time
from collections.abc import Awaitable, Callable
from typing import Any, ClassVar

from lacre._coroutines import MaybeAwaitable
from lacre._drivers.driver import Driver, Session, Values, state_of
from lacre._generated.rules import SWEEP_EVERY_MILLIS
from lacre._stores.database import Database
from lacre._stores.enlist import enlist
from lacre._stores.store import STORE_SECONDS, Claim, OpenTransaction, StatementStore, Transactions, is_done


class SqlStore(StatementStore):
    """Claims in the table `lacre_claims`."""

    schema: ClassVar[str]
    """lacre's tables, for an app's own migrations."""

    def __init__(self, driver: Driver, client: object, retention: float | None, create_table: bool) -> None:
        super().__init__(math.inf if retention is None else retention)
        self.is_async, self.keeps_time = driver.is_async, driver.keeps_time
        self._key = (type(self), client, create_table)
        self._known = self._inbox = Database(driver, create_table)

    def close(self) -> None:
        """Closes the idle connections that the store opened itself. It opens others if it is used again."""
        self._known.driver.close()

    def resume(self, earlier: dict[object, Any]) -> None:
        self._known = self._inbox = earlier.setdefault(self._key, self._known)

    def enlist(self, claim: Claim, transaction: Any) -> Callable[[], Awaitable[None]] | None:
        database = self._known
        values = self._values(claim, self.retention_millis, database.home or "")
        return enlist(transaction, database.driver.statements["enlist"], values)

    def confirm(self, claim: Claim) -> MaybeAwaitable[bool]:
        return is_done(self._run("confirm", claim))

    def transactions(self) -> Transactions:
        return self._known.transactions

    def begin(self, claim: Claim, lease_millis: int, wait_seconds: float) -> MaybeAwaitable[str | OpenTransaction]:
        async def work(home: str) -> str | OpenTransaction:
            if self.retention_millis is not None:
                await self._sweep_if_due(self.retention_millis, home)
            values = self._values(claim, self.retention_millis, home)
            values["lease"], state = lease_millis, None
            session = await database.driver.open(wait_seconds)
            try:
                state = await session.take(values)
            finally:
                if state != "acquired":
                    await session.rollback()
            return _SqlTransaction(database, session, values) if state == "acquired" else state

        database = self._known.current()
        return database.natively(database.with_tables(work))

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> MaybeAwaitable[str]:
        async def work(home: str) -> str:
            if operation == "claim" and self.retention_millis is not None:
                await self._sweep_if_due(self.retention_millis, home)
            driver, values = database.driver, self._values(claim, millis, home)
            return state_of(await driver.query([driver.statements[operation]], values, STORE_SECONDS), values)

        if operation == "claim":
            self._known.driver.require_own_commits()
        database = self._known.current()
        return database.natively(database.with_tables(work))

    async def _sweep_if_due(self, kept_millis: int, home: str) -> None:
        database, now = self._known, time.monotonic()
        if now - database.swept_at >= min(kept_millis, SWEEP_EVERY_MILLIS) / 1000:
            database.swept_at = now
            await database.driver.query([database.driver.statements["sweep"]], {"home": home}, STORE_SECONDS)

    @staticmethod
    def _values(claim: Claim, millis: int | None, home: str) -> dict[str, Any]:
        return {"namespace": claim.namespace, "id": claim.id, "token": claim.token, "millis": millis, "home": home}


class _SqlTransaction(OpenTransaction):
    def __init__(self, database: Database, session: Session, values: Values) -> None:
        self.tx = session.tx
        self._database = database
        self._session = session
        self._values = values

    def flush(self) -> object:
        return self._database.natively(self._session.flush())

    def commit(self) -> object:
        return self._database.natively(self._session.commit(self._values))

    def rollback(self) -> object:
        return self._database.natively(self._session.rollback())

    def abandon(self) -> object:
        self._session.sever()
        return self.rollback() if self._database.driver.is_async else None

    def after_abandon(self) -> None:
        self.rollback()
