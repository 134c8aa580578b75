import logging
from collections.abc import Callable, Mapping, Sequence
from inspect import iscoroutinefunction
from typing import Any, Literal, NamedTuple, TypeAlias, TypedDict

from lacre._core import Webhook, check_inbox, check_type_field, receiver_limits
from lacre._coroutines import awaited
from lacre._errors import fault, invalid_option
from lacre._stores.memory import MemoryStore
from lacre._stores.store import Store

Secrets: TypeAlias = str | bytes | Sequence[str | bytes | None] | None


class ErrorDetail(NamedTuple):
    code: str
    id: str | None = None
    """The event's id, once it is known to be authentic."""
    count: int | None = None  # type: ignore[assignment]
    """For refusals that are reported at most once a minute: how many there were."""
    namespace: str | None = None
    """From a worker that serves several namespaces: the event's, if it is not the receiver's own."""


ErrorHandler: TypeAlias = Callable[[Exception, ErrorDetail], object]


class Expect(TypedDict, total=False):
    livemode: bool
    organization: str


class InboxOptions(TypedDict, total=False):
    retry: str
    """The waits before each retry, such as "5s,5m" or "none"."""
    concurrency: int
    """Handlers at once in each worker. Default 10."""
    retention: float
    """How long a done or unhandled event keeps its body, in seconds. Default 30 days."""


class Keywords(TypedDict, total=False):
    store: Store
    """Where ids are remembered. Required: no default is right for both one process and many."""
    namespace: str
    """A name for this service, required with any store but memory: endpoints share event ids."""
    inbox: bool | InboxOptions
    """Stores each event and answers at once. `work` or `drain` then runs the handlers."""
    envelope: bool
    """False for senders other than Chargefy: any JSON, routed by its `type`."""
    type_field: str
    """Without the envelope, the field that holds an event's type, if not `type`. Dots go into objects."""
    expect: Expect
    """Refuses events from another mode or organization."""
    lease: float
    """How long a crashed handler keeps its event, in seconds. Default 60."""
    max_body_bytes: int
    """Default 10 MiB."""
    on_error: ErrorHandler
    """Hears of every 400 and 5xx, of other refusals once a minute, and of failures after a 200. Logs by default."""
    tolerance: float
    format: Literal["raw"]
    endpoint_id: str
    clock: Callable[[], float]


class Options(Keywords):
    """What an options function returns."""

    secret: Secrets


def log_error(error: BaseException, detail: ErrorDetail) -> None:
    subject = "" if detail.id is None else f" for {detail.id!r}"
    subject += "" if detail.namespace is None else f" in {detail.namespace!r}"
    logging.getLogger("lacre").error("%s%s", detail.code, subject, exc_info=error)


async def report(on_error: ErrorHandler, error: Exception, detail: ErrorDetail) -> None:
    """A reporter that fails must not change the reply, nor hide the error that it was given."""
    try:
        await awaited(on_error(error, detail))
    except Exception as failure:
        log_error(ExceptionGroup("on_error failed", [error, failure]), detail)


class Settings:
    """Options that were checked, with their defaults filled in."""

    def __init__(self, options: Mapping[str, Any], is_async: bool) -> None:
        names = Options.__annotations__.keys()
        if not isinstance(options, Mapping):
            raise invalid_option("an options function must return a dict, or None.")
        if unknown := options.keys() - names:
            raise invalid_option(f"there is no option {unknown.pop()}. The options are {', '.join(names)}.")
        given = options.get
        webhook_options = {name: given(name) for name in ("tolerance", "format", "endpoint_id", "clock")}
        self.webhook = Webhook(given("secret"), **webhook_options)
        store = given("store")
        if not isinstance(store, Store):
            raise invalid_option("store is required: a MemoryStore for one process, or a SQL or Redis store for more.")
        self.store = store
        self.is_in_memory = isinstance(store, MemoryStore)
        self.namespace: str = given("namespace") or ""
        limits = receiver_limits(self.namespace, not self.is_in_memory, given("lease"), given("max_body_bytes"))
        self.lease_millis, self.renew_every_millis, self.renewals = limits[:3]
        self.retry_after_seconds, self.max_body_bytes = limits[3:]
        self.policy = _policy(given("envelope", True), given("type_field"), given("expect") or {})
        self.envelope = self.policy[0]
        self.inbox = _inbox_options(given("inbox"))
        if self.inbox and store._inbox is None:
            raise fault("no_inbox")
        self.on_error: ErrorHandler = given("on_error") or log_error
        if not callable(self.on_error):
            raise invalid_option("on_error must be a function of the error and its detail.")
        if not is_async and (store.is_async or iscoroutinefunction(self.on_error)):
            raise invalid_option("the store's client or on_error is async. Use AsyncReceiver.")


def _inbox_options(given: Any) -> tuple[str | None, int | None, float | None] | None:
    if given is None or given is False:
        return None
    options = {} if given is True else given
    if not isinstance(options, Mapping) or options.keys() - InboxOptions.__annotations__.keys():
        raise invalid_option('inbox must be True, or a dict that may have "retry", "concurrency" and "retention".')
    values = options.get("retry"), options.get("concurrency"), options.get("retention")
    check_inbox(*values)
    return values


def _policy(envelope: object, type_field: Any, expect: Any) -> tuple[bool, str | None, bool | None, str | None]:
    if not isinstance(envelope, bool):
        raise invalid_option("envelope must be True or False.")
    if type_field is not None:
        check_type_field(envelope, type_field)
    # A misspelt key or a None would let any event through.
    types = Expect.__annotations__
    if not isinstance(expect, Mapping) or any(not isinstance(expect[key], types.get(key, ())) for key in expect):
        raise invalid_option('expect may have "livemode", a bool, and "organization", a str.')
    return envelope, type_field, expect.get("livemode"), expect.get("organization")
