"""What a store's inbox offers. The core writes each input and reads each answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

from lacre._coroutines import MaybeAwaitable
from lacre._inbox.batches import Batches

ROW_END = "\x1e"
FIELD_END = "\x1f"


class InboxTable(ABC):
    """There is one for each database, whatever the number of stores on it."""

    is_local = True
    """Whether it is in this process or its files, where a poll is nearly free."""

    connections: int | None = None

    def __init__(self) -> None:
        self.batches = Batches()
        self.wakers: set[Callable[[], None]] = set()
        """This process's workers, which hear of its events sooner than the database could tell them."""
        self.watch_at: dict[str, float] = {}
        """When to look again for each namespace's stalled events."""
        self.absent_until = 0.0
        """Until then, the database is taken to have no inbox."""

    @abstractmethod
    def run(self, operation: str, input: str, seconds: float | None) -> MaybeAwaitable[str]: ...

    def listening_parameters(self) -> dict[str, Any] | None:
        """For `psycopg.connect`, if the database can announce new events."""
        return None

    def wake(self) -> None:
        for wake in tuple(self.wakers):
            wake()
