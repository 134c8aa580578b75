import hashlib
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

from support import signed

APPS = {
    "flask_app": "request.get_data()",
    "django_app": "request.body",
    "django_async_app": "request.body",
    "fastapi_app": "request.body()",
    "fastapi_sync_app": "request.body()",
}


@pytest.fixture(scope="module", params=APPS)
def server(request):
    """The app under gunicorn, preloaded and forked, or under uvicorn."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        descriptor, app = listener.fileno(), f"frameworks:{request.param}"
        if request.param in ("flask_app", "django_app"):
            command = ["gunicorn", "--preload", "--bind", f"fd://{descriptor}", f"{app}()"]
        else:
            command = ["uvicorn", "--factory", "--fd", str(descriptor), app]
        process = subprocess.Popen([sys.executable, "-m", *command], cwd=Path(__file__).parent, pass_fds=[descriptor])
        with httpx.Client(
            base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", timeout=30, trust_env=False
        ) as client:
            client.app = request.param
            yield client
        process.terminate()
        process.wait()


def post(server, route, body, headers):
    return server.post(route, content=body, headers=headers)


def test_the_bytes_are_passed_on_however_they_are_chunked(server):
    body, headers = signed()
    assert post(server, "/hooks", body + b" ", headers).status_code == 401
    assert post(server, "/hooks", (bytes([byte]) for byte in body), headers).json() == {"received": True}
    assert post(server, "/hooks", body, headers).status_code == 200
    assert post(server, "/hooks", b"", {"webhook-challenge": "abc"}).status_code == 204
    refusal, *handled = server.get("/log").json()
    assert (refusal.startswith("signature_mismatch"), handled) == (True, [hashlib.sha256(body).hexdigest()])


def test_a_body_that_the_framework_kept_still_verifies(server):
    assert (post(server, "/cached", *signed()).status_code, len(server.get("/log").json())) == (200, 1)


def test_a_drained_body_gives_body_not_raw_with_its_cure(server):
    for route in ["/drained", "/swallowed"] if "fastapi" in server.app else ["/drained"]:
        assert post(server, route, *signed()).json() == {"error": {"code": "body_not_raw"}}
        assert APPS[server.app] in server.get("/log").json()[0]


@pytest.mark.parametrize(
    "rest",
    [b"content-length: 999999999\r\n\r\n", b"transfer-encoding: chunked\r\n\r\n20000\r\n" + bytes(0x1F000)],
    ids=["declared", "chunked"],
)
def test_an_oversized_body_is_refused_without_waiting_for_the_rest(server, rest):
    if server.app == "django_async_app":
        # Django's ASGI handler spools a whole body to disk before any view runs.
        assert post(server, "/hooks", bytes(4097), {}).status_code == 413
        return
    with socket.create_connection(("127.0.0.1", server.base_url.port), timeout=10) as connection:
        connection.sendall(b"POST /hooks HTTP/1.1\r\nhost: 127.0.0.1\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_flask_code_written_for_svix_gets_the_event_from_verify():
    from frameworks import flask_app

    client, (body, headers) = flask_app().test_client(), signed()
    assert client.post("/svix-style", data=body, headers=headers).text == "invoice.paid"
    assert client.post("/svix-style", data=body + b" ", headers=headers).status_code == 401


def test_a_sync_handler_of_an_async_receiver_leaves_no_django_connection_open(path):
    script = f"""
import asyncio, lacre, support
from django.conf import settings
from django.db import connections
settings.configure(DATABASES={{"default": {{"ENGINE": "django.db.backends.sqlite3", "NAME": {str(path)!r}}}}})
used = []
receiver, _ = support.receiving(lambda _: used.append(connections["default"].cursor().db), lacre.AsyncReceiver)
lacre.django.view(receiver)
print(asyncio.run(receiver.handle(*support.signed())).outcome, used[0].connection)
"""
    output = subprocess.check_output([sys.executable, "-c", script], cwd=Path(__file__).parent, text=True)
    assert output == "handled None\n"
