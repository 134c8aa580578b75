"""Takes one event through the core's claim rules, doing the I/O of each step."""

import itertools
import operator
import os
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ClassVar

from lacre._core import parse_json
from lacre._coroutines import run_now, settle
from lacre._delivery import Delivery
from lacre._errors import WebhookError, fault
from lacre._generated.rules import FLOW
from lacre._handler import Handler
from lacre._renewal import watcher
from lacre._results import refuse_awaitable, refuse_unfinished
from lacre._settings import ErrorDetail, Settings, report
from lacre._stores.store import Claim

_serials = itertools.count()


class Attempt:
    """Its own I/O blocks, so `finish` never suspends. AsyncAttempt replaces that part."""

    suspends: ClassVar[bool] = False
    """Whether `ask` and `_run` give awaitables."""

    failure: Exception | None = None
    """The first thing that went wrong."""

    _refusal: str | None = None
    _delivery: Delivery | None = None

    def __init__(self, settings: Settings, handler: Handler, id: str, body: bytes, request: Any) -> None:
        self._settings = settings
        self._handler = handler
        self._body = body
        # In one process's memory a count is unique, and spares a system call.
        token = str(next(_serials)) if settings.is_in_memory else os.urandom(16).hex()
        self._claim = tuple.__new__(Claim, (settings.namespace, id, token))
        if handler.takes_delivery:
            self._delivery = Delivery(settings.store, self._claim, body, request)

    @staticmethod
    def asker(settings: Settings) -> Callable[..., Any]:
        """What calls the store's methods."""
        return operator.call

    async def finish(self) -> str:
        """The outcome."""
        settings, claim, step = self._settings, self._claim, "claim"
        ask, store = self.asker(settings), settings.store
        while step in FLOW:
            try:
                if step == "claim":
                    answer = ask(store.claim, claim, settings.lease_millis)
                else:
                    answer = self._run() if step == "run" else ask(getattr(store, step), claim)
                if self.suspends:
                    answer = await answer
                if step not in {"claim", "run"}:
                    answer = "done" if answer else "not_done"
                step, fault_name = FLOW[step][answer]
            except Exception as error:
                await self._fail(step, error)
                step, fault_name = FLOW[step]["failed"]
            if fault_name:
                await self._fail_with(fault(fault_name))
        return self._refusal or step

    def _run(self) -> Any:
        event = self._parse()
        watcher.watch(self, self._settings.renew_every_millis / 1000)
        try:
            result = self._call_handler(event)
            if result is not None:
                refuse_awaitable(result)
            return self._signal(result)
        except BaseException as error:
            if not isinstance(error, Exception):
                run_now(self._give_back())
            raise
        finally:
            watcher.leases.pop(self, None)

    def _parse(self) -> Any:
        """Only now, so that a duplicate is never parsed."""
        try:
            return parse_json(self._body)
        except WebhookError as error:
            self._refusal = error.code
            raise

    def _call_handler(self, event: Any) -> Any:
        function = self._handler.function
        return function(event, self._delivery) if self._delivery else function(event)

    def _signal(self, result: Any) -> str:
        if result is not None:
            refuse_unfinished(result)
        return "enlisted" if self._delivery and self._delivery.is_enlisted else "returned"

    async def _give_back(self) -> None:
        """A worker that is told to exit must not keep the event for a whole lease."""
        with suppress(Exception):
            await settle(self.asker(self._settings)(self._settings.store.release, self._claim))

    async def renew(self) -> None:
        settings = self._settings
        try:
            await settle(self.asker(settings)(settings.store.renew, self._claim, settings.lease_millis))
        except Exception as error:
            await report(
                settings.on_error, fault("store_unavailable", error), ErrorDetail("store_unavailable", self._claim.id)
            )

    async def _fail(self, step: str, error: Exception) -> None:
        if step == "run":
            await self._report(error, self._refusal or "handler_failed")
        else:
            await self._fail_with(fault("store_unavailable", error))

    async def _fail_with(self, error: WebhookError) -> None:
        await self._report(error, error.code)

    async def _report(self, error: Exception, code: str) -> None:
        self.failure = self.failure or error
        await report(self._settings.on_error, error, ErrorDetail(code, self._claim.id))
