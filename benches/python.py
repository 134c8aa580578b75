"""python.py INPUTS: prints the times in Python."""

import hashlib
import json
import sys
import time
from datetime import UTC, datetime
from itertools import cycle, islice
from pathlib import Path

import standardwebhooks

import lacre

ROUNDS, ROUND_SECONDS = 25, 0.01


def time_cases(cases):
    """Nanoseconds for one run of each case, in each round. A round takes the cases in turn."""

    def seconds_of(call, requests, times):
        start = time.perf_counter()
        for body, headers in islice(cycle(requests), times):
            call(body, headers)
        return time.perf_counter() - start

    counts = dict.fromkeys(cases, 1)
    for name, case in cases.items():
        seconds_of(*case, 1)
        while seconds_of(*case, counts[name]) < ROUND_SECONDS:
            counts[name] *= 2
    rounds = [
        {name: seconds_of(*case, counts[name]) / counts[name] for name, case in cases.items()} for _ in range(ROUNDS)
    ]
    return {name: [each[name] * 1e9 for each in rounds] for name in cases}


def shared_cases(prefix, kind, secret, requests, is_small):
    webhook, date = kind(secret), datetime.now(UTC)
    cases = {
        "no parsing": (lambda body, headers: webhook.verify(body, headers, json_parse=False), requests),
        "verify": (webhook.verify, requests),
        "text": (webhook.verify, [(body.decode(), headers) for body, headers in requests]),
    }
    if is_small:
        cases["fresh"] = (lambda body, headers: kind(secret).verify(body, headers), requests)
        cases["sign"] = (lambda body, _: webhook.sign("evt_1", date, body), requests)
    return {prefix + name: case for name, case in cases.items()}


def small_cases(secret, requests):
    private = lacre.generate_secret().replace("whsec_", "whsk_")
    signer, public = (
        lacre.Webhook(private, endpoint_id="we_1"),
        standardwebhooks.WebhookAsymmetricSigner(private).public_key(),
    )
    asymmetric = [(body, signer.headers("id", body)) for body, _ in requests[:16]]
    receiver = None

    def receive(body, headers):
        nonlocal receiver
        # A new store for each pass, so that no event is a duplicate.
        if body is requests[0][0]:
            receiver = lacre.Receiver(secret, store=lacre.MemoryStore())
            receiver.on("invoice.paid")(lambda event: None)
        assert receiver.handle(body, headers).outcome == "handled"

    return {
        "receiver": (receive, requests),
        "ed25519": (lacre.Webhook(public, endpoint_id="we_1").verify, asymmetric),
        "peer ed25519": (standardwebhooks.WebhookAsymmetric("we_1", [public]).verify, asymmetric),
    }


inputs, results = json.loads(Path(sys.argv[1]).read_bytes()), {}
for size, listed in inputs["sizes"].items():
    # In title case, as Flask gives them.
    requests = [
        (each["body"].encode(), {name.title(): value for name, value in each["headers"].items()}) for each in listed
    ]
    secret, is_small = inputs["secret"], size == "0.6 KB"
    results[size] = time_cases(
        shared_cases("", lacre.Webhook, secret, requests, is_small)
        | shared_cases("peer ", standardwebhooks.Webhook, secret, requests, is_small)
        | {
            "event": (lacre.Webhook(secret).verify_event, requests),
            "sha256": (lambda body, _: hashlib.sha256(body).digest(), requests),
        }
        | (small_cases(secret, requests) if is_small else {})
    )
print(json.dumps(results))
