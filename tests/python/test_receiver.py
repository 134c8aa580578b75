import asyncio
import functools
import json
import queue
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import AsyncMock, Mock, patch

import flask
import httpx
import pytest
import redis.asyncio
from starlette.responses import JSONResponse

import lacre
from lacre.testing import sample_event
from support import SECRET, receiving, signed


class Blocking:
    """An AsyncReceiver behind Receiver's interface, so that both pass the same tests."""

    def __init__(self, *arguments, **options):
        self.inner = lacre.AsyncReceiver(*arguments, **options)
        self.on = self.inner.on

    def __getattr__(self, name):
        return lambda *arguments, **options: asyncio.run(getattr(self.inner, name)(*arguments, **options))


@pytest.fixture(params=[lacre.Receiver, Blocking])
def kind(request):
    return request.param


def failing(method):
    store = lacre.MemoryStore()
    setattr(store, method, Mock(side_effect=OSError("down")))
    return store


def test_an_event_runs_once_until_it_is_forgotten(kind):
    seen, request = [], signed(id="evt_1")
    receiver, _ = receiving(
        lambda event, delivery: seen.append((event, delivery.id, delivery.body, delivery.context.request)), kind
    )
    assert receiver.handle(*request, request="r") == (
        200,
        {"content-type": "application/json", "lacre-outcome": "handled"},
        '{"received":true}',
        "handled",
    )
    assert receiver.handle(request.body.decode(), request.headers | {"webhook-id": " evt_1"}).outcome == "duplicate"
    assert seen == [(json.loads(request.body), "evt_1", request.body, "r")]
    receiver.forget("evt_1")
    assert receiver.handle(*request).outcome == "handled"


def test_retry_runs_after_handler_throws(kind):
    failure, request = ValueError("no stock"), signed()
    receiver, errors = receiving(Mock(side_effect=[failure, None]), kind)
    assert [receiver.handle(*request).outcome for _ in range(3)] == ["handler_failed", "handled", "duplicate"]
    assert errors == [failure]


def test_an_event_with_no_handler_is_not_recorded(kind):
    receiver, request, events = kind(SECRET, store=lacre.MemoryStore()), signed(), queue.Queue()
    assert receiver.handle(*request).outcome == "unhandled"
    receiver.on("*")(pytest.fail)
    receiver.on("invoice_paid")(events.put)
    assert (receiver.handle(*request).outcome, events.qsize()) == ("handled", 1)


def test_refusals_have_their_statuses(kind):
    receiver, errors = receiving(pytest.fail, kind, expect={"livemode": True}, max_body_bytes=8000)
    body, headers = signed(livemode=True)
    deep = body.replace(b"[]", b"[" * 1500 + b"]" * 1500, 1)
    requests = [(body + b" ", headers), (bytes(8001), {}), signed(), signed(object="x"), ({}, headers)]
    if sys.version_info < (3, 12):
        requests.append((deep, lacre.Webhook(SECRET).headers(headers["webhook-id"], deep)))
    assert [receiver.handle(*request).status for request in requests] == [401, 413, 400, 400, 500, 400][: len(requests)]
    assert [error.code for error in errors[:4]] == [
        "signature_mismatch",
        "event_unexpected",
        "envelope_invalid",
        "body_not_raw",
    ]


def test_refusals_are_reported_at_once_and_then_each_minute_with_a_count(kind):
    details, (body, headers) = [], signed()
    receiver, _ = receiving(pytest.fail, kind, on_error=lambda error, detail: details.append((detail, str(error))))
    assert receiver.handle(body, {"webhook-id": "evt_1"}).status == 401
    for _ in range(3):
        receiver.handle(body + b" ", headers)
    with patch("lacre._notices.time", Mock(monotonic=lambda: time.monotonic() + 61)):
        receiver.handle(body + b" ", headers)
    assert [detail[:3] for detail, _ in details] == [("signature_mismatch", None, 1), ("signature_mismatch", None, 3)]
    assert "since the last report: 3." in details[1][1]


def test_an_authentic_event_that_is_refused_is_reported_with_its_id(kind):
    details = []
    receiver, _ = receiving(pytest.fail, kind, expect={"livemode": True}, on_error=lambda _, at: details.append(at[:2]))
    body, headers = signed(id="evt_1")
    receiver.handle(body, {name.replace("webhook", "Svix"): value for name, value in headers.items()})
    assert details == [("event_unexpected", "evt_1")]


def test_a_near_miss_of_a_type_is_refused_unless_it_is_meant(kind, caplog):
    options = {"secret": SECRET, "store": lacre.MemoryStore()}
    with pytest.raises(lacre.WebhookSetupError, match=r"subscription\.canceled"):
        kind(**options).on("subscription.cancelled")
    kind(**options, envelope=False).on("subscription.cancelled")(pytest.fail)
    kind(**options).on("payout.reversed")(pytest.fail)
    seen, receiver, later = [], kind(**options), kind(lambda _: options)
    receiver.on("subscription.cancelled", unlisted=True)(seen.append)
    later.on("subscription.cancelled")(pytest.fail)
    request = signed(type="subscription.cancelled")
    assert [later.handle(*request).outcome, receiver.handle(*request).outcome] == ["option_invalid", "handled"]
    assert (len(seen), "subscription.canceled" in caplog.text) == (1, True)


