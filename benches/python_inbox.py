"""The inbox in Python on PostgreSQL, beside Procrastinate. Prints rows for `ratesTable`."""

import asyncio
import json
import os
import time
from contextlib import suppress
from uuid import uuid4

import procrastinate
import psycopg
import psycopg_pool
from python_rates import SECRET, TABLES, new_request, peer, row_of

import lacre

ROUNDS, EVENTS, OBJECTS, AT_ONCE = 3, 1000, 500, 64
INSERT = "INSERT INTO takings VALUES (%s, %s)"


async def rate_of(work):
    start = time.perf_counter()
    await work
    return EVENTS / (time.perf_counter() - start)


async def intake_rate(receive):
    async def send(requests):
        for request in requests:
            await receive(*request)

    requests = [new_request(f"pi_{index % OBJECTS}") for index in range(EVENTS)]
    return await rate_of(asyncio.gather(*(send(requests[index::AT_ONCE]) for index in range(AT_ONCE))))


async def compare(url, pool, blocking_pool, app):
    @app.task(name="take")
    async def take(event):
        async with pool.connection() as connection:
            await connection.execute(INSERT, row_of(event))

    def take_blocking(event):
        with blocking_pool.connection() as connection:
            connection.execute(INSERT, row_of(event))

    async def defer(body, headers):
        event = peer.verify(body, headers)
        with suppress(procrastinate.exceptions.AlreadyEnqueued):
            await take.configure(queueing_lock=event["id"]).defer_async(event=event)

    async def store(body, headers):
        assert (await receiver.handle(body, headers)).outcome == "queued"

    async def drain_rate(work):
        async with pool.connection() as connection:
            await connection.execute("TRUNCATE takings")
            rate = await rate_of(work)
            assert await (await connection.execute("SELECT count(*) FROM takings")).fetchone() == (EVENTS,)
        return rate

    receiver = lacre.AsyncReceiver(SECRET, store=lacre.PostgresStore(pool), namespace="bench", inbox=True)
    receiver.on("*")(take.func)
    blocking = lacre.Receiver(SECRET, store=lacre.PostgresStore(url), namespace="bench", inbox=True)
    blocking.on("*")(take_blocking)
    rounds = []
    for _ in range(ROUNDS):
        their_intake = await intake_rate(defer)
        their_drain = await drain_rate(app.run_worker_async(wait=False, concurrency=10, install_signal_handlers=False))
        intake, drain = await intake_rate(store), await drain_rate(receiver.drain())
        await intake_rate(store)
        rounds.append((their_intake, their_drain, intake, drain, await drain_rate(asyncio.to_thread(blocking.drain))))
    their_intake, their_drain, intake, drain, blocking_drain = zip(*rounds, strict=True)
    return [
        {"label": f"Python, against Procrastinate: {label}", "rates": rates, "theirs": theirs, "target": 2}
        for label, rates, theirs in [
            ("intake, 64 at once", intake, their_intake),
            ("drain with one insert each, ten tasks", drain, their_drain),
            ("the same on ten threads", blocking_drain, their_drain),
        ]
    ]


async def main():
    with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as admin:
        admin.execute(f"CREATE DATABASE {(name := f'bench_{uuid4().hex}')}")
    url = psycopg.conninfo.make_conninfo(os.environ["TEST_POSTGRES_URL"], dbname=name)
    app = procrastinate.App(connector=procrastinate.PsycopgConnector(conninfo=url, min_size=12))
    options = {"min_size": 12, "open": False, "kwargs": {"autocommit": True}}
    async with app.open_async(), psycopg_pool.AsyncConnectionPool(url, **options) as pool:
        await app.schema_manager.apply_schema_async()
        with psycopg_pool.ConnectionPool(url, **options) as blocking_pool:
            with blocking_pool.connection() as connection:
                connection.execute(";".join(TABLES))
            print(json.dumps(await compare(url, pool, blocking_pool, app)))


asyncio.run(main())
