from collections.abc import Awaitable
from typing import Any, NamedTuple

from lacre._stores.store import Claim, Store


class Context(NamedTuple):
    """Where a request came from."""

    request: Any
    """The framework's own request, or what was passed as `request`."""


class Delivery:
    """What a handler knows beside the event."""

    __slots__ = ("_claim", "_request", "_store", "body", "completion", "is_enlisted")

    def __init__(self, store: Store, claim: Claim, body: bytes, request: Any) -> None:
        self._store = store
        self._claim = claim
        self._request = request
        self.body = body
        """The signed bytes."""
        self.is_enlisted = False
        """Whether the handler's own transaction decides if the event is done."""
        self.completion: Awaitable[None] | None = None
        """What `complete` last gave to be awaited."""

    @property
    def id(self) -> str:
        """The webhook-id."""
        return self._claim.id

    @property
    def context(self) -> Context:
        return Context(self._request)

    def complete(self, transaction: Any) -> Any:
        """Records the id inside your own transaction, so that it commits with your writes or not at all.

        Raises if the lease was lost. Await it if the transaction is async, and commit before the handler returns.
        """
        was_enlisted, self.is_enlisted = self.is_enlisted, True
        pending = self._store.enlist(self._claim, transaction)
        if pending is None:
            return None
        # Never awaited, it does nothing, and then the receiver must record the id as usual.
        self.is_enlisted = was_enlisted
        self.completion = self._complete_later(pending)
        return self.completion

    async def _complete_later(self, pending: Awaitable[None]) -> None:
        self.is_enlisted = True
        await pending
