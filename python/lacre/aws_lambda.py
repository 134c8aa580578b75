"""Mounts a Receiver or an AsyncReceiver in AWS Lambda."""

import asyncio
from base64 import b64decode
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from lacre._async_receiver import AsyncReceiver
from lacre._coroutines import run_now
from lacre._errors import body_not_raw
from lacre._read_body import check_size
from lacre._receiver import Receiver

__all__ = ["handler"]


def handler(receiver: Receiver | AsyncReceiver) -> Callable[[Mapping[str, Any], object], dict[str, Any]]:
    """For `lambda_handler = handler(receiver)`, behind API Gateway, a function URL or a load balancer."""
    # One loop for every invocation, since an async client's connections belong to the loop that opened them.
    run = asyncio.Runner().run if isinstance(receiver, AsyncReceiver) else run_now

    def receive(event: Mapping[str, Any], _context: object = None) -> dict[str, Any]:
        # In format 1.0, `headers` has only the last of a repeated header.
        headers = event.get("multiValueHeaders") or event.get("headers") or {}
        reply = run(receiver.respond(_method(event) or "POST", headers, partial(_read_body, event), event))
        result = {"statusCode": reply.status, "body": reply.body, "isBase64Encoded": False}
        # A load balancer that sends lists of values reads only those.
        if "multiValueHeaders" in event and "elb" in (event.get("requestContext") or {}):
            return result | {"multiValueHeaders": {name: [value] for name, value in reply.headers.items()}}
        return result | {"headers": reply.headers}

    return receive


def _method(event: Mapping[str, Any]) -> str | None:
    return event.get("httpMethod") or (event.get("requestContext") or {}).get("http", {}).get("method") or None


def _read_body(event: Mapping[str, Any], limit: int) -> bytes:
    text = event.get("body") or ""
    if not _method(event):
        raise body_not_raw("Use a Lambda proxy integration or a function URL, with no mapping template.")
    if not isinstance(text, str):
        raise body_not_raw("Take the JSON body parser off this handler.")
    body = b64decode(text) if event.get("isBase64Encoded") else text.encode(errors="replace")
    check_size(len(body), limit)
    return body
