"""Stores each event and answers at once. worker.py does the slow work afterwards, and retries what fails.

pip install flask ../.. && WEBHOOK_SECRET=whsec_… flask run
"""

import os
import time

from flask import Flask

import lacre

receiver = lacre.Receiver(
    os.environ["WEBHOOK_SECRET"],
    store=lacre.SQLiteStore("shop.db"),
    namespace="shop",
    inbox=True,
    expect={"livemode": os.environ.get("WEBHOOK_MODE") != "test"},
)


@receiver.on("payment.intent.succeeded")
def send_receipt(event: lacre.events.PaymentIntentSucceededEvent) -> None:
    time.sleep(1)  # Stands for the slow part.
    print("paid", event["data"]["object"]["id"], flush=True)


app = Flask(__name__)
app.add_url_rule("/hooks", view_func=lacre.flask.view(receiver), methods=["POST"])
