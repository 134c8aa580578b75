"""The Django example, and the inbox in it, through manage.py."""

import os
import shutil
import subprocess
import sys
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from databases import params
from support import SECRET

SUITES = ("shop/tests.py", "shop/test_inbox.py")

INBOX_TESTS = """
import time
from io import StringIO

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.test import TestCase, TransactionTestCase

import lacre
from lacre.django import DjangoStore
from lacre.testing import sample_event, signed_request
from shop.models import Payment

options = {"store": DjangoStore(), "namespace": "inbox", "on_error": lambda *_: None}
queued = lacre.Receiver(settings.WEBHOOK_SECRET, inbox={"retry": "1s"}, **options)
awaited = lacre.AsyncReceiver(settings.WEBHOOK_SECRET, **options)


def signed(type):
    return signed_request(settings.WEBHOOK_SECRET, sample_event(type))


@queued.on("invoice.paid", transaction=True)
@awaited.on("invoice.paid", transaction=True)
def in_ours(event):
    Payment.objects.create(payment_intent=event["id"], centavos=1)


@queued.on("refund.created")
@awaited.on("refund.created")
def in_its_own(event, delivery):
    with transaction.atomic():
        in_ours(event)
        delivery.complete(connection)


@queued.on("charge.failed")
def at_the_second_attempt(event, delivery):
    assert delivery.attempt == 2


class Shared:
    def test_the_command_drains(self):
        for type in ("invoice.paid", "refund.created", "charge.failed"):
            assert queued.handle(*signed(type)).outcome == "queued"
        call_command("lacre_work", "shop.test_inbox.queued", "--drain", stdout=(printed := StringIO()))
        assert printed.getvalue() == "2 done, 0 failed, 0 unhandled, 1 pending\\n", printed.getvalue()
        time.sleep(1.5)
        assert (queued.drain().done, Payment.objects.count()) == (1, 2)

    async def test_an_async_receiver_sees_the_tests_rows(self):
        for request in signed("invoice.paid"), signed("refund.created"):
            assert [(await awaited.handle(*request)).outcome for _ in range(2)] == ["handled", "duplicate"]
        assert await Payment.objects.acount() == 2


class InATransaction(Shared, TestCase):
    pass


if connection.vendor == "postgresql":

    class WithCommits(Shared, TransactionTestCase):
        pass
"""


@pytest.fixture(params=params("sqlite", "postgres"))
def python(request, tmp_path):
    shutil.copytree(Path(__file__).parents[2] / "examples/django", tmp_path, dirs_exist_ok=True)
    (tmp_path / "shop/test_inbox.py").write_text(INBOX_TESTS)
    env = os.environ | {"WEBHOOK_SECRET": SECRET, "DJANGO_SETTINGS_MODULE": "shop.settings"}
    if request.param == "postgres":
        with psycopg.connect(os.environ["TEST_POSTGRES_URL"], autocommit=True) as admin:
            admin.execute(f"CREATE DATABASE {(name := f'django_{uuid4().hex}')}")
            env |= {"PGHOST": admin.info.host, "PGPORT": str(admin.info.port), "PGUSER": admin.info.user}
        env["PGDATABASE"] = name

    def run(*arguments):
        result = subprocess.run([sys.executable, *arguments], cwd=tmp_path, env=env, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr
        return result.stdout + result.stderr

    return run


def test_the_examples_tests_and_the_inbox_pass_under_a_test_case(python):
    assert "\nOK\n" in python("manage.py", "test")


def test_they_pass_under_pytest_django_with_no_migrations(python):
    assert "5 passed" in python("-m", "pytest", "--no-migrations", "-k", "not WithCommits", *SUITES)


def test_the_migration_makes_the_tables_and_leaves_nothing_for_makemigrations(python):
    python("manage.py", "migrate")
    python("manage.py", "makemigrations", "--check")
    script = (
        "import lacre, shop.test_inbox as it; store = it.DjangoStore(create_table=False);"
        "print(lacre.Receiver(it.settings.WEBHOOK_SECRET, store=store, namespace='inbox', inbox=True)"
        ".handle(*it.signed('invoice.paid')).outcome)"
    )
    assert python("manage.py", "shell", "--verbosity", "0", "--command", script) == "queued\n"
    assert python("manage.py", "lacre_work", "shop.test_inbox.queued", "--drain").startswith("1 done")
