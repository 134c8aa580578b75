from unittest.mock import patch

from django.conf import settings
from django.test import TestCase

from lacre.testing import sample_event, signed_request
from shop.models import Payment


class PaymentTests(TestCase):
    def deliver(self, livemode=settings.WEBHOOK_IS_LIVE):
        event = sample_event("payment.intent.succeeded", {"id": "evt_1", "livemode": livemode})
        body, headers = signed_request(settings.WEBHOOK_SECRET, event)
        return self.client.post("/hooks", body, "application/json", headers=headers)["lacre-outcome"]

    def test_a_payment_that_is_sent_twice_is_recorded_once(self):
        assert [self.deliver(), self.deliver()] == ["handled", "duplicate"]
        assert Payment.objects.get().centavos == 15990

    def test_a_failure_keeps_nothing_and_the_retry_runs(self):
        with patch("django.db.transaction.on_commit", side_effect=OSError), self.assertLogs():
            assert self.deliver() == "handler_failed"
        assert not Payment.objects.exists()
        assert self.deliver() == "handled"

    def test_an_event_from_the_other_mode_is_refused(self):
        with self.assertLogs():
            assert self.deliver(livemode=not settings.WEBHOOK_IS_LIVE) == "event_unexpected"
