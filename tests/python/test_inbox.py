"""The inbox, on each store."""

import asyncio
import multiprocessing
import os
import signal
import sqlite3
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import UTC, datetime, timedelta
from functools import partial
from unittest.mock import Mock, patch
from uuid import uuid4

import pytest
import redis

import lacre
from databases import SQL, connect, in_thread, opened, params, payments, script, sender
from lacre.testing import signed_request
from support import SECRET, read_vectors, receiving, signed

pytestmark = pytest.mark.anyio
forking = multiprocessing.get_context("fork")


def about(object, **overrides):
    return signed(data={"object": {"id": object}}, **overrides)


async def until(condition):
    for _ in range(3000):
        if await in_thread(condition):
            return
        await asyncio.sleep(0.01)
    pytest.fail("it never happened")


class Case:
    """One of the vector file's."""

    def __init__(self, store, kind):
        self.make = partial(kind, SECRET, store=store, namespace=uuid4().hex, on_error=self.hear)
        self.is_async = store.is_async

    def hear(self, _, detail):
        self.reports.append(detail.code)

    def handle(self, event, delivery):
        self.runs.append(event["id"])
        if "latest" in self.step:
            self.latest = delivery.latest()._asdict()
        if event["id"] == self.step.get("fails"):
            raise ValueError("no stock")

    async def take(self, step):
        self.step, self.runs, self.reports, self.latest = step, [], [], None
        operation, given = next(iter(step.items()))
        await getattr(self, f"on_{operation}")(given)

    async def on_receiver(self, given):
        options = {name: value for name, value in given.items() if name not in ("on", "inbox")}
        self.receiver = self.make(inbox=given.get("inbox", options))
        self.receiver.on(given.get("on", "*"))(self.handle)

    async def on_send(self, id):
        step = self.step
        data = {"object": step["object"], "previous_attributes": step.get("previous")}
        event = {"id": id, "object": "event", "type": step["type"], "created_at": step["at"], "livemode": False}
        event |= {"organization": step.get("organization", "org_1"), "data": data}
        call = (
            [self.receiver.dispatch, event]
            if step.get("dispatch")
            else [self.receiver.handle, *signed_request(SECRET, event)]
        )
        assert (await in_thread(*call)).outcome == step["outcome"]

    async def on_drain(self, counts):
        step = self.step
        assert await in_thread(self.receiver.drain) == lacre.DrainResult(**counts)
        assert (" ".join(self.runs), " ".join(self.reports)) == (step["runs"], step.get("reports", ""))
        assert self.latest == step.get("latest")

    async def on_list(self, filter):
        entries = await in_thread(self.receiver.inbox.list, **filter)
        for entry, expected in zip(entries, self.step["gives"], strict=True):
            found = {name: getattr(entry, name) for name in expected}
            presence = {name: bool(found[name]) for name in expected if isinstance(expected[name], bool)}
            assert found | presence == expected

    async def on_retry(self, filter):
        filter = {"id": filter} if isinstance(filter, str) else filter
        assert await in_thread(self.receiver.inbox.retry, **filter) == self.step["gives"]

    async def on_erase(self, object):
        assert (await in_thread(self.receiver.inbox.erase, object=object))._asdict() == self.step["gives"]

    async def on_latest(self, object):
        latest = await in_thread(self.receiver.inbox.latest, object)
        assert (latest and latest._asdict()) == self.step["gives"]

    async def on_forget(self, id):
        await in_thread(self.receiver.forget, id)

    async def on_wait(self, millis):
        await asyncio.sleep(millis / 1000)


@pytest.mark.parametrize("kind", params("memory", *SQL))
async def test_the_inbox_keeps_the_contract(kind, path):
    async def play(name, steps, receiver):
        case = Case(database.store, receiver)
        for step in [{"receiver": {}}, *steps]:
            try:
                await case.take(step)
            except Exception as error:
                error.add_note(f"{name}: {step}")
                raise

    async with opened(kind, path) as database:
        receivers = [lacre.AsyncReceiver] if database.store.is_async else [lacre.Receiver]
        for receiver in receivers + [lacre.AsyncReceiver] * (kind in ("memory", "sqlite", "psycopg-url")):
            cases = read_vectors("inbox.json")["cases"]
            await asyncio.gather(*(play(name, steps, receiver) for name, steps in cases.items()))


