"""An attempt's waiting in a thread that may block."""

from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

from lacre._attempt import Attempt
from lacre._coroutines import run_now
from lacre._errors import Unanswered, WebhookError
from lacre._results import refuse_awaitable
from lacre._settings import Settings
from lacre._threads import Background, alarms, ample_threads


class BlockingAttempt(Attempt):
    suspends = False

    @classmethod
    def start(cls, settings: Settings, method: Callable[..., Any], *arguments: Any) -> Future[Any]:
        return ample_threads.start(method, *arguments)

    @staticmethod
    def adopt(future: Future[Any]) -> Future[Any]:
        return future

    @staticmethod
    async def wait(call: Future[Any], seconds: float | None) -> Any:
        try:
            call.exception(seconds)
        except TimeoutError:
            raise Unanswered(seconds) from None
        return call.result()

    def _run(self, step: str) -> str | None:
        if step == "run":
            alarms.set(self, self._settings.renew_every_millis / 1000, self._tick)
            try:
                return self._handle()
            finally:
                alarms.drop(self)
        self._set_running(True)
        alarms.set(self, self._settings.lease_millis / 1000, self._overtake)
        try:
            signal = self._handle()
        finally:
            if is_in_time := alarms.clear(self):
                self._set_running(False)
        return signal if is_in_time else None

    def _handle(self) -> str:
        try:
            result = self._call_handler()
            if result is not None:
                refuse_awaitable(result)
            if self._transaction:
                self._transaction.flush()
            return self._returned(result)
        except Exception as error:
            return self._threw(error)

    def _overtake(self) -> None:
        """A thread cannot be stopped, so the flow goes on in another while the handler is still running."""

        async def go_on() -> None:
            outcome.set_result(await self._follow("work", "timed_out"))

        outcome: Future[str] = Future()
        self._outcome = outcome
        self._set_running(False)
        self._spawn(go_on())

    def _overtaking_outcome(self) -> str:
        outcome = self._outcome.result()
        if self._transaction:
            self._transaction.after_abandon()
        return outcome

    def _spawn(self, flow: Coroutine[Any, Any, object]) -> None:
        Background(run_now, flow)

    def _warn(self, error: WebhookError) -> None:
        run_now(self._tell(error, error.code))
