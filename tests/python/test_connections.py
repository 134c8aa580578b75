"""The connections and tables that SQL stores keep."""

import asyncio
import multiprocessing
import os
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest.mock import Mock
from uuid import uuid4

import psycopg
import psycopg_pool
import pytest
import sqlalchemy
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

import lacre
from databases import opened, params, sender
from support import SECRET, receiving, signed

pytestmark = pytest.mark.anyio
forking = multiprocessing.get_context("fork")


@pytest.fixture
def admin():
    with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as connection:
        yield connection


@pytest.fixture
def url(admin, monkeypatch):
    """A new database, which `opened` then uses too."""
    name = f"python_{uuid4().hex}"
    admin.execute(f"CREATE DATABASE {name}")
    monkeypatch.setenv("TEST_POSTGRES_URL", f"{os.environ['TEST_POSTGRES_URL'].rpartition('/')[0]}/{name}")
    return os.environ["TEST_POSTGRES_URL"]


def engine_of(url, **options):
    return sqlalchemy.create_engine(url.replace("postgres:", "postgresql+psycopg:"), **options)


def backends(admin, url):
    sql = "SELECT pid FROM pg_stat_activity WHERE datname = %s AND backend_type = 'client backend'"
    return admin.execute(sql, [url.rpartition("/")[2]]).fetchall()


@pytest.mark.services
def test_a_url_keeps_its_connection_and_replaces_one_that_the_server_ended(admin, url):
    receiver = lacre.Receiver(lambda _: {"secret": SECRET, "store": lacre.PostgresStore(url), "namespace": "py"})
    receiver.on("*")(Mock())
    assert receiver.handle(*signed()).outcome == "handled"
    [first] = backends(admin, url)
    assert (receiver.handle(*signed()).outcome, backends(admin, url)) == ("handled", [first])
    admin.execute("SELECT pg_terminate_backend(%s, 10000)", first)
    assert receiver.handle(*signed()).outcome == "handled"


@pytest.mark.services
@pytest.mark.parametrize("has_pipelines", [True, False])
def test_a_pool_whose_prepared_statements_were_dropped_goes_on(url, has_pipelines, monkeypatch):
    def drop(connection):
        assert connection.execute("SELECT 1 FROM pg_prepared_statements", prepare=False).rowcount
        connection.execute("DEALLOCATE ALL", prepare=False)

    def leased(_, delivery):
        with pool.connection() as connection:
            connection.execute("INSERT INTO payments VALUES (1)", prepare=False)
            delivery.complete(connection)
            drop(connection)
            delivery.complete(connection)

    monkeypatch.setattr("lacre._drivers.wire._HAS_PIPELINES", has_pipelines)
    with psycopg_pool.ConnectionPool(url, min_size=1, open=False, kwargs={"prepare_threshold": 0}) as pool:
        with pool.connection() as connection:
            connection.execute("CREATE TABLE payments (count int)", prepare=False)
        receiver, errors = receiving(leased, store=lacre.PostgresStore(pool))
        receiver.on("invoice.*", transaction=True)(Mock())
        for type in ["invoice.paid", "charge.failed"] * 2:
            for _ in range(2):
                assert (receiver.handle(*signed(type=type)).outcome, errors) == ("handled", [])
            with pool.connection() as connection:
                drop(connection)
        with pool.connection() as connection:
            assert connection.execute("TABLE payments", prepare=False).rowcount == 4


def in_four_forks(work):
    results = forking.Queue()
    for _ in range(4):
        forking.Process(target=lambda: results.put(work()), daemon=True).start()
    return [results.get(timeout=120) for _ in range(4)]


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "sqlalchemy"))
def test_a_store_that_was_used_before_a_fork_serves_every_process(kind, path, stack):
    if kind == "sqlite":
        store = lacre.SQLiteStore(path)
        with closing(sqlite3.connect(path)) as connection:
            connection.execute("PRAGMA journal_mode = WAL")
    elif kind == "sqlalchemy":
        store = lacre.PostgresStore(engine := engine_of(os.environ["TEST_POSTGRES_URL"]))
        stack.callback(engine.dispose)
    else:
        store = lacre.PostgresStore(os.environ["TEST_POSTGRES_URL"])
    (receiver, _), requests = receiving(Mock(), store=store), [signed() for _ in range(50)]
    assert receiver.handle(*signed()).outcome == "handled"
    outcomes = in_four_forks(lambda: [receiver.handle(*request).outcome for request in requests])
    assert [each.count("handled") for each in zip(*outcomes, strict=True)] == [1] * 50
    assert set().union(*outcomes) <= {"handled", "duplicate", "in_progress"}
    assert {receiver.handle(*request).outcome for request in requests} == {"duplicate"}