@pytest.mark.parametrize("kind", params(*SQL))
@pytest.mark.parametrize("is_transactional", [True, False])
async def test_a_handlers_writes_commit_once_with_its_id(kind, path, is_transactional):
    def pay(delivery):
        attempts.append(delivery.attempt)
        if is_transactional:
            return database.run(delivery.tx, f"INSERT INTO payments VALUES ('{delivery.id}')")
        return database.pay(delivery, outcomes)

    attempts, outcomes, request = [], Mock(side_effect=[ValueError("no stock"), None]), signed()
    async with opened(kind, path) as database:
        handler = script(database.store, pay, lambda _: is_transactional and outcomes())
        send = sender(database.store, handler, is_transactional, inbox={"retry": "none"}, namespace=uuid4().hex)
        inbox, id = send.receiver.inbox, request.headers["webhook-id"]
        assert (await send(request), await in_thread(send.receiver.drain)) == ("queued", lacre.DrainResult(failed=1))
        [entry] = await in_thread(inbox.list, status="failed")
        assert (entry.error, entry.body.encode(), payments(kind, path, id)) == ("ValueError: no stock", request.body, 0)
        assert abs(entry.received_at - datetime.now(UTC)) < timedelta(minutes=5)
        assert (await in_thread(inbox.retry, id), await in_thread(send.receiver.drain)) == (
            1,
            lacre.DrainResult(done=1),
        )
        assert (await send(request), payments(kind, path, id), attempts) == ("duplicate", 1, [1, 2])


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "psycopg-async", "django"))
async def test_a_burst_shares_commits_and_no_two_events_of_an_object_overlap(kind, path):
    def enter(delivery):
        object = delivery.latest().object["id"]
        overlaps.append(object in running)
        running.add(object)

    def sleep(_):
        return (asyncio if store.is_async else time).sleep(0.005)

    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(32))
    running, overlaps, requests = set(), [], [about(f"in_{index % 5}") for index in range(100)]
    async with opened(kind, path) as database:
        store = database.store
        handler = script(store, enter, sleep, lambda delivery: running.discard(delivery.latest().object["id"]))
        send = sender(store, handler, inbox=True, namespace=uuid4().hex)
        with patch.object(store._inbox, "run", wraps=store._inbox.run) as run:
            outcomes = await asyncio.gather(*map(send, requests * 2))
        assert (outcomes.count("queued"), outcomes.count("duplicate"), run.call_count < 200) == (100, 100, True)
        results = await asyncio.gather(*(in_thread(send.receiver.drain) for _ in range(3)))
        assert (sum(result.done for result in results), overlaps, send.errors) == (100, [False] * 100, [])


@pytest.mark.parametrize("kind", params("psycopg-url", "psycopg-pool", "psycopg-async", "sqlalchemy", "django"))
async def test_an_idle_worker_hears_of_another_process_s_event(kind, path):
    seen, stop, namespace = [], threading.Event(), uuid4().hex
    listeners = "SELECT pid FROM pg_stat_activity WHERE query = 'LISTEN lacre_inbox' AND application_name = %s"
    with patch.dict(os.environ, PGAPPNAME=namespace), connect(kind, path) as admin:
        admin.autocommit = True
        async with opened(kind, path) as database, opened("psycopg-url", path) as elsewhere:
            worker = sender(database.store, script(database.store, seen.append), inbox=True, namespace=namespace)
            working = asyncio.create_task(in_thread(worker.receiver.work, signal=stop))
            await until(lambda: admin.execute(listeners, [namespace]).fetchall())
            await sender(elsewhere.store, pytest.fail, inbox=True, namespace=namespace)(signed())
            await until(lambda: seen)
            stop.set()
            await working
            await until(lambda: not admin.execute(listeners, [namespace]).fetchall())


async def test_a_cancelled_worker_finishes_what_is_running():
    async def handler(_):
        working.cancel()
        await asyncio.sleep(0.1)

    receiver, errors = receiving(handler, lacre.AsyncReceiver, inbox=True)
    working = asyncio.create_task(receiver.work())
    await receiver.handle(*signed())
    with pytest.raises(asyncio.CancelledError):
        await working
    assert ([entry.status for entry in await receiver.inbox.list()], errors) == (["done"], [])


def worked_in_a_process(path, handler, **options):
    def work():
        receiver, _ = receiving(handler, store=lacre.SQLiteStore(path), inbox={"retry": "none"}, **options)
        receiver.work() if not options else receiver.drain()

    (process := forking.Process(target=work)).start()
    process.join(60)
    return process.exitcode


def test_sigterm_lets_a_worker_finish_what_is_running(path):
    receiver, _ = receiving(pytest.fail, store=lacre.SQLiteStore(path), inbox=True)
    receiver.handle(*signed())
    assert worked_in_a_process(path, lambda _: os.kill(os.getpid(), signal.SIGTERM) or time.sleep(0.3)) == 0
    assert [entry.status for entry in receiver.inbox.list()] == ["done"]


