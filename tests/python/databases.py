"""Each store on its real client.

A SQL one also gives `pay`, which writes in a transaction of its own with the claim, and `run`, which runs SQL on `tx`.
"""

import asyncio
import inspect
import os
import sqlite3
from contextlib import AsyncExitStack, asynccontextmanager, closing
from functools import partial
from types import SimpleNamespace
from uuid import uuid4

import django.conf
import django.db
import psycopg
import psycopg_pool
import pytest
import redis.asyncio
import sqlalchemy
import sqlalchemy.orm
from sqlalchemy.ext.asyncio import AsyncSession, async_sessionmaker, create_async_engine

import lacre
from support import SECRET

CREATE = "CREATE TABLE IF NOT EXISTS payments (event TEXT)"
INSERT = sqlalchemy.text("INSERT INTO payments VALUES (:id)")

django.conf.settings.configure(DATABASES={"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}})
django.setup()


def params(*kinds):
    needs_none = ("memory", "sqlite", "django-sqlite")
    return [kind if kind in needs_none else pytest.param(kind, marks=pytest.mark.services) for kind in kinds]


def connect(kind, path):
    return closing(sqlite3.connect(path) if "sqlite" in kind else psycopg.connect(os.environ["TEST_POSTGRES_URL"]))


def payments(kind, path, id):
    with connect(kind, path) as connection:
        return connection.execute("SELECT event FROM payments").fetchall().count((id,))


async def settle(value):
    return await value if inspect.isawaitable(value) else value


async def in_thread(function, *arguments, **options):
    """Calls what may be sync or async, as a server would: off the loop, and closing Django's connections after."""

    def call():
        try:
            return function(*arguments, **options)
        finally:
            django.db.connections.close_all()

    return await settle(await asyncio.to_thread(call))


def script(store, *steps):
    """A handler that calls each step with the delivery, and is async if the store is."""

    def handler(_, delivery):
        for step in steps:
            step(delivery)

    async def async_handler(_, delivery):
        for step in steps:
            await settle(step(delivery))

    return async_handler if store.is_async else handler


def sender(store, handler, transaction=False, **options):
    """Sends to a Receiver or an AsyncReceiver, as the store's client requires."""
    errors, kind = [], options.pop("kind", lacre.AsyncReceiver if store.is_async else lacre.Receiver)
    receiver = kind(
        SECRET, store=store, on_error=lambda error, _: errors.append(error), **{"namespace": "py"} | options
    )
    receiver.on("*", transaction=transaction)(handler)

    async def send(request):
        return (await in_thread(receiver.handle, *request)).outcome

    send.errors, send.receiver = errors, receiver
    return send


@asynccontextmanager
async def opened(kind, path, **options):
    async with AsyncExitStack() as stack:
        if kind == "memory":
            yield SimpleNamespace(store=lacre.MemoryStore(**options))
        elif kind.startswith("redis"):
            client = (redis.asyncio if kind.endswith("async") else redis).Redis.from_url(os.environ["TEST_REDIS_URL"])
            stack.push_async_callback(client.aclose) if kind.endswith("async") else stack.callback(client.close)
            yield SimpleNamespace(store=lacre.RedisStore(client, **options))
        else:
            with connect(kind, path) as connection, connection:
                if "sqlite" not in kind:
                    connection.execute("SELECT pg_advisory_xact_lock(1)")
                connection.execute(CREATE)
            make, pay = await SQL[kind](stack, path if "sqlite" in kind else os.environ["TEST_POSTGRES_URL"])
            store = stack.enter_context(closing(make(**options)))
            yield SimpleNamespace(store=store, pay=pay, run=partial(_run, kind))


def _run(kind, tx, sql):
    if "sqlalchemy" in kind:
        return tx.execute(sqlalchemy.text(sql))
    if "django" not in kind:
        return tx.execute(sql)
    with tx.cursor() as cursor:
        return cursor.execute(sql)


async def _sqlite(stack, path):
    def pay(delivery, before_commit):
        with closing(sqlite3.connect(path)) as connection, connection:
            connection.execute("INSERT INTO payments VALUES (?)", (delivery.id,))
            delivery.complete(connection)
            before_commit()

    return partial(lacre.SQLiteStore, path), pay


async def _psycopg_url(stack, url):
    def pay(delivery, before_commit):
        with psycopg.connect(url, autocommit=True) as connection, connection.transaction() as transaction:
            connection.execute("INSERT INTO payments VALUES (%s)", (delivery.id,))
            delivery.complete(transaction)
            before_commit()

    return partial(lacre.PostgresStore, url), pay


async def _psycopg_pool(stack, url):
    options = {"row_factory": psycopg.rows.dict_row, "autocommit": True}
    pool = stack.enter_context(psycopg_pool.ConnectionPool(url, min_size=1, max_size=10, open=False, kwargs=options))
    return partial(lacre.PostgresStore, pool), (await _psycopg_url(stack, url))[1]


async def _psycopg_async(stack, url):
    pool = await stack.enter_async_context(psycopg_pool.AsyncConnectionPool(url, min_size=1, max_size=10, open=False))

    async def pay(delivery, before_commit):
        async with pool.connection() as connection:
            await connection.execute("INSERT INTO payments VALUES (%s)", (delivery.id,))
            await delivery.complete(connection)
            before_commit()

    return partial(lacre.PostgresStore, pool), pay


async def _sqlalchemy(stack, url):
    engine = sqlalchemy.create_engine(url.replace("postgres:", "postgresql+psycopg:"), pool_size=10, max_overflow=0)
    stack.callback(engine.dispose)

    def pay(delivery, before_commit):
        with sqlalchemy.orm.Session(engine) as session, session.begin():
            session.execute(INSERT, {"id": delivery.id})
            delivery.complete(session)
            before_commit()

    return partial(lacre.PostgresStore, engine), pay


async def _sqlalchemy_async(stack, url, driver="psycopg", wrap=lambda engine: engine):
    engine = create_async_engine(url.replace("postgres:", f"postgresql+{driver}:"), pool_size=10, max_overflow=0)
    stack.push_async_callback(engine.dispose)

    async def pay(delivery, before_commit):
        async with AsyncSession(engine) as session, session.begin():
            await session.execute(INSERT, {"id": delivery.id})
            await delivery.complete(session)
            before_commit()

    return partial(lacre.PostgresStore, wrap(engine)), pay


async def _django(stack, place):
    if isinstance(place, str):
        given = psycopg.conninfo.conninfo_to_dict(place)
        settings = {"ENGINE": "django.db.backends.postgresql", "NAME": given.pop("dbname"), "OPTIONS": given}
    else:
        settings = {"ENGINE": "django.db.backends.sqlite3", "NAME": place}
    connections, alias = django.db.connections, uuid4().hex
    added = connections.configure_settings({"default": settings})["default"]
    connections.settings = connections.settings | {alias: added}

    def pay(delivery, before_commit):
        with django.db.transaction.atomic(alias), connections[alias].cursor() as cursor:
            cursor.execute("INSERT INTO payments VALUES (%s)", [delivery.id])
            delivery.complete(connections[alias])
            before_commit()

    return partial(lacre.django.DjangoStore, alias), pay


SQL = {
    "sqlite": _sqlite,
    "psycopg-url": _psycopg_url,
    "psycopg-pool": _psycopg_pool,
    "psycopg-async": _psycopg_async,
    "sqlalchemy": _sqlalchemy,
    "sqlalchemy-async": _sqlalchemy_async,
    "sqlalchemy-asyncpg": partial(_sqlalchemy_async, driver="asyncpg", wrap=async_sessionmaker),
    "django": _django,
    "django-sqlite": _django,
}
POSTGRES = [kind for kind in SQL if "sqlite" not in kind]
ALL = ["memory", "redis", "redis-async", *SQL]
