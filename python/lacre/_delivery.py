from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING, Any, Generic, NamedTuple

from lacre._errors import WebhookError, fault, invalid_option
from lacre._stores.store import Claim, OpenTransaction, Store

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    _Object = TypeVar("_Object", default=Any)
else:
    from typing import TypeVar

    _Object = TypeVar("_Object")

_NEVER_AWAITED = (
    "delivery.complete() was not awaited, so the id was recorded apart from the handler's writes, "
    "and a crash between the two would run it twice. Await it inside the transaction."
)


class Context(NamedTuple):
    """Where a request came from."""

    request: Any
    """The framework's own request, or what was passed as `request`."""


class Latest(NamedTuple, Generic[_Object]):
    """The newest state of an object that the inbox has seen."""

    object: _Object
    certain: bool
    """False if a newer state may exist. Then fetch the object from the API."""


class Job(NamedTuple):
    """What the inbox's worker knows of an event whose claim it holds."""

    namespace: str
    token: str
    attempt: int
    latest: Callable[[], Latest]


class Delivery(Generic[_Object]):
    """What a handler knows beside the event. `Delivery[events.Subscription]` types the object of `latest()`."""

    _is_enlisted = False
    """Whether the handler's own transaction decides if the event is done."""

    _completion: Awaitable[None] | None = None
    """What `complete` last gave to be awaited."""

    _is_over = False

    def __init__(
        self,
        store: Store,
        claim: Claim,
        body: bytes,
        request: Any,
        transaction: OpenTransaction | None,
        report: Callable[[WebhookError], None],
        job: Job | None,
    ) -> None:
        self._store = store
        self._claim = claim
        self._request = request
        self._transaction = transaction
        self._report = report
        self._job = job
        self.body = body
        """The signed bytes."""

    @property
    def id(self) -> str:
        """The webhook-id."""
        return self._claim.id

    @property
    def namespace(self) -> str:
        """Whose event it is, where one worker serves every tenant."""
        return self._claim.namespace

    @property
    def attempt(self) -> int:
        """1 for the first run. Only the inbox counts further."""
        return self._job.attempt if self._job else 1

    @property
    def context(self) -> Context:
        return Context(self._request)

    @property
    def tx(self) -> Any:
        """With `transaction=True`, the store's own connection or session, in the transaction that records the id.

        It commits when the handler returns, and rolls back if it raises.
        """
        if self._transaction is None:
            raise fault("tx_needs_option")
        if self._is_over:
            raise fault("transaction_over")
        return self._transaction.tx

    def latest(self) -> Latest[_Object]:
        """The newest state of this event's object, which may be its own. It needs the inbox, and does no I/O."""
        if self._job is None:
            raise fault("latest_needs_inbox")
        return self._job.latest()

    def complete(self, transaction: Any) -> Any:
        """Records the id inside your own transaction, so that it commits with your writes or not at all.

        Raises if the lease was lost. Await it if the transaction is async, and commit before the handler returns.
        """
        if self._transaction:
            raise fault("complete_in_transaction")
        was_enlisted = self._is_enlisted
        self._enlist()
        pending = self._store.enlist(self._claim, transaction)
        if pending is None:
            return None
        # Never awaited, it does nothing, and then the receiver must record the id as usual.
        self._is_enlisted = was_enlisted
        self._completion = self._complete_later(pending)
        return self._completion

    async def _complete_later(self, pending: Callable[[], Awaitable[None]]) -> None:
        self._enlist()
        await pending()

    def _enlist(self) -> None:
        if self._is_over:
            error = fault("complete_too_late")
            self._report(error)
            raise error
        self._is_enlisted = True

    def _end(self, has_thrown: bool = False) -> bool:
        """The handler has ended. Gives whether it enlisted."""
        self._is_over = True
        if self._completion and not self._is_enlisted and not has_thrown:
            self._report(invalid_option(_NEVER_AWAITED))
        return self._is_enlisted
