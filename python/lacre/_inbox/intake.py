"""Stores one event."""

from concurrent.futures import Future

from lacre._core import inbox_row
from lacre._errors import Unanswered, WebhookError, fault
from lacre._inbox.batches import Row
from lacre._inbox.client import Client
from lacre._inbox.table import FIELD_END, ROW_END
from lacre._settings import ErrorDetail, report
from lacre._stores.store import STORE_SECONDS

_BATCH_SECONDS = 3 * STORE_SECONDS
"""A batch has its own limit. This one is for a batch whose thread or loop has stopped."""


class Intake(Row):
    def __init__(self, client: Client, id: str, body: bytes, is_signed: bool) -> None:
        """An event that is not signed does not revive a failed one."""
        namespace, (envelope, type_field, *_) = client.settings.namespace, client.settings.policy
        super().__init__(namespace + FIELD_END + id, inbox_row(namespace, id, body, envelope, is_signed, type_field))
        self._client = client
        self._id = id

    async def finish(self) -> str:
        """The outcome, once the event has committed or failed to."""
        host, batches = self._client.host, self._client.table.batches
        batches.add(self)
        try:
            while self.outcome is None:
                turn = batches.take()
                if isinstance(turn, Future):
                    await host.wait(host.adopt(turn), _BATCH_SECONDS)
                else:
                    await self._send(turn)
        except Unanswered as error:
            self.outcome, self.failure = "store_unavailable", error
        if self.outcome == "store_unavailable":
            self.failure = fault("store_unavailable", self.failure)
            await report(self._client.settings.on_error, self.failure, ErrorDetail(self.outcome, self._id))
        return self.outcome

    async def _send(self, batch: list[Row]) -> None:
        table, answer, failure = self._client.table, None, None
        try:
            if batch:
                answer = await self._client.ask("store", f"[{','.join(row.text for row in batch)}]")
        except WebhookError as error:
            failure = error.__cause__
        finally:
            queued = set((answer or "").split(ROW_END))
            for row in batch:
                row.failure = failure if isinstance(failure, Exception) else None
                row.outcome = "store_unavailable" if answer is None else "queued" if row.key in queued else "duplicate"
                queued.discard(row.key)
            table.batches.land()
        if answer:
            table.wake()
