"""The whole event in Python: from a signed request to one business row, committed. Prints rows for `ratesTable`."""

import json
import os
import sqlite3
import subprocess
import tempfile

import psycopg_pool
import sqlalchemy.orm
from python_rates import SECRET, TABLES, peer, rates_of, row_of

import lacre

URL = os.environ["TEST_POSTGRES_URL"]
PSYCOPG_COSTS = ("3 trips, 1 commit", "6 trips, 2 commits")
SQLALCHEMY_COSTS = ("3 trips, 1 commit", "8 trips, 2 commits")


def through(store, handler, **options):
    receiver = lacre.Receiver(SECRET, store=store, namespace="bench")
    receiver.on("*", **options)(handler)

    def receive(body, headers):
        assert receiver.handle(body, headers).outcome == "handled"

    return receive


def compare(cases, label, by_hand, **load):
    """`cases` has each row's function, target and cost."""
    rates = rates_of({None: by_hand} | {name: run for name, (run, _, _) in cases.items()}, **load)
    return [
        {"label": f"Python, {name}{label}", "rates": rates[name], "theirs": rates[None], "target": target, "cost": cost}
        for name, (_, target, cost) in cases.items()
    ]


def paths(name, store, transact, take, target, costs):
    """With lacre's transaction, and under a lease."""

    def leased(event, delivery):
        with transact() as connection:
            take(connection, event)
            delivery.complete(connection)

    transacted = through(store, lambda event, delivery: take(delivery.tx, event), transaction=True)
    return {
        f"{name}, `transaction=True`": (transacted, target, costs[0]),
        f"{name}, `delivery.complete`": (through(store, leased), target and 0.5, costs[1]),
    }


def by_hand(transact, see, take):
    def receive(body, headers):
        event = peer.verify(body, headers)
        with transact() as connection:
            if see(connection, event["id"]).rowcount:
                take(connection, event)

    return receive


def take(connection, event):
    connection.execute("INSERT INTO takings VALUES (%s, %s)", row_of(event))


def see(connection, id):
    return connection.execute("INSERT INTO seen VALUES (%s) ON CONFLICT DO NOTHING", [id])


def on_psycopg():
    with psycopg_pool.ConnectionPool(URL, min_size=10, open=False) as pool:
        pool.wait()
        with pool.connection() as connection:
            connection.execute(";".join(TABLES))
        theirs, costs = by_hand(pool.connection, see, take), PSYCOPG_COSTS
        pooled = paths("a `psycopg` pool", lacre.PostgresStore(pool), pool.connection, take, 1.2, costs)
        own = paths("a PostgreSQL URL", lacre.PostgresStore(URL), pool.connection, take, 1.2, costs)
        return [
            *compare(pooled | own, "", theirs),
            *compare(pooled, ": 8 threads", theirs, at_once=8),
            *compare(pooled, ": 20 KB", theirs, padding=20_000, per_round=48),
        ]


def on_distant_psycopg():
    with (
        subprocess.Popen(["node", "distant.js"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as network,
        psycopg_pool.ConnectionPool(network.stdout.readline().strip(), min_size=1, open=False) as pool,
    ):
        cases = paths("a `psycopg` pool", lacre.PostgresStore(pool), pool.connection, take, None, PSYCOPG_COSTS)
        return compare(cases, ": 1 ms away", by_hand(pool.connection, see, take), per_round=24)


def on_sqlalchemy():
    def take(session, event):
        session.execute(takings.insert(), dict(zip(("invoice", "centavos"), row_of(event), strict=True)))

    def see(session, id):
        return session.execute(sqlalchemy.text("INSERT INTO seen VALUES (:id) ON CONFLICT DO NOTHING"), {"id": id})

    takings = sqlalchemy.table("takings", sqlalchemy.column("invoice"), sqlalchemy.column("centavos"))
    sessions = sqlalchemy.orm.sessionmaker(sqlalchemy.create_engine(URL.replace("postgres:", "postgresql+psycopg:")))
    cases = paths("SQLAlchemy", lacre.PostgresStore(sessions), sessions.begin, take, None, SQLALCHEMY_COSTS)
    return compare(cases, "", by_hand(sessions.begin, see, take), per_round=48)


def on_sqlite():
    def take(connection, event):
        connection.execute("INSERT INTO takings VALUES (?, ?)", row_of(event))

    def see(connection, id):
        return connection.execute("INSERT INTO seen VALUES (?) ON CONFLICT DO NOTHING", [id])

    with tempfile.TemporaryDirectory() as folder:
        connection = sqlite3.connect(path := f"{folder}/shop.db", check_same_thread=False)
        connection.executescript(";".join(["PRAGMA journal_mode = WAL", *TABLES]))
        cases = paths("SQLite", lacre.SQLiteStore(path), lambda: connection, take, 1, ("1 commit", "2 commits"))
        return compare(cases, "", by_hand(lambda: connection, see, take))


print(json.dumps([*on_psycopg(), *on_distant_psycopg(), *on_sqlalchemy(), *on_sqlite()]))
