"""transaction=True, on each library."""

import asyncio
import multiprocessing
import os
import signal
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from unittest.mock import Mock

import django.db
import psycopg_pool
import pytest
import redis
import sqlalchemy.orm

import lacre
from databases import POSTGRES, SQL, in_thread, opened, params, payments, script, sender, settle
from support import SECRET, signed

pytestmark = pytest.mark.anyio
forking = multiprocessing.get_context("fork")
on_each = pytest.mark.parametrize("kind", params(*SQL))
on_postgres = pytest.mark.parametrize("kind", params(*POSTGRES))


class Shop:
    def __init__(self, database, kind, path):
        self.store, self.kind, self.path, self._run = database.store, kind, path, database.run

    def sender(self, *steps, **options):
        return sender(self.store, script(self.store, *steps), transaction=True, **options)

    def running(self, sql):
        return lambda delivery: self._run(delivery.tx, sql)

    def pay(self, delivery):
        return self._run(delivery.tx, f"INSERT INTO payments VALUES ('{delivery.id}')")

    def sleep(self, seconds):
        return lambda _: (asyncio if self.store.is_async else time).sleep(seconds)

    def swallowing(self, step):
        def sync_step(delivery):
            with suppress(Exception):
                step(delivery)

        async def async_step(delivery):
            with suppress(Exception):
                await settle(step(delivery))

        return async_step if self.store.is_async else sync_step

    def paid(self, request):
        return payments(self.kind, self.path, request.headers["webhook-id"])

    async def expect_one_row_only_after_retry(self, *steps, **options):
        send, request = self.sender(self.pay, *steps, **options), signed()
        assert (await send(request), self.paid(request)) == ("handler_failed", 0)
        retry = self.sender(self.pay)
        # The server may take a moment to notice a dropped connection.
        for _ in range(100):
            if (outcome := await retry(request)) != "in_progress":
                break
            await asyncio.sleep(0.1)
        assert (outcome, await retry(request), self.paid(request)) == ("handled", "duplicate", 1)
        return send.errors


@pytest.fixture
async def shop(kind, path):
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(40))
    async with opened(kind, path) as database:
        yield Shop(database, kind, path)


@on_each
async def test_an_id_is_text_and_runs_once(shop):
    handler, prefix = Mock(), signed().headers["webhook-id"]
    send = shop.sender(handler)
    for id in "'); DROP TABLE payments; --", "\\' %s %(id)s :id $1 {home}":
        request = signed(id=prefix + id)
        assert [await send(request), await send(request)] == ["handled", "duplicate"]
    assert handler.call_count == 2


@on_each
async def test_a_throw_rolls_back(shop):
    failure = ValueError("no stock")
    assert await shop.expect_one_row_only_after_retry(Mock(side_effect=failure)) == [failure]


@on_postgres
async def test_a_swallowed_database_error_is_not_acknowledged(shop):
    errors = await shop.expect_one_row_only_after_retry(shop.swallowing(shop.running("SELECT 1 / 0")))
    assert "did not commit" in str(errors[0])


@pytest.mark.parametrize("kind", ["sqlite", "django-sqlite"])
async def test_an_error_that_ends_a_sqlite_transaction_is_not_acknowledged(shop):
    twice = "INSERT OR ROLLBACK INTO lacre_claims SELECT * FROM lacre_claims"
    await shop.expect_one_row_only_after_retry(shop.swallowing(shop.running(twice)))


@on_each
async def test_a_handlers_own_commit_keeps_nothing_of_unfinished_work(shop):
    await shop.expect_one_row_only_after_retry(lambda delivery: delivery.tx.commit(), Mock(side_effect=ValueError))
    await shop.expect_one_row_only_after_retry(shop.running("COMMIT"), Mock(side_effect=ValueError))


@pytest.mark.parametrize("kind", params(*(kind for kind in SQL if "django" not in kind)))
async def test_a_habitual_commit_does_no_harm(shop):
    send, request = shop.sender(shop.pay, lambda delivery: delivery.tx.commit(), shop.pay), signed()
    assert (await send(request), await send(request), shop.paid(request)) == ("handled", "duplicate", 2)


@on_each
async def test_after_a_handlers_own_rollback_nothing_commits(shop):
    steps = [lambda delivery: delivery.tx.rollback(), shop.pay, lambda delivery: delivery.tx.commit()]
    await shop.expect_one_row_only_after_retry(*(steps if "django" in shop.kind else map(shop.swallowing, steps)))
    await shop.expect_one_row_only_after_retry(shop.running("ROLLBACK"))
    await shop.expect_one_row_only_after_retry(shop.running("ROLLBACK"), shop.swallowing(shop.pay))


@pytest.mark.parametrize("kind", params("psycopg-async", "sqlalchemy-async", "sqlalchemy-asyncpg"))
async def test_a_write_whose_await_was_forgotten_is_not_acknowledged(shop):
    errors = await shop.expect_one_row_only_after_retry(lambda delivery: bool(shop.pay(delivery)))
    assert "never ran it" in str(errors[0])


