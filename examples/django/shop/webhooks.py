from django.conf import settings
from django.db import transaction

import lacre
from lacre.django import DjangoStore
from shop.models import Payment

receiver = lacre.Receiver(
    settings.WEBHOOK_SECRET,
    store=DjangoStore(),
    namespace="shop",
    expect={"livemode": settings.WEBHOOK_IS_LIVE},
)


@receiver.on("payment.intent.succeeded", transaction=True)
def record_payment(event: lacre.events.PaymentIntentSucceededEvent) -> None:
    intent = event["data"]["object"]
    Payment.objects.create(payment_intent=intent["id"], centavos=intent["amount_received"])
    transaction.on_commit(lambda: print("paid", intent["id"], flush=True))
