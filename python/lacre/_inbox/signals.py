"""Lets a worker finish what is running when its process is told to stop."""

import signal
import threading
from typing import Any, Self

_DEFAULTS: dict[int, Any] = {signal.SIGINT: signal.default_int_handler, signal.SIGTERM: signal.SIG_DFL}


class StopSignals:
    """Puts off SIGTERM and the first SIGINT to the end of its block, unless the app handles that signal itself."""

    def __init__(self) -> None:
        self._received: int | None = None

    def is_set(self) -> bool:
        return self._received is not None

    def __enter__(self) -> Self:
        is_main = threading.current_thread() is threading.main_thread()
        self._taken = [number for number in _DEFAULTS if is_main and signal.getsignal(number) == _DEFAULTS[number]]
        for number in self._taken:
            signal.signal(number, self._receive)
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        self._restore(self._taken)
        if self._received and not kind:
            raise KeyboardInterrupt if self._received == signal.SIGINT else SystemExit(0)

    def _receive(self, number: int, _frame: object) -> None:
        self._received = number
        # A second Ctrl-C means now. A SIGTERM may come twice anyway: to the process, and to its group.
        self._restore([signal.SIGINT])

    def _restore(self, numbers: list[int]) -> None:
        for number in numbers:
            if signal.getsignal(number) == self._receive:
                signal.signal(number, _DEFAULTS[number])
