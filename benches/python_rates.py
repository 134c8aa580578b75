"""What the Python programs that time whole events share."""

import time
from concurrent.futures import ThreadPoolExecutor

import standardwebhooks

import lacre
from lacre.testing import sample_event, signed_request

SECRET = lacre.generate_secret()
TABLES = [
    "CREATE TABLE IF NOT EXISTS seen (id text PRIMARY KEY)",
    "CREATE TABLE IF NOT EXISTS takings (invoice text, centavos bigint)",
]

peer = standardwebhooks.Webhook(SECRET)


def new_request(object="pi_1", padding=0):
    overrides = {"data": {"object": {"id": object, "metadata": {f"key_{n}": "value" for n in range(padding // 18)}}}}
    return signed_request(SECRET, sample_event("payment.intent.succeeded", overrides))


def row_of(event):
    return event["data"]["object"]["id"], event["data"]["object"]["amount"]


def rates_of(cases, at_once=1, padding=0, rounds=13, per_round=96):
    """Requests a second for each case, in each round. A round takes the cases in turn, each on new requests."""
    rates = {name: [] for name in cases}
    with ThreadPoolExecutor(at_once) as threads:
        for _ in range(rounds + 2):
            for name, run in cases.items():
                requests = [new_request(padding=padding) for _ in range(per_round)]
                shares = [requests[index::at_once] for index in range(at_once)]
                start = time.perf_counter()
                list(threads.map(lambda share, run=run: [run(*request) for request in share], shares))
                rates[name].append(per_round / (time.perf_counter() - start))
    # The first two are the warm-up.
    return {name: each[2:] for name, each in rates.items()}
