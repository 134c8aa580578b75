import math
from abc import abstractmethod
from collections.abc import Awaitable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Any, ClassVar

from lacre._coroutines import MaybeAwaitable, is_awaitable, run_now
from lacre._errors import coded
from lacre._generated.rules import ENLIST_FAILURES
from lacre._stores import drivers
from lacre._stores.store import Claim, StatementStore, is_done


class SqlStore(StatementStore):
    """Claims in the table `lacre_claims`."""

    _statements: ClassVar[Mapping[str, Any]]

    schema: ClassVar[str]
    """The table, for an app's own migrations."""

    def __init__(self, retention: float | None, create_table: bool) -> None:
        super().__init__(math.inf if retention is None else retention)
        self._create_table = create_table

    @abstractmethod
    async def _execute(self, sql: str, parameters: Mapping[str, object]) -> str:
        """Runs a statement in a transaction of its own."""

    def enlist(self, claim: Claim, transaction: Any) -> Awaitable[None] | None:
        target = drivers.open_transaction(transaction)
        if hasattr(target, "run_sync"):
            # Async SQLAlchemy shows its driver's connection only to sync code that it runs itself.
            return _finish_enlisting(target.run_sync(partial(self.enlist, claim)))
        parameters = {**claim._asdict(), "millis": self.retention_millis}
        with _failure_explained():
            result = drivers.execute(target, self._statements["enlist"], parameters)
        return _finish_enlisting(result) if is_awaitable(result) else None

    def confirm(self, claim: Claim) -> MaybeAwaitable[bool]:
        return is_done(self._run("confirm", claim))

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> MaybeAwaitable[str]:
        pending = self._run_creating_table(operation, {**claim._asdict(), "millis": millis})
        return pending if self.is_async else run_now(pending)

    async def _run_creating_table(self, operation: str, parameters: Mapping[str, object]) -> str:
        try:
            return await self._attempt(operation, parameters)
        except Exception as error:
            # Creating the table only on a miss costs nothing where a store is made for each request.
            if operation != "claim" or not self._create_table or "lacre_claims" not in str(error):
                raise
        for statement in self._statements["setup"]:
            await self._execute(statement, {})
        return await self._attempt(operation, parameters)

    async def _attempt(self, operation: str, parameters: Mapping[str, object]) -> str:
        if operation == "claim" and self.retention_millis is not None:
            await self._execute(self._statements["sweep"], {})
        return await self._execute(self._statements[operation], parameters)


async def _finish_enlisting(result: Awaitable[object]) -> None:
    with _failure_explained():
        await result


@contextmanager
def _failure_explained() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        for words, explanation in ENLIST_FAILURES.items():
            if words in str(error):
                raise coded(explanation) from None
        raise
