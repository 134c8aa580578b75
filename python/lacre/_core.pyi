from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import Any, Literal, Protocol, Self, TypeAlias, final

from lacre.events import Event

__all__ = [
    "CatchUp",
    "Diagnosis",
    "InboxWorker",
    "MemoryClaims",
    "MemoryInbox",
    "Router",
    "Webhook",
    "check_inbox",
    "check_listed",
    "check_type_field",
    "find_challenge",
    "find_id",
    "generate_secret",
    "inbox_input",
    "inbox_output",
    "inbox_row",
    "parse_json",
    "receiver_limits",
    "retention_millis",
]

class _HasItems(Protocol):
    def items(self) -> Iterable[tuple[Any, Any]]: ...

_Body: TypeAlias = bytes | bytearray | memoryview | str
_Headers: TypeAlias = _HasItems | Iterable[tuple[Any, Any]]
_Secret: TypeAlias = str | bytes | None
_Secrets: TypeAlias = _Secret | Sequence[_Secret]
_Policy: TypeAlias = tuple[bool, str | None, bool | None, str | None]
_Routed: TypeAlias = tuple[str, int | str, bytes]

@final
class Webhook:
    """Signs and verifies Standard Webhooks with one endpoint's keys."""

    def __new__(
        cls,
        secret: _Secrets = None,
        *,
        tolerance: float | None = None,
        format: Literal["raw"] | None = None,
        endpoint_id: str | None = None,
        clock: Callable[[], float] | None = None,
        whsecret: _Secrets = None,
    ) -> Self: ...
    def verify(
        self,
        body: _Body | None = None,
        headers: _Headers | None = None,
        *,
        json_parse: bool = True,
        data: _Body | None = None,
    ) -> Any:
        """Raises unless the message is authentic and recent. Returns its JSON; None if it is empty."""

    def verify_event(self, body: _Body, headers: _Headers) -> Event:
        """As verify, and checks that the JSON is a Chargefy event."""

    def sign(
        self,
        id: str | None = None,
        date: datetime | float | None = None,
        body: _Body | None = None,
        *,
        msg_id: str | None = None,
        timestamp: datetime | float | None = None,
        data: _Body | None = None,
    ) -> str:
        """The value of webhook-signature: one entry for each secret. Each argument has two names."""

    def headers(self, id: str, body: _Body) -> dict[str, str]:
        """All three headers, signed now."""

    def challenge_response(self, challenge: str | None) -> str:
        """The value of webhook-challenge-response for a webhook-challenge."""

    def diagnose(self, body: _Body, headers: _Headers) -> Diagnosis:
        """Names the mistake behind a refusal. For a person debugging: keep it off the request path."""

@final
class Diagnosis:
    @property
    def cause(self) -> str:
        """Such as "newline_added"; "none" if the request verifies."""

    @property
    def message(self) -> str:
        """The mistake and its cure, for a person."""

def generate_secret() -> str:
    """A new whsec_ secret of 32 random bytes."""

@final
class Router:
    def __new__(cls) -> Self: ...
    def with_pattern(self, pattern: str) -> Router: ...
    def admit(self, webhook: Webhook, body: _Body, headers: _Headers, policy: _Policy, limit: int) -> _Routed: ...
    def admit_stored(self, body: _Body, id: str | None, policy: _Policy) -> _Routed: ...

@final
class MemoryClaims:
    def __new__(cls, capacity: int | None, retention: float) -> Self: ...
    def run(self, operation: str, claim: tuple[str, str, str], millis: int | None = None) -> str: ...

@final
class CatchUp:
    def __new__(
        cls,
        retention_millis: int | None,
        *,
        url: str,
        api_key: str,
        endpoint: str,
        since: datetime,
        organization: str | None = None,
        limit: int | None = None,
    ) -> Self: ...
    def request(self) -> tuple[str, list[tuple[str, str]]] | None: ...
    def read(self, status: int, retry_after: str, request_id: str, body: bytes) -> int: ...
    def current(self) -> str | None: ...
    def record(self, outcome: str) -> None: ...
    def result(self) -> dict[str, Any]: ...

@final
class MemoryInbox:
    def __new__(cls) -> Self: ...
    def run(self, claims: MemoryClaims, operation: str, input: str) -> str: ...

@final
class InboxWorker:
    def __new__(
        cls, retry: str | None, concurrency: int | None, retention: float | None, seconds: float | None, duty: str
    ) -> Self: ...
    def next(self, now: float) -> str: ...
    def answer(self, answer: str | None, now: float) -> None: ...
    def finish(self, job: int, signal: str, error: str, now: float) -> None: ...
    def latest(self, job: int) -> str: ...
    def wake(self) -> None: ...
    def listening(self, is_listening: bool) -> None: ...
    def stop(self) -> None: ...

def check_inbox(retry: str | None, concurrency: int | None, retention: float | None) -> None: ...
def inbox_row(namespace: str, id: str, body: bytes, envelope: bool, is_signed: bool, type_field: str | None) -> str: ...
def inbox_input(operation: str, namespace: str, filter: str) -> str: ...
def inbox_output(operation: str, answer: str) -> str: ...
def find_challenge(headers: _Headers) -> str | None: ...
def find_id(headers: _Headers) -> str | None: ...
def check_listed(pattern: str) -> None: ...
def check_type_field(envelope: bool, type_field: str) -> None: ...
def parse_json(body: bytes) -> Any: ...
def receiver_limits(namespace: str, shared: bool, lease: float | None, max_body: int | None) -> list[int]: ...
def retention_millis(seconds: float) -> int | None: ...
