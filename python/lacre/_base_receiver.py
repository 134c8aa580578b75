from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Coroutine
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from lacre._attempt import Attempt
from lacre._core import Router, find_challenge
from lacre._coroutines import MaybeAwaitable, settle
from lacre._delivery import Context
from lacre._errors import WebhookError, fault, invalid_option
from lacre._generated.rules import CHALLENGE_RESPONSE_HEADER, REPLIES
from lacre._handler import Handler, inspect_handler
from lacre._reply import Reply, reply_for
from lacre._settings import ErrorDetail, ErrorHandler, Keywords, Options, Secrets, Settings, log_error, report

if TYPE_CHECKING:
    from lacre._catch_up import CatchUpOptions, CatchUpResult
    from lacre._core import _Body, _Headers
    from lacre._generated.routes import TypedRoutes
else:
    TypedRoutes = object

OptionsFunction = Callable[[Context], MaybeAwaitable[Options | None]]
ReadBody = Callable[[int], Any]
Offload = Callable[[Coroutine[Any, Any, Any]], Awaitable[Any]]


class BaseReceiver(TypedRoutes):
    """What the sync and the async receiver share, which is everything but the waiting."""

    _attempt: ClassVar[type[Attempt]]

    def __init__(self, secret: Secrets | OptionsFunction = None, **options: Unpack[Keywords]) -> None:
        """Takes a secret and the options, or else a function from each request's context to all of them."""
        if callable(secret) and options:
            raise invalid_option("an options function must return all of the options. Pass none beside it.")
        self._source = secret if callable(secret) else self._check({"secret": secret, **options})
        self._router = Router()
        self._handlers: list[Handler] = []

    if not TYPE_CHECKING:

        def on(self, pattern: str) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
            """Decorates the handler of one type, a `prefix.*` or `*`. Of those that match, only the closest runs."""
            self._router.with_pattern(pattern)
            return lambda function: self._add(pattern, function)

    @staticmethod
    def _offload(work: Coroutine[Any, Any, Any]) -> Awaitable[Any]:
        return work

    def _add(self, pattern: str, function: Callable[..., Any]) -> Callable[..., Any]:
        handler, router = inspect_handler(function), self._router.with_pattern(pattern)
        if handler.is_async and not self._attempt.suspends:
            raise invalid_option(
                "Receiver would mark an async handler's event done without running it. Use AsyncReceiver."
            )
        self._handlers.append(handler)
        self._router = router
        return function

    def _check(self, options: Any) -> Settings:
        settings = Settings(options)
        if not self._attempt.suspends and (settings.store.is_async or iscoroutinefunction(settings.on_error)):
            raise invalid_option("the store's client or on_error is async. Use AsyncReceiver.")
        return settings

    async def respond(
        self, method: str, headers: _Headers, read_body: ReadBody, request: Any, offload: Offload | None = None
    ) -> Reply:
        """For adapters. `read_body` gets the size limit. On an event loop, `offload` runs blocking work."""
        offload = offload or self._offload
        if method != "POST":
            return reply_for("method_not_allowed")
        source = self._source
        settings = source if isinstance(source, Settings) else await offload(self._set_up(source, request))
        if isinstance(settings, Reply):
            return settings
        try:
            if challenge := find_challenge(headers):
                reply = reply_for("challenge")
                reply.headers[CHALLENGE_RESPONSE_HEADER] = settings.webhook.challenge_response(challenge)
                return reply
            attempt = self._admit(settings, await settle(read_body(settings.max_body_bytes)), headers, request)
        except WebhookError as error:
            return await refusal(settings.on_error, error)
        if attempt is None:
            return reply_for("unhandled")
        return reply_for(await offload(attempt.finish()), settings.retry_after_seconds)

    def _admit(self, settings: Settings, body: _Body, headers: _Headers, request: Any) -> Attempt | None:
        """None if no handler matches."""
        id, route, signed = self._router.admit(
            settings.webhook, body, headers, settings.policy, settings.max_body_bytes
        )
        return None if route is None else self._attempt(settings, self._handlers[route], id, signed, request)

    async def _set_up(self, source: OptionsFunction, request: Any) -> Settings | Reply:
        try:
            options = await settle(source(Context(request)))
        except Exception as error:
            log_error(error, ErrorDetail("options_unavailable"))
            return reply_for("options_unavailable")
        if options is None:
            return reply_for("signature_mismatch")
        try:
            return self._check(options)
        except WebhookError as error:
            return await refusal((isinstance(options, dict) and options.get("on_error")) or log_error, error)

    async def _require_settings(self, request: Any) -> Settings:
        if isinstance(self._source, Settings):
            return self._source
        options = await settle(self._source(Context(request)))
        if options is None:
            raise invalid_option("the options function gave nothing. Pass the request that it needs.")
        return self._check(options)

    async def _dispatch(self, settings: Settings, event: Any, id: str | None, request: Any) -> Reply:
        body = event if isinstance(event, str | bytes | bytearray | memoryview) else json.dumps(event)
        try:
            id, route, signed = self._router.admit_stored(body, id, settings.policy)
        except WebhookError as error:
            await refusal(settings.on_error, error)
            raise
        if route is None:
            return reply_for("unhandled")
        attempt = self._attempt(settings, self._handlers[route], id, signed, request)
        reply = reply_for(await self._offload(attempt.finish()))
        if reply.status != 200:
            raise attempt.failure or fault("in_progress")
        return reply

    async def _forget(self, id: str, request: Any) -> None:
        settings = await self._require_settings(request)
        await settle(self._attempt.asker(settings)(settings.store.forget, settings.namespace, id.strip()))

    async def _catch_up(self, run: Callable[..., Any], options: CatchUpOptions, request: Any) -> CatchUpResult:
        from lacre._catch_up import catch_up

        settings = await self._require_settings(request)
        return await catch_up(options, settings.store, lambda body: self._dispatch(settings, body, None, request), run)


async def refusal(on_error: ErrorHandler, error: WebhookError) -> Reply:
    if REPLIES[error.code]["reported"]:
        await report(on_error, error, ErrorDetail(error.code))
    return reply_for(error.code)
