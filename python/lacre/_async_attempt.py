"""An attempt's waiting on an event loop."""

import asyncio
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from lacre._attempt import Attempt
from lacre._blocking_attempt import BlockingAttempt
from lacre._coroutines import awaited, is_awaitable, run_now
from lacre._errors import Unanswered, WebhookError
from lacre._settings import ErrorDetail, Settings, log_error
from lacre._threads import ample_threads, async_store_threads, tidily

# asyncio holds tasks only weakly.
_running: set[object] = set()


def detached(work: Coroutine[Any, Any, Any]) -> Awaitable[Any]:
    """The work goes on if its request is cancelled, as Django does when the sender hangs up."""
    return asyncio.shield(start_task(work))


def start_task(work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task


class AsyncAttempt(Attempt):
    suspends = True

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._loop = asyncio.get_running_loop()

    def finish(self) -> Coroutine[Any, Any, str]:
        if self._handler.is_transactional and not self._settings.store.is_async:
            return self._finish_in_thread()
        return super().finish()

    @classmethod
    def start(cls, settings: Settings, method: Callable[..., Any], *arguments: Any) -> asyncio.Future[Any]:
        if settings.store.is_async:
            return start_task(awaited(method(*arguments)))
        if offloaded := settings.store.offload(method):
            return start_task(awaited(offloaded(*arguments)))
        return asyncio.wrap_future(async_store_threads.start(method, *arguments))

    @staticmethod
    def adopt(future: Future[Any]) -> asyncio.Future[Any]:
        return asyncio.wrap_future(future)

    @staticmethod
    async def wait(call: asyncio.Future[Any], seconds: float | None) -> Any:
        await asyncio.wait([call], timeout=seconds)
        if call.done():
            return call.result()
        # Or asyncio would log a late failure as one that nobody retrieved.
        call.add_done_callback(lambda _: call.cancelled() or call.exception())
        raise Unanswered(seconds)

    async def _finish_in_thread(self) -> str:
        """A sync transaction belongs to one thread, from its beginning to its end."""
        attempt = _AttemptOffLoop(self)
        outcome: str = await self._in_thread(attempt.finish)
        self.failure, self._has_run = attempt.failure, attempt._has_run
        return outcome

    def _in_thread(self, work: Callable[[], Coroutine[Any, Any, Any]]) -> Awaitable[Any]:
        def run() -> Any:
            return run_now(work())

        offloaded = self._settings.store.offload(run)
        if offloaded:
            return offloaded()
        # asyncio has few threads, which would cap a worker's concurrency.
        return self.adopt(ample_threads.start(run)) if self._job else asyncio.to_thread(tidily, run)

    async def _run(self, step: str) -> str:
        if not self._transaction:
            self._tick_later()
            try:
                return await self._handle()
            finally:
                self._timer.cancel()
        self._set_running(True)
        try:
            async with asyncio.timeout(self._settings.lease_millis / 1000) as limit:
                signal = await self._handle()
        except TimeoutError:
            return "timed_out"
        finally:
            self._set_running(False)
        return "timed_out" if limit.expired() else signal

    async def _handle(self) -> str:
        try:
            if self._handler.is_async:
                result = self._call_handler()
            else:
                # A sync handler would block the loop, and with it every renewal.
                result = await self._in_thread(self._call_in_coroutine)
            if is_awaitable(result):
                result = await result
            while self._is_unawaited_work(result):
                result = await result
            if self._transaction:
                await awaited(self._transaction.flush())
            return self._returned(result)
        except Exception as error:
            return self._threw(error)

    async def _call_in_coroutine(self) -> Any:
        """A coroutine turns a StopIteration into an error that a future can carry."""
        return self._call_handler()

    def _is_unawaited_work(self, result: object) -> bool:
        """As from `return fulfil(event)`. A completion is too late by now, since its transaction has ended."""
        is_completion = self._delivery is not None and result is self._delivery._completion
        return isinstance(result, Coroutine | asyncio.Future) and not is_completion

    def _tick_later(self) -> None:
        seconds = self._settings.renew_every_millis / 1000
        self._timer: asyncio.TimerHandle = self._loop.call_later(seconds, self._ring)

    def _ring(self) -> None:
        if self._tick():
            self._tick_later()

    def _has_stopped(self, action: str) -> bool:
        """Cancelling does not stop a thread."""
        return action != "handle" or self._handler.is_async

    def _spawn(self, flow: Coroutine[Any, Any, object]) -> None:
        self._loop.call_soon_threadsafe(start_task, flow)

    def _warn(self, error: WebhookError) -> None:
        if self._loop.is_closed():
            log_error(error, ErrorDetail(error.code, self._claim.id))
        else:
            super()._warn(error)


class _AttemptOffLoop(BlockingAttempt):
    """An AsyncAttempt's work in a thread. It reports on the loop, since `on_error` may be async."""

    def __init__(self, owner: AsyncAttempt) -> None:
        super().__init__(owner._settings, owner._handler, owner._claim.id, owner._body, owner._request, owner._job)
        self._owner = owner

    async def _tell(self, error: Exception, code: str) -> None:
        if self._owner._loop.is_running():
            asyncio.run_coroutine_threadsafe(self._owner._tell(error, code), self._owner._loop).result()
        else:
            log_error(error, ErrorDetail(code, self._claim.id))
