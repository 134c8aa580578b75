from abc import ABC, abstractmethod
from collections.abc import Awaitable
from typing import Any, NamedTuple

from lacre._core import retention_millis
from lacre._coroutines import MaybeAwaitable
from lacre._errors import fault


class Claim(NamedTuple):
    """One attempt's hold on an event. The token is unique, so a holder cannot touch its successor's claim."""

    namespace: str
    id: str
    token: str


class Store(ABC):
    """Remembers which events are being handled and which are done. Each method is atomic."""

    is_async = False
    """Whether the methods return awaitables. AsyncReceiver runs other stores in a thread."""

    retention_millis: int | None = None
    """How long a done id is kept; None for good."""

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

    def enlist(self, claim: Claim, transaction: Any) -> Awaitable[None] | None:
        """Completes the claim inside the handler's transaction, and raises if the lease was lost."""
        raise fault("no_transactions")

    def confirm(self, claim: Claim) -> MaybeAwaitable[bool]:
        """Whether the id is done. Asked after `enlist`."""
        raise fault("no_transactions")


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
