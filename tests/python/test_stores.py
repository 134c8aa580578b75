import asyncio
import gc
import multiprocessing
import os
import signal
import sqlite3
import time
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock
from uuid import uuid4

import aiosqlite
import asyncpg
import django.db
import psycopg
import psycopg_pool
import pytest
import redis
import sqlalchemy
from sqlalchemy.ext.asyncio import async_scoped_session, async_sessionmaker, create_async_engine

import lacre
from databases import ALL, INSERT, SQL, in_thread, opened, params, payments, sender
from support import free_port, read_vectors, receiving, signed

pytestmark = pytest.mark.anyio
forking = multiprocessing.get_context("fork")


@pytest.mark.parametrize("kind", params(*ALL))
async def test_the_store_keeps_the_contract(kind, path):
    async with opened(kind, path, retention=1.5) as database:
        run = uuid4().hex
        for id, steps in read_vectors("store.json")["cases"].items():
            for operation, holder, *rest in map(str.split, steps):
                token, _, namespace = holder.partition("@")
                if operation == "wait":
                    await asyncio.sleep(int(holder) / 1000)
                    continue
                claim = lacre.Claim(run + namespace, id, token)
                arguments = {"forget": claim[:2], "complete": [claim], "release": [claim]}.get(
                    operation, [claim, int(rest[0])]
                )
                answer = await in_thread(getattr(database.store, operation), *arguments)
                assert rest[1:] in (
                    [],
                    [{True: "done", False: "not_done"}.get(answer, answer) if rest[1:] else None],
                ), id


@pytest.mark.parametrize("kind", params(*SQL))
async def test_a_sql_store_keeps_the_contract_of_transactions(kind, path):
    async def enlist(claim, before_commit):
        def complete(transaction):
            pending = database.store.enlist(claim, transaction)
            return pending and pending()

        try:
            await in_thread(database.pay, SimpleNamespace(id=claim.id, complete=complete), before_commit)
        except lacre.WebhookError as error:
            return error.code
        except ZeroDivisionError:
            return "undone"
        return "done"

    async with opened(kind, path, retention=1.5) as database:
        store, run = database.store, uuid4().hex
        operations = {
            "claim": store.claim,
            "confirm": lambda claim, _: store.confirm(claim),
            "release": lambda claim, _: store.release(claim),
            "enlist": lambda claim, _: enlist(claim, bool),
            "enlist_undone": lambda claim, _: enlist(claim, lambda: 1 / 0),
        }
        for id, steps in read_vectors("store.json")["sql_cases"].items():
            for operation, holder, *rest in map(str.split, steps):
                if operation == "wait":
                    await asyncio.sleep(int(holder) / 1000)
                    continue
                answer = await in_thread(operations[operation], lacre.Claim(run, id, holder), int(rest[0]))
                assert rest[1:] in ([], [{True: "done", False: "not_done"}.get(answer, answer)]), id


@pytest.mark.parametrize("kind", params(*ALL))
async def test_a_live_handler_that_outlasts_its_first_lease_is_not_run_twice(kind, path):
    async with opened(kind, path) as database:
        handler, request = Mock(side_effect=lambda _: time.sleep(1.8)), signed()
        send = sender(database.store, handler, lease=0.6)
        first = asyncio.create_task(send(request))
        await asyncio.sleep(1.3)
        assert (await send(request), await first, handler.call_count) == ("in_progress", "handled", 1)


@pytest.mark.parametrize("kind", params(*SQL))
async def test_after_a_rollback_the_event_is_not_done(kind, path):
    async with opened(kind, path) as database:
        request, before_commit = signed(), Mock(side_effect=[ValueError, None])
        send = sender(database.store, lambda _, delivery: database.pay(delivery, before_commit))
        assert [await send(request) for _ in range(3)] == ["handler_failed", "handled", "duplicate"]
        assert payments(kind, path, request.headers["webhook-id"]) == 1


