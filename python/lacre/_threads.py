"""The threads that sync code needs for its time limits. All are daemons, since a store's call may hang for good."""

import contextvars
import os
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from queue import Empty, SimpleQueue
from typing import Any, Literal, Protocol

_LOOKS_PER_PERIOD = 4
_LONGEST_PAUSE_SECONDS = 1.0
_REST_SECONDS = 2


class Framework(Protocol):
    """One that keeps a database connection for each thread."""

    def between_calls(self) -> None: ...
    def at_rest(self) -> None: ...
    def at_end(self) -> None: ...

    def pins_thread(self) -> bool:
        """Whether work must stay in this thread to see what the thread has written."""


frameworks: dict[str, Framework] = {}


def is_thread_pinned() -> bool:
    return any(framework.pins_thread() for framework in frameworks.values())


def tidily(function: Callable[[], Any]) -> Any:
    """For work in a thread that is not lacre's own."""
    _tidy("at_rest")
    try:
        return function()
    finally:
        _tidy("at_rest")


def _tidy(moment: Literal["between_calls", "at_rest", "at_end"]) -> None:
    for framework in tuple(frameworks.values()):
        # The event's fate must not hang on a connection that fails to close.
        with suppress(Exception):
            getattr(framework, moment)()


class Background(threading.Thread):
    """A thread for one piece of work, which starts at once."""

    def __init__(self, function: Callable[..., object], *arguments: object) -> None:
        super().__init__(target=function, args=arguments, name="lacre", daemon=True)
        self.start()

    def run(self) -> None:
        try:
            super().run()
        finally:
            _tidy("at_end")


class Alarms:
    """Rings callbacks until they are cleared. One thread watches them all, so a quick call pays for no timer."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._set: dict[object, list[Any]] = {}
        self._pause = float("inf")
        self._wake = threading.Event()
        self._lock = threading.Lock()

    def set(self, key: object, every_seconds: float, ring: Callable[[], object]) -> None:
        """`ring` must not block. It rings again only if it returns true."""
        self._set[key] = [time.monotonic() + every_seconds, every_seconds, ring]
        if every_seconds < self._pause * _LOOKS_PER_PERIOD:
            with self._lock:
                if self._pause == float("inf"):
                    Background(self._watch)
                self._pause = min(self._pause, every_seconds / _LOOKS_PER_PERIOD)
            self._wake.set()

    def clear(self, key: object) -> bool:
        """Cancels an alarm, and waits if it is ringing. False if it had already rung for the last time."""
        with self._lock:
            return self._set.pop(key, None) is not None

    def drop(self, key: object) -> None:
        """Quicker than `clear`, but it may be ringing still."""
        self._set.pop(key, None)

    def _watch(self) -> None:
        while True:
            self._wake.clear()
            self._wake.wait(self._ring_those_due())

    def _ring_those_due(self) -> float:
        """Gives the time until the next look."""
        with self._lock:
            now, pause = time.monotonic(), min(self._pause, _LONGEST_PAUSE_SECONDS)
            for key, alarm in self._set.copy().items():
                due, every_seconds, ring = alarm
                if due > now:
                    pause = min(pause, due - now)
                    continue
                try:
                    rings_again = ring()
                except RuntimeError:
                    # No thread could be started just now.
                    continue
                if rings_again:
                    alarm[0] = now + every_seconds
                else:
                    self._set.pop(key, None)
        return pause


class Threads:
    """Runs calls on up to `limit` kept threads. A ThreadPoolExecutor would refuse work once the main thread ends."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.reset()

    def reset(self) -> None:
        self._calls: SimpleQueue[tuple[Future[Any], Callable[[], Any]] | None] = SimpleQueue()
        self._idle = threading.Semaphore(0)
        self._unstarted = threading.Semaphore(self._limit)

    def start(self, function: Callable[..., Any], *arguments: Any) -> Future[Any]:
        call: Future[Any] = Future()
        call.set_running_or_notify_cancel()
        context = contextvars.copy_context()
        if not self._idle.acquire(blocking=False) and self._unstarted.acquire(blocking=False):
            Background(self._serve)
        self._calls.put((call, lambda: context.run(function, *arguments)))
        return call

    def close(self) -> None:
        self._calls.put(None)

    def _serve(self) -> None:
        while self._serve_one():
            pass
        self.close()

    def _serve_one(self) -> bool:
        """Apart from the loop, so that an idle thread keeps nothing of its last call alive."""
        try:
            item = self._calls.get(timeout=_REST_SECONDS)
        except Empty:
            _tidy("at_rest")
            item = self._calls.get()
        if item is None:
            return False
        call, function = item
        try:
            result = function()
        except BaseException as error:
            self._idle.release()
            call.set_exception(error)
        else:
            self._idle.release()
            call.set_result(result)
        _tidy("between_calls")
        return True


alarms = Alarms()

async_store_threads = Threads(16)
"""Apart from asyncio's, where slow handlers would starve their own renewals."""

ample_threads = Threads(1024)
"""Enough for each caller's thread, so that a commit never queues behind calls that wait for its connection."""

# A forked child inherits no thread, and none of its parent's work.
if hasattr(os, "register_at_fork"):
    for _each in (alarms, async_store_threads, ample_threads):
        os.register_at_fork(after_in_child=_each.reset)
