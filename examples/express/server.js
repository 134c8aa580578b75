// npm install && WEBHOOK_SECRET=whsec_… WEBHOOK_MODE=test npm start

import express from "express";
import { MemoryStore, Receiver } from "lacre";

// Memory suits one process. With more, or across restarts, use a PostgresStore or a RedisStore.
const receiver = new Receiver({
  secret: process.env.WEBHOOK_SECRET,
  store: new MemoryStore(),
  expect: { livemode: process.env.WEBHOOK_MODE !== "test" },
});

receiver.on("payment.intent.succeeded", async (event) => {
  console.log("paid", event.data.object.id);
});

const app = express();
// Before express.json(), which would consume the signed bytes.
app.post("/hooks", receiver.node);
app.use(express.json());
app.listen(process.env.PORT ?? 3000, "127.0.0.1");
