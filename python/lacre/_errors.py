class WebhookError(Exception):
    """Every error from lacre. Its message holds no key and no payload, so it is safe to log."""

    __module__ = "lacre"

    def __init__(self, code: str, message: str) -> None:
        super().__init__(code, message)
        self.code = code

    def __str__(self) -> str:
        return ": ".join(self.args)


class WebhookSetupError(WebhookError):
    """The receiving program is set up wrongly."""

    __module__ = "lacre"


class WebhookVerificationError(WebhookError):
    """The request is not authentic."""

    __module__ = "lacre"


class WebhookPayloadError(WebhookError):
    """The request is authentic but unreadable."""

    __module__ = "lacre"


class WebhookHandlingError(WebhookError):
    """A receiver could not see the event through. Trying again later may work."""

    __module__ = "lacre"


class Unanswered(TimeoutError):
    """A store's call has passed its limit."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__(f"no answer in {seconds} s")


_CLASSES = {
    "Setup": WebhookSetupError,
    "Verification": WebhookVerificationError,
    "Payload": WebhookPayloadError,
    "Handling": WebhookHandlingError,
}


def coded(labelled: str) -> WebhookError:
    """An error of the right class, from the core's `code: text`."""
    from lacre._generated.rules import ERROR_CLASSES

    code, _, message = labelled.partition(": ")
    return _CLASSES[ERROR_CLASSES[code]](code, message)


def fault(name: str, cause: BaseException | None = None) -> WebhookError:
    """One of the errors that the core words for every host."""
    from lacre._generated.rules import FAULTS

    error = coded(FAULTS[name])
    error.__cause__ = cause
    return error


def invalid_option(message: str) -> WebhookSetupError:
    return WebhookSetupError("option_invalid", message)


def body_not_raw(cure: str) -> WebhookSetupError:
    return WebhookSetupError(
        "body_not_raw", f"the body was already parsed or read, so the signed bytes are gone. {cure}"
    )
