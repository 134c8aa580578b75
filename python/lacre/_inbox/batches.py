"""Events that arrive during one commit share the next. One of the waiting requests sends it, so no thread is needed."""

import os
import threading
from collections import deque
from concurrent.futures import Future

from lacre._generated.inbox import INBOX


class Row:
    """An event on its way in."""

    outcome: str | None = None
    failure: Exception | None = None

    def __init__(self, key: str, text: str) -> None:
        self.key = key
        """How the store's answer names it."""
        self.text = text


class Batches:
    def __init__(self) -> None:
        self._reset()

    def _reset(self) -> None:
        self._process = os.getpid()
        self._waiting: deque[Row] = deque()
        self._in_flight: Future[None] | None = None
        self._lock = threading.Lock()

    def add(self, row: Row) -> None:
        if self._process != os.getpid():
            self._reset()
        with self._lock:
            self._waiting.append(row)

    def take(self) -> list[Row] | Future[None]:
        """A batch to send, after which `land` is due; or the end of the one in flight, to wait for."""
        with self._lock:
            if self._in_flight:
                return self._in_flight
            self._in_flight = Future()
            self._in_flight.set_running_or_notify_cancel()
            batch: list[Row] = []
            size = 0
            while self._waiting and len(batch) < INBOX["batch_events"]:
                size += len(self._waiting[0].text)
                if batch and size > INBOX["batch_bytes"]:
                    break
                batch.append(self._waiting.popleft())
            return batch

    def land(self) -> None:
        with self._lock:
            landed, self._in_flight = self._in_flight, None
        if landed:
            landed.set_result(None)
