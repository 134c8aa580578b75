// Realistic events with accented text, generated afresh for each run.

import { randomBytes, randomInt } from "node:crypto";
import { generateSecret, Webhook } from "lacre";

const WORDS =
  "assinatura promoção café açúcar edição coleção mensal plano básico serviço entrega São Paulo cartão válido de para com".split(
    " ",
  );
const SIZES = { "0.6 KB": [600, 512], "20 KB": [20_000, 16], "1 MB": [1_000_000, 2] };

const id = (prefix) => `${prefix}_${randomBytes(8).toString("hex")}`;
const phrase = (words) => Array.from({ length: words }, () => WORDS[randomInt(WORDS.length)]).join(" ");

function lineItem() {
  const [amount, quantity] = [randomInt(100, 99_999), randomInt(1, 9)];
  return {
    id: id("ili"),
    object: "invoice_line_item",
    amount,
    currency: "brl",
    description: phrase(4),
    discounted: amount % 2 === 0,
    price: id("price"),
    quantity,
  };
}

function event(bytes) {
  const created_at = new Date(Date.now() - randomInt(1e9)).toISOString();
  const object = {
    id: id("inv"),
    object: "invoice",
    amount_paid: randomInt(100, 999_999),
    created_at,
    currency: "brl",
    customer: id("cus"),
    customer_name: phrase(3),
    description: phrase(6),
    due_date: null,
    line_items: [],
    metadata: { pedido: `nº ${randomInt(1e6)}` },
    status: "paid",
  };
  const whole = {
    id: id("evt"),
    object: "event",
    created_at,
    data: { object },
    livemode: true,
    organization: id("org"),
    request: { id: id("req") },
    type: "invoice.paid",
  };
  for (let length = Buffer.byteLength(JSON.stringify(whole)); length + 100 < bytes; ) {
    length += Buffer.byteLength(JSON.stringify(object.line_items[object.line_items.push(lineItem()) - 1])) + 1;
  }
  return whole;
}

/** One signed request, whose invoice is a new one unless its id is given. */
export function signedRequest(secret, bytes = 600, objectId = undefined) {
  const made = event(bytes);
  made.data.object.id = objectId ?? made.data.object.id;
  const body = JSON.stringify(made);
  const headers = {
    host: "shop.example.com",
    "user-agent": "chargefy.io webhooks",
    accept: "*/*",
    "accept-encoding": "gzip",
    "content-type": "application/json",
    "content-length": `${Buffer.byteLength(body)}`,
    "x-forwarded-proto": "https",
    ...new Webhook(secret).headers(made.id, body),
  };
  return { body, headers };
}

/** `{ secret, sizes: { label: [{ body, headers }] } }`, signed now. */
export function generateInputs() {
  const secret = generateSecret();
  const sizes = Object.entries(SIZES).map(([label, [bytes, count]]) => [
    label,
    Array.from({ length: count }, () => signedRequest(secret, bytes)),
  ]);
  return { secret, sizes: Object.fromEntries(sizes) };
}
