"""Takes one event through the core's flow table, doing the I/O of each step."""

import itertools
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any, ClassVar

from lacre._core import parse_json
from lacre._delivery import Delivery, Job
from lacre._errors import Unanswered, WebhookError, fault
from lacre._generated.rules import FLOW, POOL_TIMEOUT_MILLIS
from lacre._handler import Handler
from lacre._results import check_result
from lacre._settings import ErrorDetail, Settings, report
from lacre._stores.store import STORE_SECONDS, Claim, OpenTransaction

_STEPS = {name: (step["action"], step["after"]) for name, step in FLOW.items()}
_CLAIM_STATES = ("acquired", "in_progress", "done")
_serials = itertools.count()


class Attempt(ABC):
    """A subclass does the waiting: a blocking one never suspends, so its coroutines need no event loop."""

    suspends: ClassVar[bool]
    """Whether `_run` and `_handle` give awaitables."""

    failure: Exception | None = None
    """The first thing that went wrong."""

    _delivery: Delivery | None = None
    _transaction: OpenTransaction | None = None
    _thrown: Exception | None = None
    _refusal: str | None = None
    _has_run = False
    _ticks = 0

    def __init__(
        self, settings: Settings, handler: Handler, id: str, body: bytes, request: Any, job: Job | None = None
    ) -> None:
        self._settings = settings
        self._handler = handler
        self._body = body
        self._request = request
        self._job = job
        if job:
            self._claim = Claim(job.namespace, id, job.token)
        else:
            # In one process's memory a count is unique, and spares a system call.
            token = str(next(_serials)) if settings.is_in_memory else os.urandom(16).hex()
            self._claim = tuple.__new__(Claim, (settings.namespace, id, token))
        self._is_inline = settings.is_in_memory or (settings.store.keeps_time and not self.suspends)

    @classmethod
    @abstractmethod
    def start(cls, settings: Settings, method: Callable[..., Any], *arguments: Any) -> Any:
        """Starts a call of the store's, and gives its future."""

    @staticmethod
    @abstractmethod
    def adopt(future: Future[Any]) -> Any:
        """A thread's future, as one that `wait` takes."""

    @staticmethod
    @abstractmethod
    async def wait(call: Any, seconds: float | None) -> Any:
        """The call's answer. Raises Unanswered, and leaves the call running, if none comes in time."""

    @abstractmethod
    def _run(self, step: str) -> Any:
        """Runs the handler within the step's limit, and gives its signal."""

    @abstractmethod
    def _handle(self) -> Any:
        """The same, with no limit."""

    @abstractmethod
    def _spawn(self, flow: Coroutine[Any, Any, object]) -> None:
        """Runs a flow that nobody waits for. It may be called from any thread."""

    @classmethod
    async def ask(
        cls, settings: Settings, method: Callable[..., Any], *arguments: Any, seconds: float | None = STORE_SECONDS
    ) -> Any:
        """Calls the store outside any flow."""
        if settings.is_in_memory or (settings.store.keeps_time and not cls.suspends):
            return method(*arguments)
        return await cls.wait(cls.start(settings, method, *arguments), seconds)

    def finish(self) -> Coroutine[Any, Any, str]:
        """The outcome."""
        return self._transact() if self._handler.is_transactional else self._follow("claim")

    async def finish_job(self) -> str:
        """The signal for the inbox's worker, which renews, completes and releases many claims at once."""
        if self._handler.is_transactional:
            outcome = await self.finish()
            if outcome in ("store_unavailable", "in_progress"):
                return "enlisted" if self._has_run else "not_run"
            return "done" if outcome in ("handled", "duplicate") else "failed"
        signal: str = await self._handle() if self.suspends else self._handle()
        if self._thrown is None:
            return signal
        await self._report("thrown", None, has_reply=True)
        return "failed"

    async def _transact(self) -> str:
        transactions = self._settings.store.transactions()
        if self._claim[:2] in transactions.running:
            # This process is running the event, so a copy need not wait for one of the pool's connections.
            return await self._follow("begin", "in_progress")
        self._pool_seconds = POOL_TIMEOUT_MILLIS / 1000 if transactions.under_way else STORE_SECONDS
        transactions.under_way.add(self)
        try:
            return await self._follow("begin")
        finally:
            transactions.under_way.discard(self)

    def _set_running(self, is_running: bool) -> None:
        self._has_run = True
        running = self._settings.store.transactions().running
        (running.add if is_running else running.discard)(self._claim[:2])

    async def _follow(
        self, step: str, signal: str | None = None, asked: str = "", call: Any = None, has_reply: bool = True
    ) -> str:
        """Follows the table from a step, or from its `signal`. `call` is an unanswered call for the action `asked`."""
        error: Exception | None = None
        while step in _STEPS:
            action, after = _STEPS[step]
            try:
                if signal:
                    pass
                elif action == "handle":
                    signal = await self._run(step) if self.suspends else self._run(step)
                elif action == "await":
                    signal = self._read_late(asked, call)
                else:
                    asked, call = action, None
                    method, arguments = self._method_of(action)
                    if self._is_inline:
                        signal = self._read(action, method(*arguments))
                    else:
                        call = self.start(self._settings, method, *arguments)
                        seconds = self._pool_seconds if action == "begin" else STORE_SECONDS
                        signal = self._read(action, await self.wait(call, seconds))
            except Exception as failure:
                error, signal = failure, "timed_out" if isinstance(failure, Unanswered) else "failed"
            except GeneratorExit:
                raise
            except BaseException:
                if self._has_stopped(action):
                    await self._follow(step, "cancelled", asked, call, has_reply=False)
                raise
            if signal is None:
                return self._overtaking_outcome()
            step, reported, meanwhile = after[signal]
            signal = None
            if meanwhile:
                self._start_meanwhile(meanwhile, asked, call)
            if reported:
                await self._report(reported, error, has_reply)
        return self._refusal or step

    def _method_of(self, action: str) -> tuple[Callable[..., Any], tuple[object, ...]]:
        settings = self._settings
        if action == "claim" or action == "renew":
            return getattr(settings.store, action), (self._claim, settings.lease_millis)
        if action in ("complete", "confirm", "release"):
            return getattr(settings.store, action), (self._claim,)
        if action == "begin":
            return settings.store.begin, (self._claim, settings.lease_millis, self._pool_seconds)
        return getattr(self._transaction, action), ()

    def _read(self, action: str, answer: Any) -> str:
        if action != "claim" and action != "begin":
            return "done" if answer or action == "commit" else "not_done"
        if answer in _CLAIM_STATES:
            return answer  # type: ignore[no-any-return]
        if action == "claim":
            raise TypeError("the store's claim gave an unknown answer")
        self._transaction = answer
        return "acquired"

    def _read_late(self, asked: str, call: Any) -> str:
        if call is None or isinstance(call.exception(), Unanswered):
            # The store cut its own connection, and a claim may have landed all the same.
            return "acquired" if asked == "claim" else "failed"
        return self._read(asked, call.result())

    def _start_meanwhile(self, step: str, asked: str, call: Any) -> None:
        def spawn(_call: object = None) -> None:
            self._spawn(self._follow(step, None, asked, call, has_reply=False))

        if call is not None and _STEPS[step][0] == "await":
            call.add_done_callback(spawn)
        else:
            spawn()

    def _has_stopped(self, action: str) -> bool:
        """Whether an interruption of this action has ended it."""
        return True

    def _overtaking_outcome(self) -> str:
        """For a `_run` that gives no signal, since another flow went on without the handler."""
        raise NotImplementedError

    def _tick(self) -> bool:
        """A renewal interval has passed under the handler. Gives whether to tick again."""
        self._ticks += 1
        is_overdue = self._ticks > self._settings.renewals
        self._spawn(self._follow("run", "overdue" if is_overdue else "timed_out", has_reply=False))
        return not is_overdue

    def _call_handler(self) -> Any:
        try:
            # Only now, so that a duplicate is never parsed.
            event = parse_json(self._body)
        except WebhookError as error:
            self._refusal = error.code
            raise
        if not self._handler.takes_delivery:
            return self._handler.function(event)
        self._delivery = Delivery(
            self._settings.store, self._claim, self._body, self._request, self._transaction, self._warn, self._job
        )
        return self._handler.function(event, self._delivery)

    def _returned(self, result: object) -> str:
        if result is not None and (warning := check_result(result, self._handler)):
            self._warn(warning)
        return "enlisted" if self._delivery and self._delivery._end() else "returned"

    def _threw(self, error: Exception) -> str:
        self._thrown = error
        return "failed_enlisted" if self._delivery and self._delivery._end(has_thrown=True) else "failed"

    def _warn(self, error: WebhookError) -> None:
        """Reports what does not change the outcome."""
        self._spawn(self._tell(error, error.code))

    async def _report(self, name: str, latest: Exception | None, has_reply: bool) -> None:
        if name == "thrown" and self._thrown:
            error, code = self._thrown, self._refusal or "handler_failed"
        else:
            error = fault(name, self._thrown or latest if name == "failed_after_commit" else latest)
            code = error.code
        if has_reply:
            self.failure = self.failure or error
        await self._tell(error, code)

    async def _tell(self, error: Exception, code: str) -> None:
        namespace, id, _ = self._claim
        other = None if namespace == self._settings.namespace else namespace
        await report(self._settings.on_error, error, ErrorDetail(code, id, namespace=other))
