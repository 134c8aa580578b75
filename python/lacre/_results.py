"""What a handler may return that shows its work to be undone."""

from http import HTTPStatus
from types import AsyncGeneratorType, GeneratorType

from lacre._coroutines import is_awaitable
from lacre._errors import fault, invalid_option
from lacre._stores.drivers import is_from

_ERROR_STATUSES = [status for status in HTTPStatus if status >= HTTPStatus.BAD_REQUEST]


def refuse_unfinished(result: object) -> None:
    if isinstance(result, GeneratorType | AsyncGeneratorType):
        raise invalid_option("the handler returned a generator, so none of it ran.")
    if _status_as_a_view(result) in _ERROR_STATUSES:
        raise fault("error_response")


def refuse_awaitable(result: object) -> None:
    if is_awaitable(result):
        getattr(result, "close", bool)()
        raise invalid_option("the handler returned an awaitable, which Receiver cannot run. Use AsyncReceiver.")


def _status_as_a_view(result: object) -> object:
    """Not of an HTTP client's response, which is another server's answer."""
    match result:
        case tuple((body, int(status))) if isinstance(body, str | dict) or is_from(body, "werkzeug"):
            return status
    return getattr(result, "status_code", None) if is_from(result, "werkzeug", "django", "starlette") else None
