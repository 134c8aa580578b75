from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Unpack

from lacre._base_receiver import BaseReceiver
from lacre._blocking_attempt import BlockingAttempt
from lacre._coroutines import run_now
from lacre._reply import Reply

if TYPE_CHECKING:
    from lacre._catch_up import CatchUpOptions, CatchUpResult
    from lacre._core import _Body, _Headers
    from lacre._inbox.entries import Inbox
    from lacre._inbox.worker import DrainResult, Signal


class Receiver(BaseReceiver):
    """Verifies a request, runs its handler once, and answers."""

    _attempt = BlockingAttempt

    def handle(self, body: _Body, headers: _Headers, *, request: Any = None) -> Reply:
        """The reply to a POST whose body you have read."""
        return run_now(self.respond("POST", headers, lambda _: body, request))

    def dispatch(self, event: Any, *, id: str | None = None, request: Any = None) -> Reply:
        """Routes and deduplicates an event that was verified earlier. Raises unless it may be acknowledged."""
        return run_now(self._dispatch(run_now(self._require_settings(request)), event, id, request))

    def forget(self, id: str, *, request: Any = None) -> None:
        """Lets a deliberate resend of a done event run again."""
        run_now(self._forget(id, request))

    def catch_up(self, *, request: Any = None, **options: Unpack[CatchUpOptions]) -> CatchUpResult:
        """Fetches the events that this endpoint missed, and dispatches them oldest first."""
        return run_now(self._catch_up(operator.call, options, request))

    @property
    def inbox(self) -> Inbox:
        """The events that it has stored."""
        from lacre._inbox.entries import Inbox

        return Inbox(self._require_inbox)

    def work(self, *, signal: Signal | None = None, namespaces: str | None = None, request: Any = None) -> None:
        """Runs the inbox's handlers until `signal` is set, or SIGTERM or Ctrl-C comes. It finishes those running.

        `namespaces`, such as "shop:*", serves every namespace with that prefix.
        """
        self._work(signal, namespaces, request, None, drains=False)

    def drain(
        self,
        *,
        seconds: float | None = None,
        signal: Signal | None = None,
        namespaces: str | None = None,
        request: Any = None,
    ) -> DrainResult:
        """As `work`, until nothing is due. After `seconds` it starts nothing more."""
        return self._work(signal, namespaces, request, seconds, drains=True)

    def _work(
        self, signal: Signal | None, namespaces: str | None, request: Any, seconds: float | None, drains: bool
    ) -> DrainResult:
        from lacre._inbox.blocking_worker import BlockingWorker

        client = run_now(self._require_inbox(request))
        return run_now(BlockingWorker(client, self._routes, request, namespaces, seconds, drains).run(signal))
