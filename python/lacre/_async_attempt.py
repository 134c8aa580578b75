"""An attempt's I/O on an event loop."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Coroutine
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from typing import Any

from lacre._attempt import Attempt
from lacre._coroutines import is_awaitable, run_now, settle
from lacre._generated.rules import MAX_HOLD_MILLIS, STORE_TIMEOUT_MILLIS
from lacre._settings import Settings
from lacre._stores.store import Claim

# asyncio holds tasks only weakly.
_running: set[object] = set()

thread_tidiers: set[Callable[[], object]] = set()
"""What a framework runs in a request's thread before and after a view, and so around a sync handler too."""


def detached(work: Coroutine[Any, Any, Any]) -> Awaitable[Any]:
    """The work goes on if its request is cancelled, as Django does when the sender hangs up."""
    return asyncio.shield(_start(work))


def _start(work: Coroutine[Any, Any, Any]) -> asyncio.Task[Any]:
    task = asyncio.create_task(work)
    _running.add(task)
    task.add_done_callback(_running.discard)
    return task


class AsyncAttempt(Attempt):
    suspends = True

    @staticmethod
    def asker(settings: Settings) -> Callable[..., Any]:
        return partial(_ask, settings)

    async def _run(self) -> str:
        calling, is_async = self._start_handler(self._parse()), self._handler.is_async
        renewing = asyncio.create_task(self._keep_renewing())
        try:
            # A sync handler would block the loop, and with it every renewal.
            result = await (calling if is_async else asyncio.to_thread(_run_in_thread, calling))
            if is_awaitable(result):
                result = await result
            while self._is_unawaited_work(result):
                result = await result
            return self._signal(result)
        except BaseException as error:
            # Cancelling does not stop a thread.
            if is_async and not isinstance(error, Exception):
                await self._give_back()
            raise
        finally:
            renewing.cancel()

    def _is_unawaited_work(self, result: object) -> bool:
        """As from `return fulfil(event)`. A completion is too late by now, since its transaction has ended."""
        is_completion = self._delivery is not None and result is self._delivery.completion
        return isinstance(result, Coroutine | asyncio.Future) and not is_completion

    async def _start_handler(self, event: Any) -> Any:
        """A coroutine, which turns a StopIteration into an error that a future can carry."""
        return self._call_handler(event)

    async def _keep_renewing(self) -> None:
        every_millis = self._settings.renew_every_millis
        for _ in range(MAX_HOLD_MILLIS // every_millis):
            await asyncio.sleep(every_millis / 1000)
            await self.renew()


def _run_in_thread(calling: Coroutine[Any, Any, Any]) -> Any:
    _tidy_thread()
    try:
        return run_now(calling)
    finally:
        _tidy_thread()


def _tidy_thread() -> None:
    for tidy in tuple(thread_tidiers):
        # The event's fate must not hang on a connection that fails to close.
        with suppress(Exception):
            tidy()


async def _ask(settings: Settings, method: Callable[..., Any], *arguments: Any) -> Any:
    if settings.is_in_memory:
        return method(*arguments)
    if settings.store.is_async:
        call: asyncio.Future[Any] = _start(settle(method(*arguments)))
    else:
        call = asyncio.get_running_loop().run_in_executor(_store_threads(os.getpid()), method, *arguments)
    # Never cancelled, since a slow `complete` is still worth having.
    await asyncio.wait([call], timeout=STORE_TIMEOUT_MILLIS / 1000)
    if call.done():
        return call.result()
    _start(_after_late_answer(settings, call, arguments[0] if method == settings.store.claim else None))
    raise TimeoutError(f"no answer in {STORE_TIMEOUT_MILLIS} ms")


async def _after_late_answer(settings: Settings, call: Awaitable[object], claim: Claim | None) -> None:
    """A claim that lands after its request was refused would hold up the retry for a whole lease."""
    with suppress(Exception):
        await call
        if claim:
            await _ask(settings, settings.store.release, claim)


@cache
def _store_threads(_process: int) -> ThreadPoolExecutor:
    """Apart from asyncio's, where slow handlers would starve their own renewals. A fork needs new ones."""
    return ThreadPoolExecutor(16, "lacre-store")