def test_each_type_without_a_handler_is_logged_once(kind, caplog):
    receiver = kind(SECRET, store=lacre.MemoryStore())
    receiver.on("invoice.*")(pytest.fail)
    for type in ("invoice_item.created", "a\nb", "invoice_item.created"):
        assert receiver.handle(*signed(type=type)).outcome == "unhandled"
    assert [message.split(",")[0] for message in caplog.messages] == [
        'no handler takes "invoice_item.created"',
        'no handler takes "a\\nb"',
    ]


def test_an_event_with_no_type_is_refused_until_its_field_is_named(kind):
    body, outcomes = '{"meta":{"event_type":"order.paid"}}', []
    for options in {}, {"type_field": "meta.event_type"}:
        receiver = kind(SECRET, store=lacre.MemoryStore(), envelope=False, **options)
        receiver.on("order.paid")(Mock())
        outcomes.append(receiver.handle(body, lacre.Webhook(SECRET).headers("msg_1", body)).outcome)
    assert outcomes == ["envelope_invalid", "handled"]


def test_a_pair_with_a_number_is_reported_before_an_unlucky_amount_fails(kind):
    receiver, errors = receiving(Mock(side_effect=[("inv_1", 9900), ("inv_2", 600), ("inv_3", 500)]), kind)
    assert [receiver.handle(*signed()).outcome for _ in range(3)] == ["handled", "handled", "handler_failed"]
    assert ["This event is done" in str(errors[0]), "tuple with 500 second" in str(errors[1])] == [True] * len(errors)


def test_a_challenge_is_answered(kind):
    reply = receiving(pytest.fail, kind)[0].handle(b"", {"Webhook-Challenge": "abc"})
    response = lacre.Webhook(SECRET).challenge_response("abc")
    assert reply[:2] == (204, {"lacre-outcome": "challenge", "webhook-challenge-response": response})


def test_other_senders_json_goes_to_the_catch_all(kind):
    seen = []
    receiver, _ = receiving(seen.append, kind, envelope=False)
    receiver.handle("[1]", lacre.Webhook(SECRET).headers("msg_1", "[1]"))
    assert (receiver.dispatch([1], id="msg_1").outcome, seen) == ("duplicate", [[1]])


def test_a_store_that_fails_is_503_before_the_handler_and_200_after(kind):
    assert receiving(pytest.fail, kind, store=failing("claim"))[0].handle(*signed()).status == 503
    receiver, errors = receiving(Mock(), kind, store=failing("complete"))
    assert (receiver.handle(*signed()).status, str(errors[0].__cause__)) == (200, "down")


def test_an_options_function_may_refuse_fail_or_be_wrong(kind, caplog):
    store = lacre.MemoryStore()
    tenants = {"good": {"secret": SECRET, "store": store}, "unknown": None, "unset": {"secret": None, "store": store}}
    receiver = kind(lambda context: tenants[context.request])
    assert [receiver.handle(*signed(), request=name).status for name in [*tenants, "down"]] == [200, 401, 500, 503]
    assert caplog.messages[1:] == ["signature_mismatch", "secret_missing", "options_unavailable"]


def test_an_options_function_that_makes_a_memory_store_each_time_is_refused(kind):
    receiver = kind(lambda context: {"secret": SECRET, "store": lacre.MemoryStore(), "namespace": context.request})
    outcomes = [receiver.handle(*signed(), request=tenant).outcome for tenant in "abb"]
    assert outcomes == ["unhandled", "unhandled", "option_invalid"]


def test_an_on_error_that_raises_changes_no_reply(kind, caplog):
    receiver, _ = receiving(Mock(side_effect=ValueError), kind, on_error=Mock(side_effect=OSError))
    assert (receiver.handle(*signed(id="evt_1")).status, caplog.messages) == (500, ["handler_failed for 'evt_1'"])


def test_dispatch_raises_unless_the_event_may_be_acknowledged(kind):
    event = sample_event("invoice.paid")

    def handler(_):
        with pytest.raises(lacre.WebhookHandlingError, match="in_progress"):
            receiver.dispatch(event)
        assert receiver.handle(*signed(id=event["id"])).headers["retry-after"] == "60"
        outcomes()

    outcomes = Mock(side_effect=[KeyError, None])
    receiver, _ = receiving(handler, kind)
    with pytest.raises(KeyError):
        receiver.dispatch(event)
    assert [receiver.dispatch(form).outcome for form in (json.dumps(event), event)] == ["handled", "duplicate"]


def test_a_worker_told_to_exit_gives_its_event_back():
    (receiver, _), request = receiving(Mock(side_effect=[SystemExit, None])), signed()
    with pytest.raises(SystemExit):
        receiver.handle(*request)
    assert receiver.handle(*request).outcome == "handled"


