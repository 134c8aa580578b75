"""An async library runs a statement only once it is awaited. With `await` forgotten, the id would commit without it."""

import inspect
from collections.abc import Callable, Coroutine
from typing import Any

from lacre._errors import fault


class UnawaitedCalls:
    def __init__(self) -> None:
        self._calls: list[Coroutine[Any, Any, Any]] = []

    def watch(self, tx: object, *methods: str) -> None:
        for name in methods:
            setattr(tx, name, self._noting(getattr(tx, name)))

    def refuse(self) -> None:
        forgotten = [call for call in self._calls if inspect.getcoroutinestate(call) == inspect.CORO_CREATED]
        for call in forgotten:
            call.close()
        if forgotten:
            raise fault("write_not_run")

    def _noting(self, method: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any, **options: Any) -> Any:
            result = method(*arguments, **options)
            # A tracing library's wrapper may give something else.
            if inspect.iscoroutine(result):
                self._calls.append(result)
            return result

        return call
