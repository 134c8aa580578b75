import threading
from collections.abc import Coroutine
from contextlib import closing
from typing import Any

from lacre._coroutines import run_now
from lacre._inbox.worker import DrainResult, Signal, Worker
from lacre._threads import Threads, is_thread_pinned

_MAX_THREADS = 1024


class BlockingWorker(Worker):
    """Runs handlers on threads, as many as the core starts at once."""

    async def run(self, signal: Signal | None) -> DrainResult:
        self._resumed = threading.Event()
        self._is_pinned = is_thread_pinned()
        with closing(Threads(_MAX_THREADS)) as self._threads:
            return await super().run(signal)

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        if self._is_pinned:
            run_now(work)
        else:
            self._threads.start(run_now, work)

    async def _wait(self, seconds: float) -> None:
        self._resumed.wait(seconds)
        self._resumed.clear()

    def _resume(self) -> None:
        if not self._resumed.is_set():
            self._resumed.set()
