"""A platform whose tenants each have a URL, a secret and an inbox of their own. One worker serves them all.

pip install fastapi uvicorn ../.. && TENANT_SECRETS='{"org_1": "whsec_…"}' uvicorn app:app
"""

import asyncio
import json
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

import lacre

# Stands for your table of tenants.
SECRETS: dict[str, str] = json.loads(os.environ["TENANT_SECRETS"])
IS_LIVE = os.environ.get("WEBHOOK_MODE") != "test"

store = lacre.SQLiteStore("platform.db")


async def options_for(context: lacre.Context) -> lacre.Options | None:
    if context.request is None:
        # The worker asks with no request. It verifies nothing, so any secret will do.
        return {"secret": lacre.generate_secret(), "store": store, "namespace": "worker", "inbox": True}
    tenant = context.request.path_params["tenant"]
    if tenant not in SECRETS:
        return None
    # Each tenant knows its own secret, so without `expect` it could sign another's payments, and
    # without a namespace it could use up another's event ids.
    return {
        "secret": SECRETS[tenant],
        "store": store,
        "namespace": f"tenant:{tenant}",
        "inbox": True,
        "expect": {"organization": tenant, "livemode": IS_LIVE},
    }


receiver = lacre.AsyncReceiver(options_for)


@receiver.on("payment.intent.succeeded")
async def paid(event: lacre.events.PaymentIntentSucceededEvent, delivery: lacre.Delivery) -> None:
    print("paid", event["data"]["object"]["id"], "to", delivery.namespace, flush=True)


@asynccontextmanager
async def lifespan(_: FastAPI) -> AsyncIterator[None]:
    stop = asyncio.Event()
    worker = asyncio.create_task(receiver.work(signal=stop, namespaces="tenant:*"))
    yield
    stop.set()
    await worker


app = FastAPI(lifespan=lifespan)
app.add_route("/hooks/{tenant}", lacre.starlette.view(receiver), methods=["POST"])
