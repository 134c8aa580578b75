"""A receiver's options, where a function gives them for each request."""

from collections.abc import Callable
from typing import Any, TypeAlias

from lacre._coroutines import MaybeAwaitable, awaited
from lacre._delivery import Context
from lacre._errors import invalid_option
from lacre._routes import Routes
from lacre._settings import Options, Settings
from lacre._stores.memory import MemoryStore

OptionsFunction: TypeAlias = Callable[[Context], MaybeAwaitable[Options | None]]

_REMEMBERED_DATABASES = 100


class OptionsSource:
    def __init__(self, function: Any, routes: Routes, is_async: bool) -> None:
        self._function: OptionsFunction = function
        self._routes = routes
        self._is_async = is_async
        self._databases: dict[object, Any] = {}
        self._last_new_memory: tuple[object, object] = (None, None)

    async def ask(self, request: Any) -> Any:
        return await awaited(self._function(Context(request)))

    def check(self, options: Any, asked_at: float) -> Settings:
        """Raises if the options are wrong, or do not go with the handlers."""
        settings = Settings(options, self._is_async)
        store = settings.store
        if isinstance(store, MemoryStore) and store._made_at >= asked_at:
            self._refuse_forgetfulness(store, (settings.namespace, options.get("secret")))
        if len(self._databases) > _REMEMBERED_DATABASES:
            self._databases = {}
        store.resume(self._databases)
        self._routes.check(settings)
        return settings

    def _refuse_forgetfulness(self, store: MemoryStore, tenant: object) -> None:
        """A store that is made once for each tenant is fine. A second one has lost the first one's ids."""
        (last_store, last_tenant), self._last_new_memory = self._last_new_memory, (store, tenant)
        if last_store is not store and last_tenant == tenant:
            raise invalid_option(
                "the options function makes a MemoryStore each time, so no id is remembered. Make it once, outside."
            )
