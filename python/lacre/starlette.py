"""Mounts a Receiver or an AsyncReceiver in Starlette or FastAPI."""

from collections.abc import Awaitable, Callable, Coroutine
from functools import partial
from typing import Any

import anyio
from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response

from lacre._async_receiver import AsyncReceiver
from lacre._coroutines import run_now
from lacre._errors import body_not_raw, fault
from lacre._read_body import check_size
from lacre._receiver import Receiver

__all__ = ["view"]

# ASGI has no way to ask whether a middleware drained the body: `receive` just never answers again.
_FIRST_CHUNK_SECONDS = 2
_CURE = "Have middleware use await request.body(), not request.stream() or receive(), or replay what it reads."


def view(receiver: Receiver | AsyncReceiver) -> Callable[[Request], Awaitable[Response]]:
    """For `app.add_route("/hooks", view(receiver), methods=["POST"])`."""

    async def receive(request: Request) -> Response:
        # The body is read on the loop, so that uploads that stall hold no thread.
        offload = None if isinstance(receiver, AsyncReceiver) else _in_thread
        reply = await receiver.respond(request.method, request.headers, partial(_read_body, request), request, offload)
        return Response(reply.body, reply.status, reply.headers)

    return receive


async def _in_thread(work: Coroutine[Any, Any, Any]) -> Any:
    return await run_in_threadpool(lambda: run_now(work))


async def _read_body(request: Request, limit: int) -> bytes:
    length = request.headers.get("content-length")
    check_size(length, limit)
    chunks = request.stream()
    try:
        with anyio.fail_after(_FIRST_CHUNK_SECONDS):
            body = bytearray(await anext(chunks))
        check_size(len(body), limit)
        async for chunk in chunks:
            body += chunk
            check_size(len(body), limit)
    except RuntimeError:
        raise body_not_raw(_CURE) from None
    except TimeoutError:
        raise body_not_raw(f"{_CURE} Or else the sender sent none of it in {_FIRST_CHUNK_SECONDS} s.") from None
    except ClientDisconnect as error:
        raise fault("body_incomplete", error) from error
    if not body and length != "0" and (length or "transfer-encoding" in request.headers):
        raise body_not_raw(_CURE)
    return bytes(body)