@pytest.mark.parametrize("kind", params(*SQL))
async def test_a_holder_that_lost_its_lease_commits_nothing(kind, path):
    async with opened(kind, path) as database:
        database.store.renew, request = Mock(side_effect=OSError), signed()
        stalled = sender(database.store, lambda _, delivery: time.sleep(1) or database.pay(delivery, bool), lease=0.05)
        first = asyncio.create_task(stalled(request))
        await asyncio.sleep(0.5)
        assert await sender(database.store, lambda _, delivery: database.pay(delivery, bool))(request) == "handled"
        assert (await first, "lease_lost" in [error.code for error in stalled.errors]) == ("handler_failed", True)
        assert payments(kind, path, request.headers["webhook-id"]) == 1


@pytest.mark.parametrize("kind", params("psycopg-url", "sqlalchemy", "django"))
async def test_postgres_refuses_to_record_an_id_outside_a_transaction(kind, path, stack):
    url = os.environ["TEST_POSTGRES_URL"]
    engine = sqlalchemy.create_engine(url.replace("postgres:", "postgresql+psycopg:"), poolclass=sqlalchemy.NullPool)
    async with opened(kind, path) as database:
        outside = {
            "psycopg-url": lambda: stack.enter_context(psycopg.connect(url, autocommit=True)),
            "sqlalchemy": lambda: stack.enter_context(engine.connect()).execution_options(isolation_level="AUTOCOMMIT"),
            "django": lambda: django.db.connections[list(django.db.connections)[-1]],
        }
        send, request = sender(database.store, lambda _, delivery: delivery.complete(outside[kind]())), signed()
        assert (await send(request), "no transaction is open" in str(send.errors[0])) == ("handler_failed", True)
        assert await sender(database.store, Mock())(request) == "handled"


async def test_a_transaction_that_is_not_one_or_is_not_committed_is_refused(path, stack):
    def forgets_to_commit(_, delivery):
        delivery.complete(connection := connect(path))
        connection.close()

    def connect(place, **options):
        return stack.enter_context(closing(sqlite3.connect(place, check_same_thread=False, **options)))

    def engine(**options):
        return sqlalchemy.create_engine(f"sqlite:///{path}", poolclass=sqlalchemy.NullPool, **options)

    def completes_in_a_savepoint(_, delivery):
        with engine().begin() as connection, connection.begin_nested():
            delivery.complete(connection)

    autocommitting = stack.enter_context(engine(isolation_level="AUTOCOMMIT").connect())
    handlers = {
        "without committing": forgets_to_commit,
        "no transaction is open": lambda _, delivery: delivery.complete(connect(path, isolation_level=None)),
        "would commit without": lambda _, delivery: delivery.complete(autocommitting),
        "outside begin_nested": completes_in_a_savepoint,
        "on another database": lambda _, delivery: delivery.complete(connect(":memory:")),
        "takes the connection": lambda _, delivery: delivery.complete(path),
    }
    for cause, handler in handlers.items():
        send = sender(lacre.SQLiteStore(path), handler)
        assert (await send(signed(id="evt_1")), cause in str(send.errors[0])) == ("handler_failed", True)


@pytest.mark.parametrize("through_sqlalchemy", [False, True])
async def test_aiosqlite_commits_with_the_id_unless_it_commits_at_once(path, through_sqlalchemy):
    request, before_commit = signed(), Mock(side_effect=[ValueError, None])

    async def handler(_, delivery):
        if through_sqlalchemy:
            options = {"isolation_level": "AUTOCOMMIT"} if is_autocommit else {}
            connecting = create_async_engine(
                f"sqlite+aiosqlite:///{path}", poolclass=sqlalchemy.NullPool, **options
            ).connect()
        else:
            connecting = aiosqlite.connect(path, isolation_level=None if is_autocommit else "")
        async with connecting as connection:
            await delivery.complete(connection)
            before_commit()
            await connection.commit()

    (receiver, errors), outcomes = receiving(handler, lacre.AsyncReceiver, store=lacre.SQLiteStore(path)), []
    for round in range(4):
        is_autocommit = round == 0
        outcomes.append((await receiver.handle(*request)).outcome)
    assert outcomes == ["handler_failed", "handler_failed", "handled", "duplicate"]
    assert "no transaction is open" in str(errors[0])


