import logging
import os

from flask import Flask
from werkzeug.serving import make_server

import lacre

receiver = lacre.Receiver(
    os.environ["WEBHOOK_SECRET"],
    store=lacre.MemoryStore(),
    on_error=lambda _, detail: print(f"   Flask   | reported {detail.code}", flush=True),
)


@receiver.on("payment.intent.succeeded")
def paid(event: lacre.events.PaymentIntentSucceededEvent) -> None:
    print(f"   Flask   | paid {event['data']['object']['amount']} centavos", flush=True)


app = Flask(__name__)
app.add_url_rule("/hooks", view_func=lacre.flask.view(receiver), methods=["POST"])
logging.getLogger("werkzeug").setLevel(logging.WARNING)
make_server("127.0.0.1", int(os.environ["PORT"]), app).serve_forever()
