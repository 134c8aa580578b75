from __future__ import annotations

from asyncio import to_thread
from typing import TYPE_CHECKING, Any, Unpack

from lacre._async_attempt import AsyncAttempt, detached
from lacre._base_receiver import BaseReceiver
from lacre._reply import Reply

if TYPE_CHECKING:
    from lacre._catch_up import CatchUpOptions, CatchUpResult
    from lacre._core import _Body, _Headers
    from lacre._inbox.entries import AsyncInbox
    from lacre._inbox.worker import DrainResult, Signal


class AsyncReceiver(BaseReceiver):
    """Receiver for asyncio. Sync handlers and stores run in threads."""

    _attempt = AsyncAttempt
    _offload = staticmethod(detached)

    async def handle(self, body: _Body, headers: _Headers, *, request: Any = None) -> Reply:
        """The reply to a POST whose body you have read."""
        return await self.respond("POST", headers, lambda _: body, request)

    async def dispatch(self, event: Any, *, id: str | None = None, request: Any = None) -> Reply:
        """Routes and deduplicates an event that was verified earlier. Raises unless it may be acknowledged."""
        return await self._dispatch(await self._require_settings(request), event, id, request)

    async def forget(self, id: str, *, request: Any = None) -> None:
        """Lets a deliberate resend of a done event run again."""
        await self._forget(id, request)

    async def catch_up(self, *, request: Any = None, **options: Unpack[CatchUpOptions]) -> CatchUpResult:
        """Fetches the events that this endpoint missed, and dispatches them oldest first."""
        return await self._catch_up(to_thread, options, request)

    @property
    def inbox(self) -> AsyncInbox:
        """The events that it has stored."""
        from lacre._inbox.entries import AsyncInbox

        return AsyncInbox(self._require_inbox)

    async def work(self, *, signal: Signal | None = None, namespaces: str | None = None, request: Any = None) -> None:
        """Runs the inbox's handlers until it is cancelled or `signal` is set. It finishes those that are running.

        `namespaces`, such as "shop:*", serves every namespace with that prefix.
        """
        await self._work(signal, namespaces, request, None, drains=False)

    async def drain(
        self,
        *,
        seconds: float | None = None,
        signal: Signal | None = None,
        namespaces: str | None = None,
        request: Any = None,
    ) -> DrainResult:
        """As `work`, until nothing is due. After `seconds` it starts nothing more."""
        return await self._work(signal, namespaces, request, seconds, drains=True)

    async def _work(
        self, signal: Signal | None, namespaces: str | None, request: Any, seconds: float | None, drains: bool
    ) -> DrainResult:
        from lacre._inbox.async_worker import AsyncWorker

        client = await self._require_inbox(request)
        return await AsyncWorker(client, self._routes, request, namespaces, seconds, drains).run(signal)
