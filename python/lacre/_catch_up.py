"""Does the I/O of the core's catch-up."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import datetime
from http.client import HTTPException
from typing import Any, NotRequired, TypedDict
from urllib.request import HTTPErrorProcessor, Request, build_opener

from lacre._core import CatchUp
from lacre._coroutines import awaited
from lacre._errors import WebhookError
from lacre._generated.rules import API_TIMEOUT_SECONDS, REQUEST_ID_HEADER
from lacre._reply import Reply
from lacre._stores.store import Store


class CatchUpOptions(TypedDict):
    url: str
    """The API's address, with or without /v1."""
    api_key: str
    endpoint: str
    """This receiver's endpoint, `we_…`."""
    since: datetime
    """Events created from then on are looked at."""
    organization: NotRequired[str | None]
    """Whose events to read, with a platform's or an operator's key."""
    limit: NotRequired[int | None]
    """The most handlers to run."""


@dataclass
class CatchUpResult:
    handled: int = 0
    duplicate: int = 0
    unhandled: int = 0
    failed: int = 0
    failed_ids: list[str] = field(default_factory=list)
    """Running again retries these."""
    queued: int = 0
    scanned: int = 0
    """The events that the API listed, missed or not."""
    remaining: int = 0
    """Missed events that the run stopped short of, at its limit or because the store failed."""


async def catch_up(
    options: CatchUpOptions, store: Store, dispatch: Callable[[str], Awaitable[Reply]], call: Callable[..., Any]
) -> CatchUpResult:
    """`dispatch` raises unless its event may be acknowledged. `call` runs a function that blocks."""
    run = CatchUp(store.retention_millis, **options)
    while request := run.request():
        await awaited(call(_ask, run, *request))
    while payload := run.current():
        try:
            run.record((await dispatch(payload)).outcome)
        except Exception as error:
            # `on_error` has had the reason.
            run.record(error.code if isinstance(error, WebhookError) else "handler_failed")
    return CatchUpResult(**run.result())


class _AnyStatus(HTTPErrorProcessor):
    """Passes each response on as it is, so that no redirect takes the key elsewhere."""

    def http_response(self, request: Request, response: Any) -> Any:
        return response

    https_response = http_response


def _ask(run: CatchUp, url: str, headers: list[tuple[str, str]]) -> None:
    request = Request(url, headers={"user-agent": "lacre", **dict(headers)})
    try:
        with build_opener(_AnyStatus).open(request, timeout=API_TIMEOUT_SECONDS) as response:
            header = response.headers.get
            millis = run.read(
                response.status, header("retry-after", ""), header(REQUEST_ID_HEADER, ""), response.read()
            )
    except (OSError, HTTPException):
        millis = run.read(0, "", "", b"")
    time.sleep(millis / 1000)