async def test_an_async_complete_that_is_not_awaited_in_time_is_reported(path):
    async def handler(_, delivery):
        completions.append(delivery.complete(connection))

    completions, (receiver, errors) = [], receiving(handler, lacre.AsyncReceiver, store=lacre.SQLiteStore(path))
    async with aiosqlite.connect(path) as connection:
        assert (await receiver.handle(*signed())).outcome == "handled"
        with pytest.raises(lacre.WebhookHandlingError, match="after the handler ended"):
            await completions[0]
    assert ["was not awaited" in str(errors[0]), "after the handler ended" in str(errors[1])] == [True, True]


@pytest.mark.services
async def test_asyncpg_and_another_database_are_refused_by_name():
    url = os.environ["TEST_POSTGRES_URL"]

    async def through_asyncpg(_, delivery):
        async with asyncpg.create_pool(url, min_size=1) as pool, pool.acquire() as connection:
            await delivery.complete(connection)

    def elsewhere(_, delivery):
        with psycopg.connect(url, dbname="template1") as connection:
            delivery.complete(connection)

    for cause, handler in {"through a SQLAlchemy": through_asyncpg, "on another database": elsewhere}.items():
        receiver, errors = receiving(handler, lacre.AsyncReceiver, store=lacre.PostgresStore(url))
        assert ((await receiver.handle(*signed())).outcome, cause in str(errors[0])) == ("handler_failed", True)


@pytest.mark.services
@pytest.mark.filterwarnings("ignore:coroutine .* was never awaited")
async def test_on_asyncpg_a_slip_with_complete_pays_once(path):
    url = os.environ["TEST_POSTGRES_URL"].replace("postgres:", "postgresql+asyncpg:")
    engine = create_async_engine(url, poolclass=sqlalchemy.NullPool)
    scoped = async_scoped_session(async_sessionmaker(engine), asyncio.current_task)

    async def forgets_to_await(_, delivery):
        async with engine.begin() as connection:
            await connection.execute(INSERT, {"id": delivery.id})
            return delivery.complete(connection)

    async def autocommits(_, delivery):
        async with engine.execution_options(isolation_level="AUTOCOMMIT").begin() as connection:
            await delivery.complete(connection)

    async def uses_a_scoped_session(_, delivery):
        await scoped.execute(INSERT, {"id": delivery.id})
        await delivery.complete(scoped)
        await scoped.commit()

    async with opened("psycopg-url", path):
        for handlers in [forgets_to_await] * 2, [autocommits, uses_a_scoped_session, autocommits]:
            request = signed()
            outcomes = [await sender(lacre.PostgresStore(engine), handler)(request) for handler in handlers]
            assert outcomes == ["handler_failed", "handled", "duplicate"][-len(handlers) :]
            assert payments("psycopg-url", path, request.headers["webhook-id"]) == 1
    gc.collect()


@pytest.mark.services
async def test_an_answer_meant_for_another_process_acknowledges_nothing():
    def cross(_connection, statement, many, parameters, _options):
        """As when two workers read one socket: each claim gets the answer to a done event's."""
        return (
            statement,
            many,
            parameters | ({"id": done.headers["webhook-id"], "token": "theirs"} if "id" in parameters else {}),
        )

    url, done = os.environ["TEST_POSTGRES_URL"], signed()
    assert await sender(lacre.PostgresStore(url), Mock())(done) == "handled"
    engine = create_async_engine(url.replace("postgres:", "postgresql+asyncpg:"), poolclass=sqlalchemy.NullPool)
    sqlalchemy.event.listen(engine.sync_engine, "before_execute", cross, retval=True)
    send = sender(lacre.PostgresStore(engine), pytest.fail)
    assert await send(signed()) == "store_unavailable"
    assert "after the server forks" in str(send.errors[0].__cause__)


@pytest.mark.services
async def test_a_transaction_on_the_other_kind_of_database_is_named(path):
    url = os.environ["TEST_POSTGRES_URL"]
    with psycopg.connect(url) as postgres, closing(sqlite3.connect(path, check_same_thread=False)) as sqlite:
        for store, other in (lacre.SQLiteStore(path), postgres), (lacre.PostgresStore(url), sqlite):
            send = sender(store, lambda _, delivery, *, other=other: delivery.complete(other))
            assert (await send(signed()), "on another database" in str(send.errors[0])) == ("handler_failed", True)


