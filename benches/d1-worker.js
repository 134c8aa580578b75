// The whole event on D1, inside workerd. A request names the case, and holds the signed requests to run through it.

import { D1Store, Receiver } from "lacre";
import { Webhook } from "standardwebhooks";

const take = (DB, { data }) =>
  DB.prepare("INSERT INTO takings VALUES (?, ?)").bind(data.object.id, data.object.amount_paid);

const receiver = new Receiver(({ env }) => ({ secret: env.SECRET, store: new D1Store(env.DB), namespace: "bench" }));
receiver.on("invoice.paid", (event, { context: { env }, statement }) =>
  env.DB.batch([take(env.DB, event), statement()]),
);

const cases = {
  /** A batch cannot branch, so a duplicate would fail it on the primary key. */
  theirs({ body, headers }, { DB, SECRET }) {
    const event = new Webhook(SECRET).verify(body, headers);
    return DB.batch([DB.prepare("INSERT INTO seen VALUES (?)").bind(event.id), take(DB, event)]);
  },
  async rates({ body, headers }, env) {
    const { outcome } = await receiver.handle(body, headers, { env });
    if (outcome !== "handled") throw new Error(outcome);
  },
};

export default {
  async fetch(request, env) {
    const { name, requests } = await request.json();
    for (const each of requests) await cases[name](each, env);
    return Response.json(requests.length);
  },
};
