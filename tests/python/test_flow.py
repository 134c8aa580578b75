"""The flow table's vectors, on a scripted store and handler."""

import asyncio
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import lacre
from lacre._stores.store import OpenTransaction, Transactions
from support import SECRET, read_vectors, signed

CASES = read_vectors("flow.json")["cases"]
DEFAULTS = {"claim": "acquired", "begin": "acquired", "complete": "done", "confirm": "done", "commit": "done"}


class Stop(BaseException):
    pass


class Script(lacre.Store, OpenTransaction):
    def __init__(self, case, is_async):
        self.is_async, self.answers = is_async, DEFAULTS | case.get("store", {})
        self.calls, self.replied = [], threading.Event()

    def answer(self, name):
        self.calls.append(name)
        *late, answer = self.answers.get(name, "none").split()

        def give():
            if answer == "fail":
                raise OSError("down")
            if name == "begin" and answer == "acquired":
                return self
            return answer if name in ("claim", "begin") else answer == "done"

        async def give_later():
            if late:
                await until(self.replied.is_set)
            return give()

        if late and not self.is_async:
            self.replied.wait(60)
        return give_later() if self.is_async else give()

    def enlist(self, claim, transaction):
        self.calls.append("enlist")

    def transactions(self):
        return Transactions()


for name in ("claim", "renew", "complete", "confirm", "release", "forget", "begin", "commit", "rollback", "abandon"):
    setattr(Script, name, lambda self, *_, name=name: self.answer(name))
Script.__abstractmethods__ = frozenset()


async def until(condition):
    for _ in range(3000):
        if condition():
            return
        await asyncio.sleep(0.01)


async def play(case, host):
    store, reports, deliveries = Script(case, host == "async store"), [], []
    kind = lacre.Receiver if host == "sync" else lacre.AsyncReceiver
    # Only a case that is about the lease has a short one, so that a busy machine adds no renewal.
    acts = case.get("handler", "").split()
    lease = 0.3 if "outlast" in acts else 60
    receiver = kind(SECRET, store=store, namespace="n", lease=lease, on_error=lambda _, at: reports.append(at.code))

    def has_outlasted():
        return "outlast" not in acts or "renew" in store.calls or "abandon" in store.calls

    def begin(delivery):
        store.calls.append("handle")
        deliveries.append(delivery)
        if "enlist" in acts:
            delivery.complete(None)
        if "throw" in acts:
            raise ValueError

    def handler(_, delivery):
        begin(delivery)
        if "cancel" in acts:
            raise Stop
        while not has_outlasted():
            time.sleep(0.01)

    async def async_handler(_, delivery):
        begin(delivery)
        if "cancel" in acts:
            asyncio.current_task().cancel()
            await asyncio.sleep(60)
        await until(has_outlasted)

    is_transactional = case.get("transaction", False)
    is_sync = host == "sync" or (host == "sync store" and is_transactional)
    receiver.on("*", transaction=is_transactional)(handler if is_sync else async_handler)
    reply, sent = None, asyncio.get_running_loop().create_future()

    def send():
        with suppress(Stop):
            return receiver.handle(*signed())

    if host == "sync":
        loop = sent.get_loop()
        threading.Thread(target=lambda: loop.call_soon_threadsafe(sent.set_result, send())).start()
    with suppress(Stop, asyncio.CancelledError):
        reply = await (sent if host == "sync" else receiver.handle(*signed()))
    store.replied.set()
    if "enlist_late" in acts:
        with pytest.raises(lacre.WebhookHandlingError, match="after the handler ended"):
            deliveries[0].complete(None)

    def seen():
        # A second renewal may be on its way as the handler ends.
        calls = " ".join(name for at, name in enumerate(store.calls) if name != "renew" or name not in store.calls[:at])
        return calls, reply and reply.outcome, " ".join(reports)

    await until(lambda: seen() == expected(case))
    # For anything that should not follow.
    await asyncio.sleep(0.2)
    return seen()


def expected(case):
    return case["calls"], case.get("reply"), case.get("reports", "")


@pytest.mark.anyio
async def test_each_receiver_follows_the_table():
    runs = [(name, host) for name in CASES for host in ("sync", "sync store", "async store")]
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(CASES)))
    results = await asyncio.gather(*(play(CASES[name], host) for name, host in runs))
    assert dict(zip(runs, results, strict=True)) == {(name, host): expected(CASES[name]) for name, host in runs}