@pytest.mark.parametrize("kind", ["sqlite"])
async def test_sqlites_other_ways_to_commit_keep_nothing(shop):
    def in_a_block(delivery):
        with delivery.tx:
            shop.pay(delivery)

    await shop.expect_one_row_only_after_retry(in_a_block, Mock(side_effect=ValueError))
    await shop.expect_one_row_only_after_retry(lambda delivery: delivery.tx.executescript("SELECT 1"))


@on_postgres
async def test_a_handler_that_loses_its_connection_is_retried(shop):
    await shop.expect_one_row_only_after_retry(
        shop.swallowing(shop.running("SELECT pg_terminate_backend(pg_backend_pid())"))
    )


@on_each
async def test_the_lease_bounds_a_handler(shop):
    steps = [shop.sleep(0.8)] + ([] if "sqlite" in shop.kind else [shop.running("SELECT pg_sleep(30)")])
    for step in steps:
        errors = await shop.expect_one_row_only_after_retry(step, shop.pay, lease=0.3)
        # The database's own timeout may come first.
        assert "outlasted the lease" in str(errors[0]) or "timeout" in str(errors[0])


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "sqlalchemy", "django"))
async def test_a_handler_that_hangs_is_reported_and_its_event_retried_meanwhile(shop):
    released, request = threading.Event(), signed()
    hung = shop.sender(shop.pay, lambda _: released.wait(60), lease=0.2)
    first = asyncio.create_task(hung(request))
    while not hung.errors:  # noqa: ASYNC110
        await asyncio.sleep(0.3)
    retried = await shop.sender(shop.pay)(request)
    released.set()
    assert (retried, await first, shop.paid(request)) == ("handled", "handler_failed", 1)


@on_each
async def test_a_lease_and_a_transaction_respect_each_other(shop):
    store, first, second, held = shop.store, signed(), signed(), signed()
    leased, transacted = sender(store, Mock()), shop.sender(shop.pay)
    assert [await leased(first), await transacted(first)] == ["handled", "duplicate"]
    assert [await transacted(second), await leased(second)] == ["handled", "duplicate"]
    await in_thread(store.claim, lacre.Claim("py", held.headers["webhook-id"], "older"), 60_000)
    assert await transacted(held) == "in_progress"


@on_postgres
async def test_a_copy_in_another_process_is_refused_at_once(shop, kind, path):
    async def copies():
        async with opened(kind, path) as other:
            handler = script(other.store, pytest.fail)
            return [await sender(other.store, handler, transaction=each)(request) for each in (True, False)]

    request, outcomes = signed(), []

    def send_copies(_):
        with ThreadPoolExecutor(1) as thread:
            outcomes.extend(thread.submit(asyncio.run, copies()).result())

    assert (await shop.sender(send_copies)(request), outcomes) == ("handled", ["in_progress"] * 2)


@on_postgres
async def test_a_burst_on_a_pool_of_ten_neither_deadlocks_nor_doubles(shop):
    send, requests = shop.sender(shop.pay, shop.sleep(2)), [signed() for _ in range(32)]
    outcomes = await asyncio.gather(*map(send, requests))
    assert (outcomes, [shop.paid(request) for request in requests]) == (["handled"] * 32, [1] * 32)


def in_process(kind, path, work):
    async def run():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(8))
        async with opened(kind, path) as database:
            return await work(Shop(database, kind, path))

    results = forking.Queue()
    process = forking.Process(target=lambda: results.put(asyncio.run(run())), daemon=True)
    process.start()
    return process, results


@on_each
def test_30_copies_from_four_processes_pay_once(kind, path):
    async def race(shop, copies):
        send = shop.sender(shop.pay, shop.sleep(0.2))
        start.wait(60)
        return await asyncio.gather(*(send(request) for _ in range(copies)))

    request, start = signed(), forking.Barrier(4)
    in_process(kind, path, lambda _: asyncio.sleep(0))[0].join()
    racers = [in_process(kind, path, lambda shop, copies=copies: race(shop, copies)) for copies in (8, 8, 7, 7)]
    outcomes = Counter(outcome for _, results in racers for outcome in results.get(timeout=60))
    assert (outcomes["handled"], outcomes["duplicate"] + outcomes["in_progress"]) == (1, 29)
    assert payments(kind, path, request.headers["webhook-id"]) == 1


