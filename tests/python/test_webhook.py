import base64
import json
import pickle
import random
import subprocess
import sys
import threading
import time
from datetime import UTC, datetime, timedelta, timezone
from types import MappingProxyType

import pytest
import standardwebhooks

import lacre
from lacre import Webhook, WebhookError
from support import SECRET, read_vectors

webhook = Webhook(SECRET)
BODY = '{"nome":"ação 🔒"}'
VALUE = json.loads(BODY)


def code_of(call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except WebhookError as error:
        return error.code
    return "ok"


def run_case(case):
    webhook = Webhook(case["secrets"], clock=lambda: case["now"], **case["options"])
    body, headers = base64.b64decode(case["body_base64"]), case["headers"]
    match case["call"]:
        case "authenticate":
            assert webhook.verify(body, headers, json_parse=False) is None
        case "sign":
            signature = webhook.sign(headers["webhook-id"], int(headers["webhook-timestamp"]), body)
            assert signature == headers["webhook-signature"]
        case "challenge":
            assert webhook.challenge_response(headers["webhook-challenge"]) == headers["webhook-challenge-response"]
        case call:
            assert getattr(webhook, call)(body, headers) == json.loads(body or "null")


@pytest.mark.parametrize("case", read_vectors("verify.json"), ids=lambda case: case["name"])
def test_vector(case):
    assert code_of(run_case, case) == case["expect"]


@pytest.mark.parametrize("form", [str, bytes, bytearray, memoryview])
def test_a_body_is_text_or_any_bytes(form):
    assert webhook.verify(BODY if form is str else form(BODY.encode()), webhook.headers("id", BODY)) == VALUE


def test_headers_are_any_mapping_or_pairs():
    headers = webhook.headers("id", BODY)
    as_asgi = [(name.upper().encode(), value.encode()) for name, value in headers.items()]
    loose = headers | {"webhook-timestamp": int(headers["webhook-timestamp"]), "webhook-id": ["id"], 5: None}
    for form in (MappingProxyType(headers), as_asgi, loose):
        assert webhook.verify(BODY, form) == VALUE


@pytest.mark.parametrize(
    "text", ['"\\ud800"', "[" * 500 + "]" * 500, "[1e999,-0,-0.0,1E2,0.1e-400]", '{"a":1,"a":2}', "9" * 4000]
)
def test_values_are_those_of_json_loads(text):
    assert repr(webhook.verify(text, webhook.headers("id", text))) == repr(json.loads(text))


def test_every_letter_around_latin1_survives_among_others():
    words = [f"{left}{chr(code)}{right}" for code in range(0x7E, 0x102) for left, right in ["  ", "çã", "é€", ("", "")]]
    text = json.dumps(words, ensure_ascii=False)
    assert webhook.verify(text, webhook.headers("id", text)) == words


def generated_json(generator, depth=0):
    """From few keys and strings, so that shapes and values repeat, and so do the keys of an object."""
    words = ["", "a", "b", "ab", "ba", "é", "ÿ", "€", "🔒", "\0", '"', "x" * 23, "y" * 23, "z" * 1100]

    def string():
        return json.dumps(generator.choice(words), ensure_ascii=generator.random() < 0.3)

    inner = (generated_json(generator, depth + 1) for _ in range(generator.randrange(6)))
    match generator.randrange(4 if depth < 4 else 2):
        case 0:
            return string()
        case 1:
            return generator.choice(["null", "true", "false", "-7", "2.50", "1e400", "9" * 30])
        case 2:
            return f"[{', '.join(inner)}]"
        case _:
            return "{" + ",".join(f"{string()}: {value}" for value in inner) + "}"


def test_generated_values_are_those_of_json_loads():
    generator = random.Random(1789)
    for _ in range(5000):
        text = generated_json(generator)
        assert repr(webhook.verify(text, webhook.headers("id", text))) == repr(json.loads(text))


def test_changing_a_result_changes_no_other():
    text = '[{"a":[],"b":{}},{"a":[],"b":{}}]'
    first, second = webhook.verify(text, webhook.headers("id", text))
    first["a"].append(1), first["b"].update(c=1), first.clear()
    assert [second, second] == webhook.verify(text, webhook.headers("id", text)) == json.loads(text)


@pytest.mark.parametrize(
    "text", ["[" * 10**6 + "]" * 10**6, "9" * 10**6, "NaN", "[Infinity]", "\ufeff", " "], ids=range(6)
)
def test_what_cannot_be_held_is_not_json(text):
    assert code_of(webhook.verify, text, webhook.headers("id", text)) == "payload_not_json"


def test_wrong_arguments_get_a_code():
    headers = webhook.headers("id", BODY)
    assert {code_of(webhook.verify, body, {}) for body in (VALUE, None, 5, [1])} == {"body_not_raw"}
    assert {code_of(webhook.verify, BODY, bad) for bad in (None, "abc", 5, headers | {"webhook-id": None})} == {
        "header_missing"
    }
    assert {code_of(Webhook, secret) for secret in (None, [None, ""], b"")} == {"secret_missing"}
    assert {code_of(Webhook, secret) for secret in (5, {}, [[SECRET]], "\ud800")} == {"secret_invalid"}
    options = [{"tolerance": float("nan")}, {"tolerance": "300"}, {"tolerance": False}, {"format": "hex"}, {"clock": 5}]
    assert {code_of(Webhook, SECRET, **each) for each in options} == {"option_invalid"}
    dates = [datetime(2026, 1, 1), time.time() * 1000, None, "now"]
    assert {code_of(webhook.sign, "id", date, BODY) for date in dates} == {"option_invalid"}
    assert code_of(webhook.verify, "\ud800", headers | {"webhook-id": "\ud800"}) == "signature_mismatch"


def test_a_date_in_any_zone_is_the_same_instant():
    moment = datetime(2026, 1, 1, tzinfo=UTC)
    dates = [moment, moment.astimezone(timezone(timedelta(hours=-3))), 1767225600, 1767225600.9]
    assert len({webhook.sign("id", date, BODY) for date in dates}) == 1


def test_the_default_clock_follows_a_patch(monkeypatch):
    headers, later = webhook.headers("id", BODY), time.time() + 302
    monkeypatch.setattr(time, "time", lambda: later)
    assert code_of(webhook.verify, BODY, headers) == "timestamp_too_old"


def test_errors_pickle_and_show_no_key_or_payload():
    broken = '{"cartao": segredo}'
    with pytest.raises(lacre.WebhookPayloadError) as raised:
        webhook.verify(broken, webhook.headers("id", broken))
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (raised.type, "payload_not_json: the body is not JSON at line 1, column 12.")
    assert (copy.code, raised.value.__context__, "c2Vsb" in repr(webhook)) == ("payload_not_json", None, False)


def test_diagnose_names_the_mistake():
    assert webhook.diagnose(json.dumps(VALUE), webhook.headers("id", BODY)).cause == "body_reserialized"


def test_other_threads_run_while_a_large_body_is_hashed():
    body, started, ran = bytes(200_000_000), threading.Event(), []
    headers, interval = webhook.headers("id", body), sys.getswitchinterval()
    other = threading.Thread(target=lambda: started.wait() and ran.append(True))
    other.start()
    # From here the other thread gets the GIL only if it is given up.
    sys.setswitchinterval(30)
    try:
        started.set()
        webhook.verify(body, headers, json_parse=False)
        assert ran
    finally:
        sys.setswitchinterval(interval)


def test_verifying_imports_no_receiver():
    script = "import sys, lacre; print(*sorted(name for name in sys.modules if 'lacre' in name))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "lacre lacre._core lacre._errors\n"
    assert all(getattr(lacre, name) for name in lacre.__all__)


def generated_messages():
    generator = random.Random(1789)
    for _ in range(300):
        ranges = [(0, 128), (128, 0xD000), (0x10000, 0x20000)]
        text = "".join(chr(generator.randrange(*generator.choice(ranges))) for _ in range(generator.randrange(400)))
        value = {"text": text, "n": generator.getrandbits(80)}
        yield f"msg_{generator.getrandbits(40)}", value, json.dumps(value, ensure_ascii=generator.random() < 0.5)


def test_standardwebhooks_agrees_both_ways():
    from standardwebhooks import Webhook as Peer

    for id, value, body in generated_messages():
        secret = lacre.generate_secret()
        headers = Webhook([lacre.generate_secret(), secret]).headers(id, body)
        assert Peer(secret).verify(body, headers) == value
        date = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
        assert Webhook(secret).verify(body, headers | {"webhook-signature": Peer(secret).sign(id, date, body)}) == value


def test_standardwebhooks_agrees_on_v2a_and_challenges():
    import standardwebhooks as peer

    private = lacre.generate_secret().replace("whsec_", "whsk_")
    signer = peer.WebhookAsymmetricSigner(private)
    theirs, ours = (
        peer.WebhookAsymmetric("we_1", [signer.public_key()]),
        Webhook(signer.public_key(), endpoint_id="we_1"),
    )
    for id, value, body in generated_messages():
        headers = Webhook(private, endpoint_id="we_1").headers(id, body)
        assert theirs.verify(body, headers) == value
        date = datetime.fromtimestamp(int(headers["webhook-timestamp"]), UTC)
        assert ours.verify(body, headers | {"webhook-signature": signer.sign("we_1", id, date, body)}) == value
    assert ours.challenge_response("abc") == theirs.endpoint_verification_response("abc")
    assert webhook.challenge_response("abc") == peer.Webhook(SECRET).endpoint_verification_response("abc")


@pytest.mark.parametrize("kind", [Webhook, standardwebhooks.Webhook])
def test_arguments_go_by_the_peers_names_too(kind):
    named, now = kind(whsecret=SECRET), datetime.now(UTC)
    assert named.sign(msg_id="id", timestamp=now, data=BODY) == webhook.sign("id", now, BODY)
    assert named.sign("id", now, data=BODY) == webhook.sign(id="id", date=now, body=BODY)
    assert named.verify(data=BODY, headers=webhook.headers("id", BODY)) == VALUE


def test_an_argument_under_both_names_or_neither_is_refused():
    assert code_of(Webhook, SECRET, whsecret=SECRET) == "option_invalid"
    assert code_of(webhook.verify, BODY, {}, data=BODY) == "option_invalid"
    assert [code_of(Webhook), code_of(webhook.sign, "id", 1)] == ["secret_missing", "body_not_raw"]


def test_diagnose_holds_a_body_against_its_content_length():
    headers = webhook.headers("id", "some text") | {"Content-Length": "9"}
    assert webhook.diagnose("some", headers).cause == "body_truncated"
