"""Runs a receiver's operations on its inbox."""

import json
import time
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from lacre._attempt import Attempt
from lacre._core import inbox_input, inbox_output, parse_json
from lacre._errors import WebhookError, coded, fault
from lacre._generated.rules import WATCH_EVERY_MILLIS
from lacre._inbox.table import InboxTable
from lacre._settings import ErrorDetail, Settings, report
from lacre._stores.store import STORE_SECONDS

_WATCH_RETRY_SECONDS = WATCH_EVERY_MILLIS / 1000


class Client:
    def __init__(self, host: type[Attempt], settings: Settings, table: InboxTable) -> None:
        self.host = host
        """Does the waiting."""
        self.settings = settings
        self.table = table

    async def ask(self, operation: str, input: str, seconds: float | None = STORE_SECONDS) -> str:
        """Any failure is `store_unavailable`."""
        try:
            answer: str = await self.host.ask(self.settings, self.table.run, operation, input, seconds, seconds=seconds)
        except Exception as error:
            raise fault("store_unavailable", error) from error
        return answer

    async def query(self, operation: str, filter: Mapping[str, object], seconds: float | None = STORE_SECONDS) -> Any:
        input = inbox_input(operation, self.settings.namespace, json.dumps(filter))
        return parse_json(inbox_output(operation, await self.ask(operation, input, seconds)).encode())

    async def exists(self) -> bool:
        """A receiver without the option must not create the inbox."""
        return bool(self.settings.inbox) or await self.ask("exists", "{}") != ""

    async def watch(self) -> None:
        """Looks for events that no worker takes, and tells the inbox of events that are handled without it."""
        settings, table, now = self.settings, self.table, time.monotonic()
        table.watch_at[settings.namespace] = now + _WATCH_RETRY_SECONDS
        # The event is safe by now, and the next one reports a store that stays down.
        with suppress(WebhookError):
            if not await self.exists():
                table.absent_until = now + _WATCH_RETRY_SECONDS
                table.watch_at.clear()
                return
            found = await self.query("watch", {"direct": not settings.inbox})
            table.watch_at[settings.namespace] = now + found["again"] / 1000
            if found["stalled"]:
                await report(settings.on_error, coded(found["stalled"]), ErrorDetail("inbox_stalled"))


def table_to_watch(settings: Settings, status: int) -> InboxTable | None:
    """The store's inbox, if it is time to look at it after a reply with this status."""
    table, now = settings.store._inbox, time.monotonic()
    if table is None or status != 200 or (now < table.absent_until and not settings.inbox):
        return None
    return table if now >= table.watch_at.get(settings.namespace, 0) else None
