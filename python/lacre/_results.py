"""Return values that show that a handler did not finish its work."""

from http import HTTPStatus
from types import AsyncGeneratorType, GeneratorType

from lacre._coroutines import is_awaitable
from lacre._errors import WebhookError, WebhookHandlingError, fault, invalid_option
from lacre._foreign import is_from
from lacre._handler import Handler

_STATUSES = frozenset(HTTPStatus)
_PAIR_CURE = "Return nothing from the handler, and raise to ask for a retry."


def check_result(result: object, handler: Handler) -> WebhookError | None:
    """Raises if the work is unfinished. Warns once of a pair such as `(id, 9900)`, as `(id, 500)` would fail."""
    if isinstance(result, GeneratorType | AsyncGeneratorType):
        raise invalid_option("the handler returned a generator, so none of it ran.")
    # Not an HTTP client's response, which is another server's answer.
    if is_from(result, "werkzeug", "django", "starlette") and _is_error(getattr(result, "status_code", None)):
        raise fault("error_response")
    number = _number_as_a_view(result)
    if _is_error(number):
        raise WebhookHandlingError(
            "handler_failed",
            f"the handler returned a tuple with {number} second, which reads as a view's error response, "
            f"so the event is not done. {_PAIR_CURE}",
        )
    if number is None or number in _STATUSES or handler.has_returned_pair:
        return None
    handler.has_returned_pair = True
    return invalid_option(
        f"the handler of {handler.pattern} returned a tuple with a number second. This event is done, but one whose "
        f"number is an error status, such as 500, would read as a view's error response and fail. {_PAIR_CURE}"
    )


def refuse_awaitable(result: object) -> None:
    if is_awaitable(result):
        getattr(result, "close", bool)()
        raise invalid_option(
            "the handler returned an awaitable, which a sync receiver or transaction cannot run. "
            "Use AsyncReceiver, and with transaction=True an async store."
        )


def _is_error(status: object) -> bool:
    return isinstance(status, int) and status >= HTTPStatus.BAD_REQUEST and status in _STATUSES


def _number_as_a_view(result: object) -> int | None:
    match result:
        case tuple((body, int(number)) | (body, int(number), dict())) if not isinstance(number, bool):
            return int(number) if isinstance(body, str | dict) or is_from(body, "werkzeug") else None
    return None
