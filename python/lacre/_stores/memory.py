from lacre._core import MemoryClaims
from lacre._generated.rules import VOLATILE_RETENTION_SECONDS
from lacre._stores.store import Claim, StatementStore


class MemoryStore(StatementStore):
    """Claims in this process's memory. A restart or a second worker defeats it.

    It keeps `capacity` done ids (100,000 by default), each for `retention` seconds (35 days).
    """

    def __init__(self, *, retention: float = VOLATILE_RETENTION_SECONDS, capacity: int | None = None) -> None:
        super().__init__(retention)
        self._claims = MemoryClaims(capacity, retention)

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> str:
        return self._claims.run(operation, claim, millis)
