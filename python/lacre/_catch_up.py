"""Finds, in an events API, the events that an endpoint missed."""

import json
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime
from http.client import HTTPException
from typing import Any
from urllib.error import HTTPError
from urllib.parse import urlencode
from urllib.request import Request, urlopen

from lacre._errors import WebhookHandlingError, fault, invalid_option
from lacre._generated.rules import CATCH_UP


@dataclass
class CatchUpResult:
    handled: int = 0
    duplicate: int = 0
    unhandled: int = 0
    failed: int = 0
    failed_ids: list[str] = field(default_factory=list)
    """Running again retries just these."""


def missed_events(url: str, api_key: str, endpoint: str, since: datetime, retention_millis: int | None) -> list[Any]:
    """Oldest first, as they would have been delivered."""
    url, api_key, endpoint = (str(text or "").strip() for text in (url, api_key, endpoint))
    if not re.match("https?://", url, re.IGNORECASE) or not re.fullmatch("[!-~]+", api_key) or not endpoint:
        raise invalid_option("catch_up needs the API's http(s) url, api_key, and the id of the endpoint.")
    if "/" in endpoint:
        raise invalid_option("endpoint is the endpoint's id, which is not its URL.")
    # urllib would fail on it too, and quote the password.
    if re.match(r"\w+://[^/]*@", url):
        raise invalid_option("url must hold no login. The key goes in api_key.")
    if not isinstance(since, datetime) or since.utcoffset() is None:
        raise invalid_option("since must be a datetime with a time zone.")
    if retention_millis is not None and (time.time() - since.timestamp()) * 1000 > retention_millis:
        raise fault("since_forgotten")

    missed = [
        {name: value for name, value in event.items() if name not in CATCH_UP["summary_fields"]}
        for event in _listed(re.sub("(/v1(/events)?)?/*$", "", url) + "/v1/events", api_key, since)
        if any(
            delivery["webhook_endpoint"] == endpoint and delivery["status"] in CATCH_UP["missed_statuses"]
            for delivery in event.get("webhook_deliveries") or ()
        )
    ]
    return missed[::-1]


def _listed(url: str, api_key: str, since: datetime) -> Iterator[Any]:
    query = {"limit": CATCH_UP["page_size"], "created_at[gte]": since.isoformat()}
    while True:
        request = Request(f"{url}?{urlencode(query)}", headers={"user-agent": "lacre"})
        # Unredirected: the key is for this address alone.
        request.add_unredirected_header("authorization", f"Bearer {api_key}")
        events, has_more = _fetch_page(request)
        yield from events
        if not has_more:
            return
        if not events or events[-1]["id"] == query.get("starting_after"):
            raise _api_failed("has more pages, but does not advance.")
        query["starting_after"] = events[-1]["id"]


def _fetch_page(request: Request) -> tuple[list[Any], bool]:
    waits_left = CATCH_UP["max_rate_limit_waits"]
    while True:
        try:
            with urlopen(request, timeout=CATCH_UP["timeout_seconds"]) as response:
                page = json.load(response)
                return list(page["data"]), page["has_more"]
        except HTTPError as refusal:
            refusal.close()
            if refusal.code != 429 or not waits_left:
                raise _api_failed(f"answered {refusal.code}. Check the url and the key.") from None
            asked = refusal.headers.get("retry-after", "")
        except (OSError, HTTPException) as error:
            raise _api_failed("could not be reached.") from error
        except (ValueError, KeyError, TypeError):
            raise _api_failed("answered with no list of events. Check the url.") from None
        waits_left -= 1
        time.sleep(
            min(int(asked) if asked.isdecimal() else CATCH_UP["default_wait_seconds"], CATCH_UP["max_wait_seconds"])
        )


def _api_failed(what: str) -> WebhookHandlingError:
    return WebhookHandlingError("api_failed", f"the events API {what}")
