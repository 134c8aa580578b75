from collections.abc import Callable
from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponse, RawPostDataException
from django.views.decorators.csrf import csrf_exempt

from lacre._async_receiver import AsyncReceiver
from lacre._coroutines import run_now
from lacre._errors import body_not_raw, fault
from lacre._read_body import check_size, read_stream
from lacre._receiver import Receiver
from lacre.django._threads import look_after_connections


def view(receiver: Receiver | AsyncReceiver) -> Callable[..., Any]:
    """For `path("hooks", view(receiver))`."""

    async def receive_async(request: HttpRequest, *_url_values: object, **_named_values: object) -> HttpResponse:
        reply = await receiver.respond(request.method or "", request.headers, partial(_read_body, request), request)
        return HttpResponse(reply.body, status=reply.status, headers=reply.headers)

    def receive(request: HttpRequest, *_url_values: object, **_named_values: object) -> HttpResponse:
        return run_now(receive_async(request))

    look_after_connections()
    mounted: Any = csrf_exempt(receive_async if isinstance(receiver, AsyncReceiver) else receive)
    # The signature is the sender's login. And under ATOMIC_REQUESTS the handler's writes would commit
    # only after its id was recorded, so a failed commit would lose the event.
    mounted.login_required = False
    mounted._non_atomic_requests = _EveryDatabase()
    return mounted  # type: ignore[no-any-return]


class _EveryDatabase(set[str]):
    def __contains__(self, alias: object) -> bool:
        return True


def _read_body(request: HttpRequest, limit: int) -> bytes:
    length = request.headers.get("content-length")
    check_size(length, limit)
    try:
        # Django reads nothing without a Content-Length, though the server has joined the chunks.
        if not length and request.META.get("wsgi.input_terminated"):
            return read_stream(request.META["wsgi.input"].read, limit)
        return request.body if getattr(request, "_read_started", False) else read_stream(request.read, limit)
    except RawPostDataException:
        raise body_not_raw(
            "Have middleware use request.body, not request.read(), request.POST or DRF's request.data."
        ) from None
    except OSError as error:
        raise fault("body_incomplete", error) from error
