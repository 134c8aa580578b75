"""Logic that sync and async callers share is written once, as a coroutine."""

from collections.abc import Awaitable, Coroutine
from typing import Any, TypeAlias, TypeVar

_Value = TypeVar("_Value")
MaybeAwaitable: TypeAlias = _Value | Awaitable[_Value]


def run_now(coroutine: Coroutine[Any, Any, _Value]) -> _Value:
    """Runs a coroutine that never suspends, with no event loop."""
    try:
        coroutine.send(None)
    except StopIteration as finished:
        value: _Value = finished.value
        return value
    coroutine.close()
    raise RuntimeError("something async was given to the sync Receiver; use AsyncReceiver")


def is_awaitable(value: object) -> bool:
    return hasattr(value, "__await__")


async def awaited(value: Any) -> Any:
    return await value if is_awaitable(value) else value
