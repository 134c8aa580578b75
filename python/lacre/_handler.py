import inspect
from collections.abc import Callable
from typing import Any

from lacre._errors import invalid_option


class Handler:
    """A user's function, and how to call it."""

    def __init__(self, pattern: str, function: Callable[..., Any], is_transactional: bool) -> None:
        if not callable(function):
            raise invalid_option("a handler must be a function.")
        forms = (function, type(function).__call__)
        # Calling a generator runs none of it, so its event would be marked done unhandled.
        if any(inspect.isgeneratorfunction(form) or inspect.isasyncgenfunction(form) for form in forms):
            raise invalid_option("a handler must not be a generator.")
        self.pattern = pattern
        self.function = function
        self.is_transactional = is_transactional
        self.takes_delivery = _takes_delivery(function)
        self.is_async = any(map(inspect.iscoroutinefunction, forms))
        self.has_returned_pair = False


def _takes_delivery(function: Callable[..., Any]) -> bool:
    try:
        parameters = list(inspect.signature(function).parameters.values())
    except ValueError:
        return False
    if not parameters:
        raise invalid_option("a handler must take the event, and may take the delivery second.")
    if len(parameters) == 1:
        return False
    second = parameters[1]
    # `Queue.put(item, block=True)` has a second parameter, but it is not for a delivery.
    is_positional = second.kind in (second.POSITIONAL_ONLY, second.POSITIONAL_OR_KEYWORD)
    return is_positional and (second.default is second.empty or second.name == "delivery")
