from collections.abc import Awaitable, Callable
from typing import Any

from asgiref.sync import AsyncToSync, sync_to_async
from django.db import DEFAULT_DB_ALIAS

from lacre._stores.sql import SqlStore
from lacre.django._driver import DjangoDriver
from lacre.django._threads import look_after_connections


class DjangoStore(SqlStore):
    """Claims in one of `DATABASES`, on PostgreSQL or SQLite. Done ids stay for good, or for `retention` seconds."""

    def __init__(
        self, using: str = DEFAULT_DB_ALIAS, *, retention: float | None = None, create_table: bool = True
    ) -> None:
        super().__init__(DjangoDriver(using), using, retention, create_table)
        look_after_connections()

    def offload(self, function: Callable[..., Any]) -> Callable[..., Awaitable[Any]] | None:
        # A thread that waits for this loop, as a test's does, has the connection that the app's own queries use.
        # A renewal cannot wait there for the handler.
        has_thread = getattr(AsyncToSync.executors, "current", None) is not None
        return sync_to_async(function) if has_thread and function != self.renew else None
