"""Does what the core's worker says: its queries, its handlers and its waits."""

import json
import os
import re
import time
from abc import ABC, abstractmethod
from collections.abc import Coroutine
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from traceback import format_exception_only
from typing import Any, Protocol

from lacre._core import InboxWorker, parse_json
from lacre._delivery import Job, Latest
from lacre._errors import WebhookError, coded, invalid_option
from lacre._inbox.client import Client
from lacre._inbox.signals import StopSignals
from lacre._inbox.table import FIELD_END
from lacre._routes import Routes
from lacre._settings import ErrorDetail, report

_SIGNAL_SECONDS = 0.1
"""How often a signal is looked at."""


class Signal(Protocol):
    """Such as a threading.Event or an asyncio.Event."""

    def is_set(self) -> bool: ...


@dataclass(frozen=True)
class DrainResult:
    """How many events were left in each status. `pending` ones await a retry."""

    done: int = 0
    failed: int = 0
    unhandled: int = 0
    pending: int = 0


class Worker(ABC):
    """A subclass runs things side by side, and waits."""

    _is_stopping = False

    def __init__(
        self, client: Client, routes: Routes, request: Any, namespaces: str | None, seconds: float | None, drains: bool
    ) -> None:
        settings, table = client.settings, client.table
        if namespaces is not None and not (isinstance(namespaces, str) and re.fullmatch(r"[^*]*\*", namespaces)):
            raise invalid_option('namespaces must be a prefix and a star, such as "shop:*".')
        self._handlers = list(routes.handlers)
        duty = {
            "namespace": settings.namespace if namespaces is None else namespaces[:-1],
            "prefix": namespaces is not None,
            "patterns": " ".join(each.pattern for each in self._handlers),
            "transactional": " ".join(each.pattern for each in self._handlers if each.is_transactional),
            "connections": table.connections,
            "lease": settings.lease_millis,
            "keep": settings.store.retention_millis,
            "token": os.urandom(16).hex(),
            "drains": drains,
            "chores": True,
            "local": table.is_local,
        }
        retry, concurrency, retention = settings.inbox or (None, None, None)
        self._core = InboxWorker(retry, concurrency, retention, seconds, json.dumps(duty))
        self._client = client
        self._routes = routes
        self._request = request
        self._drains = drains
        self._store_error: WebhookError | None = None

    @abstractmethod
    def _start(self, work: Coroutine[Any, Any, None]) -> None: ...

    @abstractmethod
    async def _wait(self, seconds: float) -> None:
        """Ends early if `_resume` was called since the last wait."""

    @abstractmethod
    def _resume(self) -> None:
        """It may be called from any thread."""

    async def run(self, signal: Signal | None) -> DrainResult:
        if signal is not None and not hasattr(signal, "is_set"):
            raise invalid_option("signal must be a threading.Event or an asyncio.Event.")
        with ExitStack() as stack:
            signals = [stack.enter_context(StopSignals()), *([signal] if signal else [])]
            if not self._drains:
                self._routes.workers.add(self)
                stack.callback(self._routes.workers.discard, self)
                self._listen(stack)
            return await self._follow(signals)

    def _listen(self, stack: ExitStack) -> None:
        table = self._client.table
        table.wakers.add(self._wake)
        stack.callback(table.wakers.discard, self._wake)
        if parameters := table.listening_parameters():
            from lacre._inbox.listener import Listener

            stack.callback(Listener(parameters, self._wake, self._set_listening).stop)

    async def _follow(self, signals: list[Signal]) -> DrainResult:
        while True:
            if not self._is_stopping and any(signal.is_set() for signal in signals):
                self._stop()
            action, *fields = self._core.next(_now()).split(FIELD_END)
            if action == "run":
                self._start(self._handle(*fields))
            elif action == "query":
                self._start(self._query(*fields))
            elif action == "wait":
                await self._wait(min(float(fields[0]) / 1000, _SIGNAL_SECONDS))
            elif action == "unhandled":
                self._routes.notices.unhandled(fields[0])
            elif action == "report":
                await self._report(coded(fields[2]), fields[1] or None, fields[0])
            elif len(fields) > 1 and self._drains and self._store_error:
                raise self._store_error
            else:
                return DrainResult(**json.loads(fields[0]))

    def _stop(self) -> None:
        self._is_stopping = True
        self._core.stop()

    def _wake(self) -> None:
        self._core.wake()
        self._resume()

    def _set_listening(self, is_listening: bool) -> None:
        self._core.listening(is_listening)
        self._resume()

    async def _query(self, operation: str, input: str) -> None:
        answer = None
        try:
            answer = await self._client.ask(operation, input)
        except WebhookError as error:
            self._store_error = error
            await self._report(error, None, self._client.settings.namespace)
        finally:
            self._core.answer(answer, _now())
            self._resume()

    async def _handle(self, *fields: str) -> None:
        number, route, namespace, id, token, attempts, body = fields
        job = Job(namespace, token, int(attempts), partial(self._latest, int(number)))
        client, handler = self._client, self._handlers[int(route)]
        attempt = client.host(client.settings, handler, id, body.encode(), self._request, job)
        failure: BaseException | None
        try:
            ending, failure = await attempt.finish_job(), attempt.failure
        except GeneratorExit:
            raise
        except BaseException as error:
            # Such as sys.exit(), or the end of the event loop.
            ending, failure = "not_run" if self._is_stopping else "failed", error
            if ending == "failed":
                stopped = RuntimeError(f"the handler raised {type(error).__name__}")
                stopped.__cause__ = error
                await self._report(stopped, id, namespace)
        self._core.finish(int(number), ending, _describe(failure) if ending == "failed" else "", _now())
        self._resume()

    def _latest(self, number: int) -> Latest:
        return Latest(**parse_json(self._core.latest(number).encode()))

    async def _report(self, error: Exception, id: str | None, namespace: str) -> None:
        settings, code = self._client.settings, getattr(error, "code", "handler_failed")
        other = None if namespace == settings.namespace else namespace
        await report(settings.on_error, error, ErrorDetail(code, id, namespace=other))


def _now() -> float:
    return time.monotonic() * 1000


def _describe(error: BaseException | None) -> str:
    """The text that the inbox keeps."""
    texts = ["".join(format_exception_only(each)).strip() for each in (error, error and error.__cause__) if each]
    return " from ".join(texts)
