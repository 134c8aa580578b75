import time

from lacre._core import MemoryClaims, MemoryInbox
from lacre._generated.rules import VOLATILE_RETENTION_SECONDS
from lacre._inbox.table import InboxTable
from lacre._stores.store import Claim, StatementStore


class MemoryStore(StatementStore):
    """Claims in this process's memory. A restart or a second worker defeats it.

    It keeps `capacity` done ids (100,000 by default), each for `retention` seconds (35 days).
    """

    def __init__(self, *, retention: float = VOLATILE_RETENTION_SECONDS, capacity: int | None = None) -> None:
        super().__init__(retention)
        self._claims = MemoryClaims(capacity, retention)
        self._inbox = _MemoryTable(self._claims)
        self._made_at = time.perf_counter()

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> str:
        return self._claims.run(operation, claim, millis)


class _MemoryTable(InboxTable):
    def __init__(self, claims: MemoryClaims) -> None:
        super().__init__()
        self._claims = claims
        self._events = MemoryInbox()

    def run(self, operation: str, input: str, seconds: float | None) -> str:
        return self._events.run(self._claims, operation, input)
