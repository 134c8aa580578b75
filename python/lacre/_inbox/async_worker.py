import asyncio
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from lacre._async_attempt import start_task
from lacre._inbox.worker import DrainResult, Signal, Worker


class AsyncWorker(Worker):
    """Runs handlers as tasks. Cancelled once, it finishes those that are running; twice, it gives up."""

    _cancellation: asyncio.CancelledError | None = None

    async def run(self, signal: Signal | None) -> DrainResult:
        self._loop = asyncio.get_running_loop()
        self._resumed = asyncio.Event()
        self._is_resuming = False
        result = await super().run(signal)
        if self._cancellation:
            raise self._cancellation
        return result

    def _start(self, work: Coroutine[Any, Any, None]) -> None:
        start_task(work)

    async def _wait(self, seconds: float) -> None:
        timer = self._loop.call_later(seconds, self._resumed.set)
        try:
            await self._resumed.wait()
        except asyncio.CancelledError as cancellation:
            if self._cancellation:
                raise
            self._cancellation = cancellation
            self._stop()
        finally:
            timer.cancel()
        self._resumed.clear()
        self._is_resuming = False

    def _resume(self) -> None:
        if not self._is_resuming:
            self._is_resuming = True
            # The loop may have closed since the worker ended.
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._resumed.set)
