"""A receiver's handlers."""

from collections.abc import Callable
from typing import Any

from lacre._core import Router, check_listed
from lacre._errors import WebhookError, fault, invalid_option
from lacre._handler import Handler
from lacre._notices import Notices
from lacre._settings import Settings


class Routes:
    def __init__(self, is_async: bool, settings: Settings | None) -> None:
        """`settings` is None if they come from an options function, which is checked for each request."""
        self.router = Router()
        self.handlers: list[Handler] = []
        """In the order of the router's patterns."""
        self.notices = Notices()
        self.workers: set[object] = set()
        """The calls of `work()` that are running, each on the handlers that it began with."""
        self._is_async = is_async
        self._settings = settings
        self._near_miss: WebhookError | None = None

    def decorator(
        self, pattern: str, transaction: bool, unlisted: bool
    ) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
        self.router.with_pattern(pattern)
        if not isinstance(transaction, bool) or not isinstance(unlisted, bool):
            raise invalid_option("transaction and unlisted must be True or False.")
        near_miss = None if unlisted else _near_miss_of(pattern)
        if near_miss and self._settings and self._settings.envelope:
            raise near_miss

        def add(function: Callable[..., Any]) -> Callable[..., Any]:
            handler, router = Handler(pattern, function, transaction), self.router.with_pattern(pattern)
            if handler.is_async and not self._is_async:
                raise invalid_option(
                    "Receiver would mark an async handler's event done without running it. Use AsyncReceiver."
                )
            if self.workers:
                raise fault("handler_after_work")
            if self._settings:
                _check_transaction(handler, self._settings)
            self.handlers.append(handler)
            self.router, self._near_miss = router, self._near_miss or near_miss
            return function

        return add

    def check(self, settings: Settings) -> None:
        """Refuses settings, from an options function, that a handler does not go with."""
        if self._near_miss and settings.envelope:
            raise self._near_miss.with_traceback(None)
        for handler in self.handlers:
            _check_transaction(handler, settings)


def _check_transaction(handler: Handler, settings: Settings) -> None:
    if not handler.is_transactional:
        return
    settings.store.transactions()
    if handler.is_async and not settings.store.is_async:
        raise invalid_option(
            "this store's transaction is sync, and belongs to one thread. With transaction=True, write the handler "
            "with def, or give PostgresStore an async pool or engine."
        )
    if settings.store.is_async and not handler.is_async:
        raise invalid_option("this store's transaction is async. With transaction=True, write the handler async def.")


def _near_miss_of(pattern: str) -> WebhookError | None:
    try:
        check_listed(pattern)
    except WebhookError as error:
        return error
    return None
