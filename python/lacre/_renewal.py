"""Renews the leases of sync handlers. One thread watches them all, so a quick handler pays for no timer."""

import os
import threading
import time
from typing import Protocol

from lacre._coroutines import run_now
from lacre._generated.rules import MAX_HOLD_MILLIS

_LOOKS_PER_RENEWAL = 4
_LONGEST_PAUSE_SECONDS = 1.0


class _Holder(Protocol):
    async def renew(self) -> None: ...


class _Watcher:
    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        """Also runs in a forked child, which inherits no thread and none of the parent's work."""
        self.leases: dict[_Holder, list[float]] = {}
        self._pause = float("inf")
        self._wake = threading.Event()
        self._starting = threading.Lock()
        self._thread: threading.Thread | None = None

    def watch(self, holder: _Holder, every_seconds: float) -> None:
        """Renews regularly, until the holder is taken out of `leases`."""
        now = time.monotonic()
        self.leases[holder] = [now, now + every_seconds, every_seconds]
        if every_seconds < self._pause * _LOOKS_PER_RENEWAL:
            self._look_oftener(every_seconds / _LOOKS_PER_RENEWAL)

    def _look_oftener(self, pause: float) -> None:
        with self._starting:
            if self._thread is None:
                thread = threading.Thread(target=self._look, name="lacre-leases", daemon=True)
                thread.start()
                self._thread = thread
            self._pause = min(self._pause, pause)
        self._wake.set()

    def _look(self) -> None:
        while True:
            self._wake.wait(min(self._pause, _LONGEST_PAUSE_SECONDS))
            self._wake.clear()
            now = time.monotonic()
            for holder, times in self.leases.copy().items():
                started, due, every_seconds = times
                if due <= now <= started + MAX_HOLD_MILLIS / 1000:
                    times[1] = now + every_seconds
                    # A thread each, so that a store that hangs holds up no other lease.
                    threading.Thread(target=run_now, args=[holder.renew()], name="lacre-renewal", daemon=True).start()


watcher = _Watcher()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=watcher.reset)
