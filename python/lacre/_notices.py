"""Reports that are rate-limited, or logged only once."""

import json
import logging
import threading
import time

from lacre._errors import WebhookError, coded
from lacre._generated.rules import MAX_LOGGED_TYPES, NOTICES, REFUSAL_REPORT_MILLIS
from lacre._settings import ErrorDetail, ErrorHandler, report

_SHOWN_CHARACTERS = 200


class Notices:
    def __init__(self) -> None:
        self._logged_types: set[str] = set()
        self._refusals = 0
        self._next_report_at = float("-inf")
        self._lock = threading.Lock()

    async def refused(self, on_error: ErrorHandler, error: WebhookError) -> None:
        """A request with the three headers was refused. A stranger can cause that, and so can a reset secret."""
        with self._lock:
            count, now = self._refusals + 1, time.monotonic()
            if now < self._next_report_at:
                self._refusals = count
                return
            self._refusals, self._next_report_at = 0, now + REFUSAL_REPORT_MILLIS / 1000
        counted = coded(f"{error} {NOTICES['refusals'].replace('{count}', str(count))}")
        await report(on_error, counted, ErrorDetail(error.code, count=count))

    def unhandled(self, type: str) -> None:
        shown = type[:_SHOWN_CHARACTERS]
        if shown not in self._logged_types and len(self._logged_types) < MAX_LOGGED_TYPES:
            self._logged_types.add(shown)
            logging.getLogger("lacre").warning("%s", NOTICES["unhandled"].replace("{type}", json.dumps(shown)))