@pytest.mark.services
def test_a_pool_that_was_opened_before_a_fork_is_refused_with_the_cure():
    def receive(store):
        receiver, errors = receiving(Mock(), store=store)
        return receiver.handle(*signed()).outcome, [("open=False" in str(error.__cause__)) for error in errors]

    url = os.environ["TEST_POSTGRES_URL"]
    unopened = psycopg_pool.ConnectionPool(url, min_size=1, open=False)
    cured = lacre.PostgresStore(unopened)
    with psycopg_pool.ConnectionPool(url, min_size=1, open=False) as pool:
        pool.wait()
        early = lacre.PostgresStore(pool)
        results = in_four_forks(
            lambda: [receive(early), receive(lacre.PostgresStore(pool)), unopened.open() or receive(cured)]
        )
    assert results == [[("store_unavailable", [True]), ("store_unavailable", [True]), ("handled", [])]] * 4


@pytest.mark.services
async def test_a_store_that_does_not_answer_is_cut_off(url, path):
    async def receive(kind, is_transactional):
        async with opened(kind, path) as database:
            send = sender(database.store, Mock(), transaction=is_transactional)
            assert await send(signed()) == "handled"
            await ready.wait()
            await locked.wait()
            outcome = await send(signed())
            await ready.wait()
            # The late calls end, and give back their connections.
            await asyncio.sleep(2)
            return outcome, "no answer in 5" in str(send.errors[0].__cause__)

    cases = [(kind, each) for kind in ("psycopg-url", "psycopg-pool", "sqlalchemy", "django") for each in (False, True)]
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(len(cases)))
    ready, locked = asyncio.Barrier(len(cases) + 1), asyncio.Event()
    results = asyncio.gather(*(receive(*case) for case in cases))
    async with asyncio.timeout(60), await psycopg.AsyncConnection.connect(url) as connection:
        await ready.wait()
        await connection.execute("LOCK TABLE lacre_data.lacre_claims")
        locked.set()
        await ready.wait()
    assert await results == [("store_unavailable", True)] * len(cases)


@pytest.mark.services
async def test_ids_of_the_first_release_survive_the_move_and_alembics_autogenerate(url):
    fixture = (Path(__file__).parents[1] / "fixtures/claims-1.postgres.sql").read_text().split("-- name: ")[1:]
    released, (old, new) = dict(section.split("\n", 1) for section in fixture), (signed(), signed())
    engine = engine_of(url, poolclass=sqlalchemy.NullPool)

    def as_released(name, request):
        values = {"namespace": "py", "id": request.headers["webhook-id"], "token": "old", "millis": None}
        with engine.begin() as connection:
            return connection.execute(sqlalchemy.text(released[name]), values).scalar()

    with psycopg.connect(url) as connection:
        connection.execute(released["setup"])
    assert as_released("complete", old) == "done"
    send = sender(lacre.PostgresStore(engine), Mock(), transaction=True)
    assert [await send(old), await send(new), as_released("claim", new)] == ["duplicate", "handled", "done"]
    with engine.connect() as connection:
        assert compare_metadata(MigrationContext.configure(connection), sqlalchemy.MetaData()) == []


@pytest.mark.parametrize("kind", params("sqlite", "psycopg-url", "sqlalchemy-asyncpg", "django"))
async def test_a_table_that_vanishes_is_reported_and_not_made_again(kind, path, request):
    url = None if kind == "sqlite" else request.getfixturevalue("url")
    async with opened(kind, path) as database:
        send, done = sender(database.store, Mock()), signed()
        assert await send(done) == "handled"
        if url:
            with psycopg.connect(url) as connection:
                connection.execute("DROP SCHEMA lacre_data CASCADE")
        else:
            path.unlink()
        assert [await send(done), await send(done)] == ["store_unavailable"] * 2
        assert "was dropped" in str(send.errors[1].__cause__)


async def test_expired_ids_are_swept_at_most_once_a_second(path, monkeypatch):
    def ids_after_a_claim():
        store.claim(lacre.Claim("py", "running", "a"), 60_000)
        return connection.execute("SELECT count(*) FROM lacre_claims").fetchone()[0]

    monkeypatch.setattr("lacre._stores.sql.time", clock := Mock(monotonic=lambda: 100))
    store = lacre.SQLiteStore(path, retention=3600)
    with closing(sqlite3.connect(path, isolation_level=None)) as connection:
        assert ids_after_a_claim() == 1
        connection.execute("INSERT INTO lacre_claims VALUES ('py', 'expired', 'a', 1, 1)")
        assert ids_after_a_claim() == 2
        clock.monotonic = lambda: 101
        assert ids_after_a_claim() == 1