def test_a_handler_is_recorded_after_its_request_is_cancelled():
    async def scenario():
        request, (receiver, _) = signed(), receiving(lambda _: time.sleep(0.2), lacre.AsyncReceiver)
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(receiver.handle(*request), 0.05)
        await asyncio.sleep(0.5)
        return await receiver.handle(*request)

    assert asyncio.run(scenario()).outcome == "duplicate"


def test_slow_sync_handlers_do_not_starve_their_renewals(path):
    async def scenario():
        asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(1))
        store, request = lacre.SQLiteStore(path), signed()
        receiver, _ = receiving(lambda _: time.sleep(1.8), lacre.AsyncReceiver, store=store, lease=0.6)
        first = asyncio.create_task(receiver.handle(*request))
        await asyncio.sleep(1.3)
        return receiving(Mock(), store=store)[0].handle(*request).outcome, (await first).outcome

    assert asyncio.run(scenario()) == ("in_progress", "handled")


@pytest.mark.parametrize("handler", [lambda _: next(iter(())), lambda event: generator_handler(event)])
def test_a_handler_that_stops_short_has_failed(kind, handler):
    assert receiving(handler, kind)[0].handle(*signed()).outcome == "handler_failed"


async def async_handler(event):
    pytest.fail("never runs")


def generator_handler(event):
    yield


def test_a_handler_that_would_not_run_is_never_marked_done():
    for handler in (async_handler, functools.partial(async_handler), generator_handler, lambda: None, 5):
        with pytest.raises(lacre.WebhookSetupError, match="option_invalid"):
            receiving(handler)
    assert receiving(lambda event: async_handler(event))[0].handle(*signed()).outcome == "handler_failed"


@pytest.mark.parametrize("wrap", [lambda work: work, asyncio.gather])
def test_work_that_an_async_handler_returns_unawaited_still_runs(wrap):
    fulfil, request = AsyncMock(side_effect=[ValueError, None]), signed()

    async def forgetful(event):
        return wrap(fulfil(event))

    receiver, _ = receiving(forgetful, Blocking)
    assert [receiver.handle(*request).outcome for _ in range(2)] == ["handler_failed", "handled"]
    assert fulfil.await_count == 2


def test_a_handler_that_returns_an_error_as_a_view_would_has_failed(kind):
    errors = [("busy", 503), ({}, 400), (flask.Response(), 500), flask.Response(status=503), JSONResponse({}, 409)]
    others = [("ok", 200), (7, 500), flask.Response(), httpx.Response(500), {"status": 500}, 500]
    outcomes = [receiving(Mock(return_value=result), kind)[0].handle(*signed()).outcome for result in errors + others]
    assert outcomes == ["handler_failed"] * len(errors) + ["handled"] * len(others)


def test_a_generator_from_an_async_handler_has_not_run():
    handler = AsyncMock(side_effect=generator_handler)
    assert receiving(handler, Blocking)[0].handle(*signed()).outcome == "handler_failed"


def test_a_claim_that_lands_after_its_refusal_is_given_back(path):
    async def scenario():
        store, request = lacre.SQLiteStore(path), signed()
        receiver, errors = receiving(Mock(), lacre.AsyncReceiver, store=store)
        with patch.object(store, "claim", lambda *given: time.sleep(5.3) or lacre.SQLiteStore.claim(store, *given)):
            assert (await receiver.handle(*request)).outcome == "store_unavailable"
        assert "no answer" in str(errors[0].__cause__)
        await asyncio.sleep(2)
        return (await receiver.handle(*request)).outcome

    assert asyncio.run(scenario()) == "handled"


def test_an_unknown_option_is_named():
    with pytest.raises(lacre.WebhookSetupError, match=r"no option maxBodyBytes.*max_body_bytes"):
        receiving(print, maxBodyBytes=1)


@pytest.mark.parametrize(
    "options",
    [
        {"store": None},
        {"store": lacre.SQLiteStore("unused.db"), "namespace": None},
        {"store": lacre.RedisStore(redis.asyncio.Redis())},
        {"expect": {"liveMode": True}},
        {"expect": {"organization": None}},
        {"expect": {"livemode": "false"}},
        {"expects": {}},
        {"on_error": async_handler},
        {"lease": 0},
        {"type_field": "event_type"},
        {"type_field": 5, "envelope": False},
    ],
)
def test_a_set_up_that_would_lose_events_is_refused(options):
    with pytest.raises(lacre.WebhookSetupError, match="option_invalid"):
        receiving(print, **options)


def test_a_misspelt_field_fails_mypy_and_every_sample_fits_its_type(tmp_path):
    from lacre._generated.samples import SAMPLES

    names = {type: type.title().replace(".", "") + "Event" for type in SAMPLES}
    samples = "".join(f"a{name}: lacre.events.{name} = {sample_event(type)!r}\n" for type, name in names.items())
    (tmp_path / "usage.py").write_text((Path(__file__).parent / "typed_usage.py").read_text() + samples)
    result = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "usage.py"], cwd=tmp_path, capture_output=True, text=True
    )
    assert result.stdout.startswith("Success"), result.stdout
