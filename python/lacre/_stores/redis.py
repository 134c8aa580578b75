from typing import Any

from lacre._coroutines import MaybeAwaitable, awaited, run_now
from lacre._errors import invalid_option
from lacre._generated.rules import REDIS_KEY, REDIS_SCRIPT, VOLATILE_RETENTION_SECONDS
from lacre._stores.store import Claim, StatementStore


class RedisStore(StatementStore):
    """Claims in Redis or Valkey, for `retention` seconds (35 days). Takes redis or upstash_redis, sync or async."""

    def __init__(self, client: Any, *, retention: float = VOLATILE_RETENTION_SECONDS) -> None:
        super().__init__(retention)
        if not hasattr(client, "eval"):
            raise invalid_option("RedisStore takes a client, such as redis.Redis.from_url(url).")
        self._client = client
        self._is_upstash = any(kind.__module__.startswith("upstash_redis") for kind in type(client).__mro__)
        self.is_async = hasattr(client, "__aenter__")

    def _run(self, operation: str, claim: Claim, millis: int | None = None) -> MaybeAwaitable[str]:
        pending = self._evaluate(operation, claim, millis)
        return pending if self.is_async else run_now(pending)

    async def _evaluate(self, operation: str, claim: Claim, millis: int | None) -> str:
        key = REDIS_KEY[0] + claim.namespace + REDIS_KEY[1] + claim.id
        values = [operation, claim.token, str(millis or "")]
        arguments = ([key], values) if self._is_upstash else (1, key, *values)
        state = await awaited(self._client.eval(REDIS_SCRIPT, *arguments))
        return state.decode() if isinstance(state, bytes) else str(state)
