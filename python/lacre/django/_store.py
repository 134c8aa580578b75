from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import AsyncToSync, sync_to_async
from django.db import DEFAULT_DB_ALIAS, close_old_connections

from lacre._coroutines import MaybeAwaitable
from lacre._stores.database import Database
from lacre._stores.sql import SqlStore
from lacre._stores.store import Claim
from lacre._threads import thread_tidiers
from lacre.django._driver import DjangoDriver


class DjangoStore(SqlStore):
    """Claims in one of `DATABASES`, on PostgreSQL or SQLite. Done ids stay for good, or for `retention` seconds."""

    def __init__(
        self, using: str = DEFAULT_DB_ALIAS, *, retention: float | None = None, create_table: bool = True
    ) -> None:
        self._driver = DjangoDriver(using)
        self._create_table = create_table
        super().__init__(self._driver, using, retention, create_table)
        thread_tidiers.add(close_old_connections)

    @property
    def _database(self) -> Database:
        # Tables made in a test's transaction go with it.
        return Database(self._driver, self._create_table) if self._driver.is_in_test() else self._known

    def claim(self, claim: Claim, lease_millis: int) -> MaybeAwaitable[str]:
        self._driver.require_own_commits()
        return super().claim(claim, lease_millis)

    def offload(self, function: Callable[..., Any]) -> Callable[..., Awaitable[Any]] | None:
        # A thread that waits for this loop, as a test's does, has the connection that the app's own queries use.
        # A renewal cannot wait there for the handler.
        has_thread = getattr(AsyncToSync.executors, "current", None) is not None
        return sync_to_async(function) if has_thread and function != self.renew else None
