import asyncio
import json
from base64 import b64encode

import pytest

import lacre
from support import SECRET, signed

FORMATS = {
    "1.0": lambda headers: {
        "httpMethod": "POST",
        "headers": {},
        "multiValueHeaders": {name.upper(): [value] for name, value in headers.items()},
    },
    "2.0": lambda headers: {"version": "2.0", "requestContext": {"http": {"method": "POST"}}, "headers": headers},
}


def mounted(handle, kind=lacre.Receiver, errors=None):
    receiver = kind(
        SECRET, store=lacre.MemoryStore(), max_body_bytes=4096, on_error=lambda error, _: errors.append(str(error))
    )
    receiver.on("*")(handle)
    return lacre.aws_lambda.handler(receiver)


@pytest.mark.parametrize("is_base64", [True, False])
@pytest.mark.parametrize("head", FORMATS.values(), ids=FORMATS)
def test_the_bytes_are_passed_on(head, is_base64):
    bodies, (body, headers) = [], signed()
    handler = mounted(lambda _, delivery: bodies.append(delivery.body), errors=[])

    def status(content):
        text = (b64encode(content) if is_base64 else content).decode()
        result = handler(head(headers) | {"body": text, "isBase64Encoded": is_base64}, None)
        return json.loads(json.dumps(result))["statusCode"]

    assert [status(content) for content in (body + b" ", body, body, b"x" * 4097)] == [401, 200, 200, 413]
    assert bodies == [body]


def test_a_parsed_body_or_a_mapping_template_is_named():
    errors, (body, headers) = [], signed()
    handler = mounted(lambda event: None, errors=errors)
    assert handler(FORMATS["2.0"](headers) | {"body": json.loads(body)}, None)["statusCode"] == 500
    assert handler(json.loads(body), None)["statusCode"] == 500
    assert ["body parser" in errors[0], "proxy integration" in errors[1]] == [True, True]


def test_a_load_balancer_that_sends_lists_is_answered_with_them():
    event = {"httpMethod": "POST", "requestContext": {"elb": {}}, "multiValueHeaders": {"webhook-challenge": ["abc"]}}
    answer = mounted(lambda event: None)(event, None)["multiValueHeaders"]["webhook-challenge-response"]
    assert answer == [lacre.Webhook(SECRET).challenge_response("abc")]


def test_every_invocation_of_an_async_receiver_runs_on_one_loop():
    loops = []

    async def note(_event):
        loops.append(asyncio.get_running_loop())

    handler = mounted(note, lacre.AsyncReceiver)
    for body, headers in (signed(), signed()):
        assert handler(FORMATS["2.0"](headers) | {"body": body.decode()}, None)["statusCode"] == 200
    assert loops[0] is loops[1]
    loops[0].close()
