from __future__ import annotations

import json
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from lacre._attempt import Attempt
from lacre._core import find_challenge, find_id
from lacre._coroutines import awaited
from lacre._errors import WebhookError, WebhookPayloadError, fault, invalid_option
from lacre._generated.rules import CHALLENGE_RESPONSE_HEADER, REPLIES
from lacre._inbox.client import Client, table_to_watch
from lacre._inbox.intake import Intake
from lacre._options_function import OptionsFunction, OptionsSource
from lacre._reply import Reply, reply_for
from lacre._routes import Routes
from lacre._settings import ErrorDetail, ErrorHandler, Keywords, Secrets, Settings, log_error, report

if TYPE_CHECKING:
    from lacre._catch_up import CatchUpOptions, CatchUpResult
    from lacre._core import _Headers
    from lacre._generated.routes import TypedRoutes
else:
    TypedRoutes = object

ReadBody = Callable[[int], Any]
Offload = Callable[[Coroutine[Any, Any, Any]], Awaitable[Any]]


class BaseReceiver(TypedRoutes):
    """What the sync and the async receiver share, which is everything but the waiting."""

    _attempt: ClassVar[type[Attempt]]

    def __init__(self, secret: Secrets | OptionsFunction = None, **options: Unpack[Keywords]) -> None:
        """Takes a secret and the options, or else a function from each request's context to all of them."""
        if callable(secret) and options:
            raise invalid_option("an options function must return all of the options. Pass none beside it.")
        is_async = self._attempt.suspends
        self._fixed = None if callable(secret) else Settings({"secret": secret, **options}, is_async)
        self._routes = Routes(is_async, self._fixed)
        self._source = OptionsSource(secret, self._routes, is_async)

    if not TYPE_CHECKING:

        def on(self, pattern: str, *, transaction: bool = False, unlisted: bool = False) -> Callable[..., Any]:
            """Decorates the handler of one type, a `prefix.*` or `*`. Of those that match, only the closest runs.

            `transaction` runs it in a transaction that also records the id, and gives that as `delivery.tx`.
            `unlisted` takes a pattern that looks like a misspelling of one of Chargefy's types.
            """
            return self._routes.decorator(pattern, transaction, unlisted)

    @staticmethod
    def _offload(work: Coroutine[Any, Any, Any]) -> Awaitable[Any]:
        return work

    async def respond(
        self, method: str, headers: _Headers, read_body: ReadBody, request: Any, offload: Offload | None = None
    ) -> Reply:
        """For adapters. `read_body` gets the size limit. On an event loop, `offload` runs blocking work."""
        offload, settings = offload or self._offload, self._fixed
        if method != "POST":
            return await self._refuse(fault("not_post"), headers, settings.on_error if settings else None)
        if settings is None:
            found: Settings | Reply = await offload(self._set_up(headers, request))
            if isinstance(found, Reply):
                return found
            settings = found
        try:
            if challenge := find_challenge(headers):
                reply = reply_for("challenge")
                reply.headers[CHALLENGE_RESPONSE_HEADER] = settings.webhook.challenge_response(challenge)
                return reply
            body = read_body(limit := settings.max_body_bytes)
            if type(body) is not bytes:
                body = await awaited(body)
            id, route, body = self._routes.router.admit(settings.webhook, body, headers, settings.policy, limit)
            attempt = self._attempt_at(settings, route, id, body, request, True)
        except WebhookError as error:
            return await self._refuse(error, headers, settings.on_error)
        outcome = await offload(attempt.finish()) if attempt else "unhandled"
        reply = reply_for(outcome, settings.retry_after_seconds)
        if table := table_to_watch(settings, reply.status):
            # Before the reply, since a serverless host freezes after it.
            await offload(Client(self._attempt, settings, table).watch())
        return reply

    def _attempt_at(
        self, settings: Settings, route: int | str, id: str, body: bytes, request: Any, is_signed: bool
    ) -> Attempt | Intake | None:
        """`route` is a handler's index, or the type of an event that has none."""
        if settings.inbox:
            return Intake(self._inbox_client(settings), id, body, is_signed)
        if isinstance(route, str):
            self._routes.notices.unhandled(route)
            return None
        return self._attempt(settings, self._routes.handlers[route], id, body, request)

    async def _set_up(self, headers: _Headers, request: Any) -> Settings | Reply:
        asked_at = time.perf_counter()
        try:
            options = await self._source.ask(request)
        except Exception as error:
            log_error(error, ErrorDetail("options_unavailable"))
            return reply_for("options_unavailable")
        if options is None:
            return await self._refuse(fault("no_options"), headers, None)
        try:
            return self._source.check(options, asked_at)
        except WebhookError as error:
            return await self._refuse(error, headers, options.get("on_error") if isinstance(options, dict) else None)

    async def _refuse(self, error: WebhookError, headers: _Headers, on_error: ErrorHandler | None) -> Reply:
        on_error, id = on_error or log_error, find_id(headers)
        if REPLIES[error.code]["reported"]:
            # Only a request whose signature passed has its payload read.
            await report(
                on_error, error, ErrorDetail(error.code, id if isinstance(error, WebhookPayloadError) else None)
            )
        elif id is not None:
            await self._routes.notices.refused(on_error, error)
        return reply_for(error.code)

    async def _require_settings(self, request: Any) -> Settings:
        if self._fixed:
            return self._fixed
        asked_at = time.perf_counter()
        options = await self._source.ask(request)
        if options is None:
            raise invalid_option("the options function gave nothing. Pass the request that it needs.")
        return self._source.check(options, asked_at)

    async def _dispatch(self, settings: Settings, event: Any, id: str | None, request: Any) -> Reply:
        body = event if isinstance(event, str | bytes | bytearray | memoryview) else json.dumps(event)
        try:
            id, route, signed = self._routes.router.admit_stored(body, id, settings.policy)
            attempt = self._attempt_at(settings, route, id, signed, request, False)
        except WebhookError as error:
            await report(settings.on_error, error, ErrorDetail(error.code, id))
            raise
        reply = reply_for(await self._offload(attempt.finish()) if attempt else "unhandled")
        if attempt and reply.status != 200:
            raise attempt.failure or fault("in_progress")
        if table := table_to_watch(settings, reply.status):
            await Client(self._attempt, settings, table).watch()
        return reply

    async def _forget(self, id: str, request: Any) -> None:
        settings = await self._require_settings(request)
        table = settings.store._inbox
        if table and await (client := Client(self._attempt, settings, table)).exists():
            await client.query("forget", {"id": id.strip()})
        await self._attempt.ask(settings, settings.store.forget, settings.namespace, id.strip())

    def _inbox_client(self, settings: Settings) -> Client:
        if not settings.inbox or settings.store._inbox is None:
            raise invalid_option("this receiver has no inbox. Give it inbox=True.")
        return Client(self._attempt, settings, settings.store._inbox)

    async def _require_inbox(self, request: Any) -> Client:
        return self._inbox_client(await self._require_settings(request))

    async def _catch_up(self, run: Callable[..., Any], options: CatchUpOptions, request: Any) -> CatchUpResult:
        from lacre._catch_up import catch_up

        settings = await self._require_settings(request)
        return await catch_up(options, settings.store, lambda body: self._dispatch(settings, body, None, request), run)