async def test_the_table_is_left_to_migrations_if_asked(path):
    send = sender(lacre.SQLiteStore(path, create_table=False), Mock())
    assert await send(signed()) == "store_unavailable"
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(lacre.SQLiteStore.schema)
    assert await send(signed()) == "handled"


async def test_with_the_store_down_nothing_is_acknowledged(path):
    port = free_port()
    stores = [
        lacre.SQLiteStore(path / "no-such-folder"),
        lacre.PostgresStore(f"postgres://127.0.0.1:{port}"),
        lacre.RedisStore(redis.Redis("127.0.0.1", port)),
        lacre.RedisStore(redis.asyncio.Redis(host="127.0.0.1", port=port)),
    ]
    assert (
        await asyncio.gather(*(sender(store, pytest.fail)(signed()) for store in stores)) == ["store_unavailable"] * 4
    )


def test_a_database_url_is_read_as_people_write_it_and_never_shown():
    lacre.PostgresStore('"postgresql+psycopg://app:segredo@127.0.0.1/shop"\n')
    with pytest.raises(lacre.WebhookSetupError) as raised:
        lacre.PostgresStore("mysql://app:segredo@127.0.0.1/shop")
    assert ("segredo" in str(raised.value), raised.value.__context__) == (False, None)


def shared_store(kind, path):
    if kind == "redis":
        return lacre.RedisStore(redis.Redis.from_url(os.environ["TEST_REDIS_URL"]))
    is_sqlite = kind == "sqlite"
    return (
        lacre.SQLiteStore(path)
        if is_sqlite
        else lacre.PostgresStore(psycopg_pool.ConnectionPool(os.environ["TEST_POSTGRES_URL"], open=True))
    )


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-pool", "redis"))
def test_four_processes_racing_over_1000_events_run_each_once(kind, path):
    namespace, start, results = uuid4().hex, forking.Barrier(4), forking.Queue()

    def race():
        ran = []
        receiver, _ = receiving(
            lambda event: ran.append(event["id"]), store=shared_store(kind, path), namespace=namespace
        )
        start.wait()
        results.put(({receiver.handle(*signed(id=f"evt_{index}")).status for index in range(1000)}, ran))

    for _ in range(4):
        forking.Process(target=race, daemon=True).start()
    statuses, ran = zip(*(results.get(timeout=180) for _ in range(4)), strict=True)
    assert sorted(id for ids in ran for id in ids) == sorted(f"evt_{index}" for index in range(1000))
    assert set().union(*statuses) <= {200, 409}


def killed_while(kind, path, request, handler):
    async def receive():
        async with opened(kind, path) as database:
            await sender(database.store, lambda _, delivery: handler(database, delivery), lease=1.5)(request)

    process = forking.Process(target=lambda: asyncio.run(receive()))
    process.start()
    process.join(30)
    assert process.exitcode == -signal.SIGKILL


def die():
    os.kill(os.getpid(), signal.SIGKILL)


def redeliveries(kind, path, request):
    """The outcomes at once, and after the lease."""

    async def redeliver():
        async with opened(kind, path) as database:
            send = sender(database.store, lambda _, delivery: kind in SQL and database.pay(delivery, bool))
            return [await send(request), await asyncio.sleep(1.6) or await send(request)]

    return asyncio.run(redeliver())


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "redis"))
def test_after_a_kill_in_the_handler_the_redelivery_runs_once_the_lease_ends(kind, path):
    killed_while(kind, path, request := signed(), lambda *_: die())
    assert redeliveries(kind, path, request) == ["in_progress", "handled"]


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "sqlalchemy"))
@pytest.mark.parametrize(
    ("handler", "outcomes"),
    [
        (lambda database, delivery: database.pay(delivery, die), ["in_progress", "handled"]),
        (lambda database, delivery: database.pay(delivery, bool) or die(), ["duplicate", "duplicate"]),
    ],
    ids=["before", "after"],
)
def test_a_kill_on_either_side_of_the_commit_pays_once(kind, path, handler, outcomes):
    killed_while(kind, path, request := signed(), handler)
    assert (redeliveries(kind, path, request), payments(kind, path, request.headers["webhook-id"])) == (outcomes, 1)
