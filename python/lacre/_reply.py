from typing import NamedTuple

from lacre._generated.rules import REPLIES


class Reply(NamedTuple):
    """The HTTP answer to a request."""

    status: int
    headers: dict[str, str]
    body: str
    outcome: str
    """One of "handled", "duplicate", "unhandled" and "challenge", or an error's code."""


def reply_for(outcome: str, retry_after_seconds: int = 0) -> Reply:
    reply = REPLIES[outcome]
    headers = reply["headers"].copy()
    if outcome == "in_progress":
        headers["retry-after"] = str(retry_after_seconds)
    return tuple.__new__(Reply, (reply["status"], headers, reply["body"], outcome))