def test_an_event_that_kills_its_worker_fails_alone(path):
    def handler(event):
        time.sleep(0.05)
        if event["id"] == "poison":
            os.kill(os.getpid(), signal.SIGKILL)
        time.sleep(0.05)

    receiver, _ = receiving(pytest.fail, store=lacre.SQLiteStore(path), inbox=True)
    for id in ("a", "poison", "b"):
        receiver.handle(*about(id, id=id))
    for _ in range(20):
        if receiver.inbox.list(status="pending"):
            worked_in_a_process(path, handler, lease=0.5)
            time.sleep(0.6)
    assert {entry.id: entry.status for entry in receiver.inbox.list()} == {"a": "done", "poison": "failed", "b": "done"}


def test_a_handler_that_exits_has_failed():
    receiver, errors = receiving(lambda _: sys.exit(1), inbox={"retry": "none"})
    receiver.handle(*signed())
    assert (receiver.drain().failed, "SystemExit" in str(errors[0])) == (1, True)


def test_one_worker_serves_every_tenant(path):
    def options(context):
        namespace = context.request or "worker"
        return {
            "secret": SECRET,
            "store": lacre.SQLiteStore(path),
            "namespace": namespace,
            "inbox": True,
            "on_error": hear,
        }

    def hear(_, detail):
        details.append(detail)

    details, receiver, request = [], lacre.Receiver(options), signed(id="evt_1")
    receiver.on("*")(lambda _, delivery: 1 / (delivery.namespace == "shop:a"))
    assert {receiver.handle(*request, request=tenant).outcome for tenant in ("shop:a", "shop:b", "other")} == {"queued"}
    assert receiver.drain(namespaces="shop:*") == lacre.DrainResult(done=1, pending=1)
    assert details == [lacre.ErrorDetail("handler_failed", "evt_1", namespace="shop:b")]
    assert [entry.attempts for entry in receiver.inbox.list(request="other")] == [0]


@pytest.mark.parametrize("is_on", [True, False])
def test_events_that_no_worker_takes_are_reported(path, is_on):
    receiving(pytest.fail, store=lacre.SQLiteStore(path), inbox=True)[0].handle(*signed())
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE lacre_inbox SET due_at = due_at - 600000")
    receiver, errors = receiving(Mock(), store=lacre.SQLiteStore(path), inbox=is_on)
    assert {receiver.handle(*signed()).status for _ in range(3)} == {200}
    assert [error.code for error in errors] == ["inbox_stalled"]


def test_with_the_store_down_nothing_is_acknowledged(path):
    receiver, errors = receiving(pytest.fail, store=lacre.SQLiteStore(path / "no-such-folder"), inbox=True)
    assert (receiver.handle(*signed()).status, type(errors[0].__cause__)) == (503, sqlite3.OperationalError)
    for call in receiver.drain, receiver.inbox.list, partial(receiver.dispatch, signed().body):
        with pytest.raises(lacre.WebhookHandlingError, match="store_unavailable"):
            call()


def test_a_mistake_is_refused_by_name():
    receiver, plain = receiving(Mock(), inbox=True)[0], receiving(Mock())[0]
    for cause, mistake in {
        "has no inbox": lambda: receiving(Mock(), store=lacre.RedisStore(redis.Redis()), inbox=True),
        "may have": lambda: receiving(Mock(), inbox={"retries": "5s"}),
        "concurrency": lambda: receiving(Mock(), inbox={"concurrency": 0}),
        "inbox=True": plain.drain,
        "a prefix and a star": lambda: receiver.drain(namespaces="shop"),
        "threading.Event": lambda: receiver.work(signal=signal.SIGTERM),
        "id": lambda: receiver.inbox.retry(None),
        "status": lambda: receiver.inbox.list(status="faild"),
    }.items():
        with pytest.raises(lacre.WebhookSetupError, match=cause):
            mistake()
    plain, errors = receiving(lambda _, delivery: delivery.latest())
    assert (plain.handle(*signed()).status, "Turn the inbox option on" in str(errors[0])) == (500, True)


async def test_a_worker_logs_a_type_that_only_the_server_has_a_handler_for(caplog):
    store = lacre.MemoryStore()
    server, worker = (lacre.Receiver(SECRET, store=store, inbox=True) for _ in range(2))
    server.on("refund.*")(print)
    worker.on("invoice.*")(print)
    for _ in range(2):
        server.dispatch(lacre.testing.sample_event("refund.created"))
    assert (await in_thread(worker.drain)).unhandled == 2
    assert caplog.text.count('"refund.created"') == 1


async def test_a_handler_cannot_be_added_under_a_worker():
    handler, stop = Mock(), threading.Event()
    receiver, _ = receiving(handler, inbox=True)
    receiver.handle(*signed())
    worker = asyncio.create_task(asyncio.to_thread(receiver.work, signal=stop))
    try:
        await until(lambda: handler.called)
        with pytest.raises(lacre.WebhookSetupError, match="before work"):
            receiver.on("invoice.paid")(handler)
    finally:
        stop.set()
    await worker
    receiver.on("invoice.paid")(handler)
