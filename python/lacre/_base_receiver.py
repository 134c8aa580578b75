from __future__ import annotations

import json
from collections.abc import Awaitable, Callable, Coroutine
from inspect import iscoroutinefunction
from typing import TYPE_CHECKING, Any, ClassVar, Unpack

from lacre._attempt import Attempt
from lacre._core import find_challenge, find_id
from lacre._coroutines import MaybeAwaitable, settle
from lacre._delivery import Context
from lacre._errors import WebhookError, WebhookPayloadError, fault, invalid_option
from lacre._generated.rules import CHALLENGE_RESPONSE_HEADER, REPLIES
from lacre._notices import Notices
from lacre._reply import Reply, reply_for
from lacre._routes import Routes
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

_REMEMBERED_DATABASES = 100


class BaseReceiver(TypedRoutes):
    """What the sync and the async receiver share, which is everything but the waiting."""

    _attempt: ClassVar[type[Attempt]]

    def __init__(self, secret: Secrets | OptionsFunction = None, **options: Unpack[Keywords]) -> None:
        """Takes a secret and the options, or else a function from each request's context to all of them."""
        if callable(secret) and options:
            raise invalid_option("an options function must return all of the options. Pass none beside it.")
        self._source = secret if callable(secret) else self._check({"secret": secret, **options})
        self._fixed = self._source if isinstance(self._source, Settings) else None
        self._routes = Routes(self._attempt.suspends, self._fixed)
        self._notices = Notices()
        self._databases: dict[object, Any] = {}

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

    def _check(self, options: Any) -> Settings:
        settings = Settings(options)
        if not self._attempt.suspends and (settings.store.is_async or iscoroutinefunction(settings.on_error)):
            raise invalid_option("the store's client or on_error is async. Use AsyncReceiver.")
        return settings

    def _check_given(self, options: Any) -> Settings:
        """For what an options function returned."""
        settings = self._check(options)
        if len(self._databases) > _REMEMBERED_DATABASES:
            self._databases = {}
        settings.store.resume(self._databases)
        self._routes.check(settings)
        return settings

    async def respond(
        self, method: str, headers: _Headers, read_body: ReadBody, request: Any, offload: Offload | None = None
    ) -> Reply:
        """For adapters. `read_body` gets the size limit. On an event loop, `offload` runs blocking work."""
        offload = offload or self._offload
        source = self._source
        if method != "POST":
            return await self._refuse(fault("not_post"), headers, self._fixed.on_error if self._fixed else None)
        settings = source if isinstance(source, Settings) else await offload(self._set_up(source, headers, request))
        if isinstance(settings, Reply):
            return settings
        try:
            if challenge := find_challenge(headers):
                reply = reply_for("challenge")
                reply.headers[CHALLENGE_RESPONSE_HEADER] = settings.webhook.challenge_response(challenge)
                return reply
            attempt = self._admit(settings, await settle(read_body(settings.max_body_bytes)), headers, request)
        except WebhookError as error:
            return await self._refuse(error, headers, settings.on_error)
        if attempt is None:
            return reply_for("unhandled")
        return reply_for(await offload(attempt.finish()), settings.retry_after_seconds)

    def _admit(self, settings: Settings, body: _Body, headers: _Headers, request: Any) -> Attempt | None:
        router = self._routes.router
        id, route, signed = router.admit(settings.webhook, body, headers, settings.policy, settings.max_body_bytes)
        return self._attempt_at(settings, route, id, signed, request)

    def _attempt_at(self, settings: Settings, route: int | str, id: str, body: bytes, request: Any) -> Attempt | None:
        """`route` is a handler's index, or the type of an event that has none."""
        if isinstance(route, str):
            self._notices.unhandled(route)
            return None
        return self._attempt(settings, self._routes.handlers[route], id, body, request)

    async def _set_up(self, source: OptionsFunction, headers: _Headers, request: Any) -> Settings | Reply:
        try:
            options = await settle(source(Context(request)))
        except Exception as error:
            log_error(error, ErrorDetail("options_unavailable"))
            return reply_for("options_unavailable")
        if options is None:
            return await self._refuse(fault("no_options"), headers, None)
        try:
            return self._check_given(options)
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
            await self._notices.refused(on_error, error)
        return reply_for(error.code)

    async def _require_settings(self, request: Any) -> Settings:
        if isinstance(self._source, Settings):
            return self._source
        options = await settle(self._source(Context(request)))
        if options is None:
            raise invalid_option("the options function gave nothing. Pass the request that it needs.")
        return self._check_given(options)

    async def _dispatch(self, settings: Settings, event: Any, id: str | None, request: Any) -> Reply:
        body = event if isinstance(event, str | bytes | bytearray | memoryview) else json.dumps(event)
        try:
            id, route, signed = self._routes.router.admit_stored(body, id, settings.policy)
        except WebhookError as error:
            await report(settings.on_error, error, ErrorDetail(error.code, id))
            raise
        attempt = self._attempt_at(settings, route, id, signed, request)
        if attempt is None:
            return reply_for("unhandled")
        reply = reply_for(await self._offload(attempt.finish()))
        if reply.status != 200:
            raise attempt.failure or fault("in_progress")
        return reply

    async def _forget(self, id: str, request: Any) -> None:
        settings = await self._require_settings(request)
        await self._attempt.ask(settings, settings.store.forget, settings.namespace, id.strip())

    async def _catch_up(self, run: Callable[..., Any], options: CatchUpOptions, request: Any) -> CatchUpResult:
        from lacre._catch_up import catch_up

        settings = await self._require_settings(request)
        return await catch_up(options, settings.store, lambda body: self._dispatch(settings, body, None, request), run)