@on_each
@pytest.mark.parametrize(("side", "outcome"), [("before", "handled"), ("after", "duplicate")])
def test_a_kill_on_either_side_of_the_commit_pays_once_with_no_lease_to_wait_for(kind, path, side, outcome):
    def die(_=None):
        os.kill(os.getpid(), signal.SIGKILL)

    async def killed(shop):
        die(await shop.sender(shop.pay, die if side == "before" else bool)(request))

    async def redeliver(shop):
        await asyncio.sleep(0.2)
        return await shop.sender(shop.pay)(request), shop.paid(request)

    request = signed()
    process, _ = in_process(kind, path, killed)
    process.join(60)
    assert (process.exitcode, in_process(kind, path, redeliver)[1].get(timeout=60)) == (-signal.SIGKILL, (outcome, 1))


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "sqlalchemy", "django"))
async def test_an_async_receiver_keeps_a_sync_transaction_in_one_thread(shop):
    reported, request = [], signed()

    async def on_error(error, _):
        reported.append(error)

    receiver = lacre.AsyncReceiver(SECRET, store=shop.store, namespace="py", on_error=on_error)
    receiver.on("*", transaction=True)(script(shop.store, shop.pay, Mock(side_effect=[KeyError, None])))
    with pytest.raises(KeyError):
        await receiver.dispatch(request.body)
    assert ((await receiver.handle(*request)).outcome, shop.paid(request), len(reported)) == ("handled", 1, 1)


@pytest.mark.parametrize("kind", params("django", "django-sqlite"))
@pytest.mark.parametrize("is_transactional", [True, False])
async def test_a_throw_from_on_commit_says_that_no_retry_will_run(shop, is_transactional):
    def handler(_, delivery):
        connection = django.db.connections[list(django.db.connections)[-1]]
        with django.db.transaction.atomic(connection.alias):
            is_transactional or delivery.complete(connection)
            connection.on_commit(Mock(side_effect=OSError("no mail")))

    send, request = sender(shop.store, handler, transaction=is_transactional), signed()
    assert [await send(request), await send(request)] == ["handled", "duplicate"]
    assert [(error.code, str(error.__cause__)) for error in send.errors] == [("failed_after_commit", "no mail")]


@pytest.mark.parametrize("kind", params("django", "django-sqlite"))
@pytest.mark.parametrize("is_transactional", [True, False])
async def test_django_answers_nothing_from_inside_the_apps_transaction(shop, is_transactional):
    send = sender(shop.store, pytest.fail, transaction=is_transactional)
    view = django.db.transaction.atomic(list(django.db.connections)[-1])(send.receiver.handle)
    assert (await in_thread(view, *signed())).outcome == "store_unavailable"
    assert "ATOMIC_REQUESTS" in str(send.errors[0].__cause__)


@pytest.mark.services
async def test_a_sessionmakers_objects_are_flushed_even_on_an_autocommit_engine(path, stack):
    class Base(sqlalchemy.orm.DeclarativeBase):
        pass

    class Payment(Base):
        __tablename__ = "payments"
        event = sqlalchemy.Column(sqlalchemy.Text, primary_key=True)

    def handler(_, delivery):
        with delivery.tx.begin():
            delivery.tx.add(Payment(event=delivery.id))
        outcomes()
        delivery.tx.add(Payment(event=f"{delivery.id}-pending"))

    url = os.environ["TEST_POSTGRES_URL"].replace("postgres:", "postgresql+psycopg:")
    engine = sqlalchemy.create_engine(url, isolation_level="AUTOCOMMIT")
    stack.callback(engine.dispose)
    Base.metadata.create_all(engine)
    outcomes, request = Mock(side_effect=[ValueError, None]), signed()
    send = sender(lacre.PostgresStore(sqlalchemy.orm.sessionmaker(engine)), handler, transaction=True)
    assert [await send(request) for _ in range(3)] == ["handler_failed", "handled", "duplicate"]
    assert [payments("sqlalchemy", path, request.headers["webhook-id"] + end) for end in ("", "-pending")] == [1, 1]
    with pytest.raises(lacre.WebhookSetupError, match="bound to one engine"):
        lacre.PostgresStore(sqlalchemy.orm.sessionmaker(engine, binds={Payment: engine}))


async def test_what_cannot_be_honoured_is_refused_with_the_cure(path):
    async def async_handler(event):
        pass

    sqlite, pool = lacre.SQLiteStore(path), psycopg_pool.AsyncConnectionPool(open=False)
    for store, handler, cure in [
        (lacre.MemoryStore(), Mock(), "needs a PostgreSQL or SQLite store"),
        (lacre.RedisStore(redis.Redis()), Mock(), "needs a PostgreSQL or SQLite store"),
        (sqlite, async_handler, "with def"),
        (lacre.PostgresStore(pool), Mock(), "async def"),
    ]:
        with pytest.raises(lacre.WebhookSetupError, match=cure):
            sender(store, handler, transaction=True, kind=lacre.AsyncReceiver)
    kept = []
    for step, is_transactional, cause in [
        (lambda delivery: delivery.tx, False, "given the transaction option"),
        (lambda delivery: kept.append(delivery) or delivery.complete(delivery.tx), True, "Leave delivery.complete"),
    ]:
        send = sender(sqlite, script(sqlite, step), transaction=is_transactional)
        assert (await send(signed()), cause in str(send.errors[0])) == ("handler_failed", True)
    with pytest.raises(lacre.WebhookHandlingError, match="after its transaction ended"):
        kept[0].tx.execute("SELECT 1")
