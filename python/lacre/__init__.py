"""Verify, sign and handle Standard Webhooks, with typed Chargefy events."""

from lacre._core import Diagnosis, Webhook, generate_secret
from lacre._errors import (
    WebhookError,
    WebhookHandlingError,
    WebhookPayloadError,
    WebhookSetupError,
    WebhookVerificationError,
)

# Importing `typing` alone takes longer than all the rest, so the receiver loads on first use.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from lacre import aws_lambda, django, events, flask, starlette, testing  # noqa: F401
    from lacre._async_receiver import AsyncReceiver
    from lacre._catch_up import CatchUpResult
    from lacre._delivery import Context, Delivery, Latest
    from lacre._inbox.entries import InboxEntry
    from lacre._inbox.worker import DrainResult
    from lacre._receiver import Receiver
    from lacre._reply import Reply
    from lacre._settings import ErrorDetail, Options
    from lacre._stores.memory import MemoryStore
    from lacre._stores.postgres import PostgresStore
    from lacre._stores.redis import RedisStore
    from lacre._stores.sqlite import SQLiteStore
    from lacre._stores.store import Claim, Store
else:
    _SUBMODULES = ("aws_lambda", "django", "events", "flask", "starlette", "testing")
    _HOMES = {
        "AsyncReceiver": "_async_receiver",
        "CatchUpResult": "_catch_up",
        "Claim": "_stores.store",
        "Context": "_delivery",
        "Delivery": "_delivery",
        "DrainResult": "_inbox.worker",
        "ErrorDetail": "_settings",
        "InboxEntry": "_inbox.entries",
        "Latest": "_delivery",
        "MemoryStore": "_stores.memory",
        "Options": "_settings",
        "PostgresStore": "_stores.postgres",
        "Receiver": "_receiver",
        "RedisStore": "_stores.redis",
        "Reply": "_reply",
        "SQLiteStore": "_stores.sqlite",
        "Store": "_stores.store",
    }

    def __getattr__(name: str) -> object:
        from importlib import import_module

        if name in _SUBMODULES:
            return import_module(f"lacre.{name}")
        if name not in _HOMES:
            raise AttributeError(f"module 'lacre' has no attribute {name!r}")
        return globals().setdefault(name, getattr(import_module(f"lacre.{_HOMES[name]}"), name))


__all__ = [
    "AsyncReceiver",
    "CatchUpResult",
    "Claim",
    "Context",
    "Delivery",
    "Diagnosis",
    "DrainResult",
    "ErrorDetail",
    "InboxEntry",
    "Latest",
    "MemoryStore",
    "Options",
    "PostgresStore",
    "Receiver",
    "RedisStore",
    "Reply",
    "SQLiteStore",
    "Store",
    "Webhook",
    "WebhookError",
    "WebhookHandlingError",
    "WebhookPayloadError",
    "WebhookSetupError",
    "WebhookVerificationError",
    "generate_secret",
]
