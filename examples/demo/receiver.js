import express from "express";
import { MemoryStore, Receiver } from "lacre";

let isWarehouseUp = false;

const receiver = new Receiver({
  secret: process.env.WEBHOOK_SECRET,
  store: new MemoryStore(),
  onError: (_, { code }) => console.log(`   Express | reported ${code}`),
})
  .on("payment.intent.succeeded", ({ data }) => console.log(`   Express | paid ${data.object.amount} centavos`))
  .on("invoice.paid", ({ data }) => {
    if (!isWarehouseUp) {
      isWarehouseUp = true;
      throw new Error("the warehouse is down");
    }
    console.log(`   Express | shipped invoice ${data.object.number}`);
  });

express().post("/hooks", receiver.node).listen(process.env.PORT, "127.0.0.1");
