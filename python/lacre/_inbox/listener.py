"""Hears PostgreSQL announce new events. It has a connection of its own, which would be a waste of a pool's."""

import selectors
import threading
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Any

import psycopg

from lacre._drivers.driver import shut_socket
from lacre._drivers.wire import wire_of
from lacre._generated.inbox import INBOX
from lacre._stores.store import STORE_SECONDS
from lacre._threads import Background

_RECONNECT_SECONDS = 2
_NOT_FOR_LIBPQ = ("context", "cursor_factory", "row_factory")


class Listener:
    def __init__(
        self, parameters: dict[str, Any], on_event: Callable[[], None], on_state: Callable[[bool], None]
    ) -> None:
        given = {name: value for name, value in parameters.items() if name not in _NOT_FOR_LIBPQ}
        self._parameters = {"connect_timeout": int(STORE_SECONDS), **given}
        self._on_event = on_event
        self._on_state = on_state
        self._stopped = threading.Event()
        self._connection: psycopg.Connection[Any] | None = None
        Background(self._keep_listening)

    def stop(self) -> None:
        self._stopped.set()
        shut_socket(self._connection)

    def _keep_listening(self) -> None:
        while not self._stopped.is_set():
            # Meanwhile the worker polls, and its own queries report a database that is down.
            with suppress(psycopg.Error, OSError), closing(psycopg.connect(**self._parameters)) as connection:
                self._connection = connection
                # A pooler takes LISTEN, and passes nothing on.
                if not connection.wait(wire_of(connection).is_direct()):
                    return
                self._listen(connection)
            self._stopped.wait(_RECONNECT_SECONDS)

    def _listen(self, connection: psycopg.Connection[Any]) -> None:
        connection.wait(wire_of(connection).script(f"LISTEN {INBOX['channel']}"))
        self._on_state(True)
        try:
            with selectors.DefaultSelector() as selector:
                selector.register(connection.fileno(), selectors.EVENT_READ)
                while not self._stopped.is_set():
                    selector.select()
                    connection.pgconn.consume_input()
                    if list(iter(connection.pgconn.notifies, None)):
                        self._on_event()
        finally:
            self._on_state(False)
