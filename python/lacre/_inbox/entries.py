"""`receiver.inbox`: the events that a receiver has stored."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict, Unpack

from lacre._coroutines import run_now
from lacre._delivery import Latest
from lacre._inbox.client import Client

Status: TypeAlias = Literal["pending", "done", "failed", "unhandled"]

_EVERY: Any = object()
"""The default `id`. It is not None, so that `retry(None)` is refused and does not retry every event."""


@dataclass(frozen=True)
class InboxEntry:
    id: str
    type: str
    object: str | None
    """The id of `data.object`."""
    status: Status
    """`failed` has spent its retries; `unhandled` had no handler."""
    attempts: int
    error: str | None
    received_at: datetime
    due_at: datetime | None
    """When a pending event may run."""
    body: str | None = field(repr=False)
    """As it was signed, until it is erased or its retention ends."""


class Erased(NamedTuple):
    erased: int
    skipped: int
    """Those that are pending or failed."""


class Filter(TypedDict, total=False):
    """Each field that is given must match."""

    status: Status | None
    type: str | None
    """One type, or a prefix such as `invoice.*`."""
    object: str
    cursor: str | None
    """The id of the last entry on the page before."""
    limit: int | None
    """A list has 100 by default, and at most 1000."""


class _Operations:
    def __init__(self, client_for: Callable[[Any], Awaitable[Client]]) -> None:
        self._client_for = client_for

    async def _list(self, id: str, filter: Filter, request: Any) -> list[InboxEntry]:
        entries = await self._query("list", id, filter, request)
        return [
            InboxEntry(**each | {name: _date(each[name]) for name in ("received_at", "due_at")}) for each in entries
        ]

    async def _retry(self, id: str, filter: Filter, request: Any) -> int:
        return int(await self._query("retry", id, filter, request))

    async def _latest(self, object: str, request: Any) -> Latest | None:
        found = await self._query("latest", _EVERY, {"object": object}, request)
        return Latest(**found) if found else None

    async def _erase(self, object: str, request: Any) -> Erased:
        return Erased(**await self._query("erase", _EVERY, {"object": object}, request))

    async def _query(self, operation: str, id: str, filter: Mapping[str, object], request: Any) -> Any:
        client = await self._client_for(request)
        result = await client.query(operation, filter if id is _EVERY else {**filter, "id": id}, None)
        if operation == "retry":
            client.table.wake()
        return result


class Inbox(_Operations):
    """With an options function, pass each call the request that it needs."""

    def list(self, *, id: str = _EVERY, request: Any = None, **filter: Unpack[Filter]) -> list[InboxEntry]:
        """Newest first."""
        return run_now(self._list(id, filter, request))

    def retry(self, id: str = _EVERY, *, request: Any = None, **filter: Unpack[Filter]) -> int:
        """Queues one event again, or the failed and unhandled ones that match. Gives how many."""
        return run_now(self._retry(id, filter, request))

    def latest(self, object: str, *, request: Any = None) -> Latest | None:
        """The newest state of the object with this id, or None if none is known."""
        return run_now(self._latest(object, request))

    def erase(self, *, object: str, request: Any = None) -> Erased:
        """Clears an object's bodies and errors. It skips events that are pending or failed."""
        return run_now(self._erase(object, request))


class AsyncInbox(_Operations):
    """Inbox's methods, as coroutines."""

    async def list(self, *, id: str = _EVERY, request: Any = None, **filter: Unpack[Filter]) -> list[InboxEntry]:
        return await self._list(id, filter, request)

    async def retry(self, id: str = _EVERY, *, request: Any = None, **filter: Unpack[Filter]) -> int:
        return await self._retry(id, filter, request)

    async def latest(self, object: str, *, request: Any = None) -> Latest | None:
        return await self._latest(object, request)

    async def erase(self, *, object: str, request: Any = None) -> Erased:
        return await self._erase(object, request)


def _date(millis: float | None) -> datetime | None:
    return None if millis is None else datetime.fromtimestamp(millis / 1000, UTC)
