"""Checked by mypy in strict mode, where an ignore that is not needed is an error."""

from typing import assert_type

import lacre

receiver = lacre.Receiver("", store=lacre.MemoryStore(), expect={"livemode": True})


@receiver.on("invoice.paid")
def paid(event: lacre.events.InvoicePaidEvent, delivery: lacre.Delivery) -> None:
    assert_type(event["data"]["object"]["amount_paid"], int)
    event["data"]["object"]["amount_payed"]  # type: ignore[typeddict-item]


@receiver.on("charge.failed")  # type: ignore[arg-type]
def of_another_type(event: lacre.events.InvoicePaidEvent) -> None: ...


@receiver.on("*")
def anything(event: lacre.events.Event) -> None:
    if event["type"] == "refund.created":
        assert_type(event["data"]["object"]["amount"], int)


@receiver.on("subscription.*", transaction=True)
def changed(event: lacre.events.Event, delivery: lacre.Delivery[lacre.events.Subscription]) -> None:
    assert_type(delivery.latest().object["id"], str)
    delivery.latest().object["statuss"]  # type: ignore[typeddict-item]
    receiver.inbox.list(status="faild")  # type: ignore[arg-type]
