"""Connections that a store opens itself, and keeps between statements."""

import os
import time
import weakref
from collections.abc import Callable
from queue import Empty, SimpleQueue
from typing import Any

from lacre._errors import Unanswered

_IDLE_SECONDS = 60
"""A firewall may drop a quiet connection and tell neither end."""

_all: weakref.WeakSet["Kept"] = weakref.WeakSet()

_inherited: list[object] = []
"""A parent process's connections, which a child must neither use nor close."""


class Kept:
    """Lends up to `limit` connections at once, to any thread."""

    def __init__(self, limit: int, connect: Callable[[], Any], is_usable: Callable[[Any], bool]) -> None:
        self._limit = limit
        self._connect = connect
        self._is_usable = is_usable
        self._process = os.getpid()
        self._turns = _turns(limit)
        self._idle: list[tuple[Any, int, float]] = []
        _all.add(self)
        weakref.finalize(self, _close, self._idle)

    def borrow(self, seconds: float | None) -> Any:
        if self._process != os.getpid():
            self._process, self._turns = os.getpid(), _turns(self._limit)
            _close(self._idle)
        try:
            self._turns.get(timeout=seconds)
        except Empty:
            raise Unanswered(seconds) from None
        try:
            return self._find_idle() or self._connect()
        except BaseException:
            self._turns.put(None)
            raise

    def give_back(self, connection: Any) -> None:
        self._idle.append((connection, self._process, time.time()))
        self._turns.put(None)

    def write_off(self) -> None:
        """A connection that was lent will not come back."""
        self._turns.put(None)

    def close(self) -> None:
        _close(self._idle)

    def _find_idle(self) -> Any:
        while entry := _pop(self._idle):
            connection, _, since = entry
            if time.time() - since < _IDLE_SECONDS and self._is_usable(connection):
                return connection
            connection.close()
        return None


def _turns(count: int) -> SimpleQueue[None]:
    """A semaphore that runs no Python, as threading's does."""
    turns: SimpleQueue[None] = SimpleQueue()
    for _ in range(count):
        turns.put(None)
    return turns


def _pop(idle: list[tuple[Any, int, float]]) -> tuple[Any, int, float] | None:
    try:
        return idle.pop()
    except IndexError:
        return None


def _close(idle: list[tuple[Any, int, float]]) -> None:
    while entry := _pop(idle):
        connection, process, _ = entry
        if process == os.getpid():
            connection.close()
        else:
            _inherited.append(connection)


def _close_all() -> None:
    for kept in list(_all):
        kept.close()


# SQLite keeps its record of file locks in memory, so a child of a process with an open database believes it has them.
if hasattr(os, "register_at_fork"):
    os.register_at_fork(before=_close_all)
