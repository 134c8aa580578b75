from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable
from typing import Any, NamedTuple

from lacre._core import retention_millis
from lacre._coroutines import MaybeAwaitable
from lacre._errors import fault
from lacre._generated.rules import STORE_TIMEOUT_MILLIS
from lacre._inbox.table import InboxTable

STORE_SECONDS = STORE_TIMEOUT_MILLIS / 1000


class Claim(NamedTuple):
    """One attempt's hold on an event. The token is unique, so a holder cannot touch its successor's claim."""

    namespace: str
    id: str
    token: str


class Transactions:
    """This process's attempts at a transaction on one database."""

    def __init__(self) -> None:
        self.under_way: set[object] = set()
        """Those that have a connection, or wait for one."""
        self.running: set[tuple[str, str]] = set()
        """The namespace and id of those whose handler is running."""


class OpenTransaction(ABC):
    """A transaction of lacre's that has taken an id. However it ends, its connection is given back."""

    tx: Any
    """What the handler writes through."""

    def flush(self) -> object:
        """Sends what the handler has left pending, as the last of its work."""
        return None

    @abstractmethod
    def commit(self) -> object:
        """Records the id and commits, or else rolls back and raises."""

    @abstractmethod
    def rollback(self) -> object: ...

    @abstractmethod
    def abandon(self) -> object:
        """Ends it under a handler that may still be running. A sync one is called from another thread."""

    def after_abandon(self) -> None:
        """Called in a sync handler's thread, once it has ended."""
        return


class Store(ABC):
    """Remembers which events are being handled and which are done. Each method is atomic."""

    is_async = False
    """Whether the methods return awaitables. AsyncReceiver runs other stores in a thread."""

    keeps_time = False
    """Whether the sync methods give up by themselves after 5 s. Receiver runs other stores in a thread."""

    retention_millis: int | None = None
    """How long a done id is kept; None for good."""

    _inbox: InboxTable | None = None

    @abstractmethod
    def claim(self, claim: Claim, lease_millis: int) -> MaybeAwaitable[str]:
        """Takes a lease if the id is free. Answers "acquired", "in_progress" or "done"."""

    @abstractmethod
    def renew(self, claim: Claim, lease_millis: int) -> object:
        """Starts the lease afresh, if it is still this holder's."""

    @abstractmethod
    def complete(self, claim: Claim) -> MaybeAwaitable[bool]:
        """Records the id as done. False if another attempt has taken it."""

    @abstractmethod
    def release(self, claim: Claim) -> object:
        """Gives the lease back, if it is still this holder's."""

    @abstractmethod
    def forget(self, namespace: str, id: str) -> object:
        """Drops a done id."""

    def enlist(self, claim: Claim, transaction: Any) -> Callable[[], Awaitable[None]] | None:
        """Completes the claim inside the handler's transaction, and raises if the lease was lost.

        For an async transaction, it gives the function that does so.
        """
        raise fault("no_transactions")

    def confirm(self, claim: Claim) -> MaybeAwaitable[bool]:
        """Whether the id is done. Asked after `enlist`."""
        raise fault("no_transactions")

    def transactions(self) -> Transactions:
        """Raises unless the store can `begin`."""
        raise fault("no_own_transactions")

    def begin(self, claim: Claim, lease_millis: int, wait_seconds: float) -> MaybeAwaitable[str | OpenTransaction]:
        """Opens a transaction and takes the id in it. If it answers "in_progress" or "done", none stays open."""
        raise fault("no_own_transactions")

    def offload(self, function: Callable[..., Any]) -> Callable[..., Awaitable[Any]] | None:
        """For a store whose connection belongs to one thread: the function, made to run there from an event loop."""
        return None

    def resume(self, earlier: dict[object, Any]) -> None:
        """Takes over what `earlier` stores on the same client knew: an options function makes one each time."""
        return


class StatementStore(Store):
    """A store whose every method is one of the core's statements."""

    def __init__(self, retention: float) -> None:
        self.retention_millis = retention_millis(retention)

    @abstractmethod
    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> MaybeAwaitable[str]:
        """Answers with the state that the statement returned, if any."""

    def claim(self, claim: Claim, lease_millis: int) -> MaybeAwaitable[str]:
        return self._run("claim", claim, lease_millis)

    def renew(self, claim: Claim, lease_millis: int) -> object:
        return self._run("renew", claim, lease_millis)

    def complete(self, claim: Claim) -> MaybeAwaitable[bool]:
        return is_done(self._run("complete", claim, self.retention_millis))

    def release(self, claim: Claim) -> object:
        return self._run("release", claim)

    def forget(self, namespace: str, id: str) -> object:
        return self._run("forget", Claim(namespace, id, ""))


def is_done(state: MaybeAwaitable[str]) -> MaybeAwaitable[bool]:
    return state == "done" if isinstance(state, str) else _is_done_later(state)


async def _is_done_later(state: Awaitable[str]) -> bool:
    return await state == "done"
