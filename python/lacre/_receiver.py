from __future__ import annotations

import operator
from typing import TYPE_CHECKING, Any, Unpack

from lacre._base_receiver import BaseReceiver
from lacre._blocking_attempt import BlockingAttempt
from lacre._core import find_challenge
from lacre._coroutines import run_now
from lacre._errors import WebhookError
from lacre._reply import Reply, reply_for
from lacre._settings import Settings

if TYPE_CHECKING:
    from lacre._catch_up import CatchUpOptions, CatchUpResult
    from lacre._core import _Body, _Headers


class Receiver(BaseReceiver):
    """Verifies a request, runs its handler once, and answers."""

    _attempt = BlockingAttempt

    def handle(self, body: _Body, headers: _Headers, *, request: Any = None) -> Reply:
        """The reply to a POST whose body you have read."""
        settings = self._source
        if not isinstance(settings, Settings) or find_challenge(headers):
            return run_now(self.respond("POST", headers, lambda _: body, request))
        # Nothing is left to read, so the coroutines of `respond` would only add to the time.
        try:
            attempt = self._admit(settings, body, headers, request)
        except WebhookError as error:
            return run_now(self._refuse(error, headers, settings.on_error))
        if attempt is None:
            return reply_for("unhandled")
        return reply_for(run_now(attempt.finish()), settings.retry_after_seconds)

    def dispatch(self, event: Any, *, id: str | None = None, request: Any = None) -> Reply:
        """Routes and deduplicates an event that was verified earlier. Raises unless it may be acknowledged."""
        return run_now(self._dispatch(run_now(self._require_settings(request)), event, id, request))

    def forget(self, id: str, *, request: Any = None) -> None:
        """Lets a deliberate resend of a done event run again."""
        run_now(self._forget(id, request))

    def catch_up(self, *, request: Any = None, **options: Unpack[CatchUpOptions]) -> CatchUpResult:
        """Fetches the events that this endpoint missed, and dispatches them oldest first."""
        return run_now(self._catch_up(operator.call, options, request))
