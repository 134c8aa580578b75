// Times d1-worker.js from outside, as workerd's clock stands still while code runs. Prints rows for `ratesTable`.

import { generateSecret } from "lacre";
import { startWorker } from "../tests/js/support/workerd.js";
import { signedRequest } from "./inputs.js";

const [WARM_UP_ROUNDS, ROUNDS, EVENTS_A_ROUND] = [3, 15, 40];

const SECRET = generateSecret();
const worker = await startWorker('export { default } from "../benches/d1-worker.js"', {
  d1Databases: ["DB"],
  bindings: { SECRET },
});

async function rateOf(name) {
  const body = JSON.stringify({ name, requests: Array.from({ length: EVENTS_A_ROUND }, () => signedRequest(SECRET)) });
  const start = performance.now();
  const handled = await (await fetch(await worker.ready, { method: "POST", body })).json();
  return (1000 * handled) / (performance.now() - start);
}

try {
  const database = await worker.getD1Database("DB");
  await database.exec("CREATE TABLE seen (id text PRIMARY KEY); CREATE TABLE takings (invoice text, centavos bigint)");
  const row = { label: "workerd, D1, `delivery.statement()`", cost: "3 trips, 2 commits", rates: [], theirs: [] };
  for (let round = -WARM_UP_ROUNDS; round < ROUNDS; round++) {
    for (const name of ["rates", "theirs"]) {
      const rate = await rateOf(name);
      if (round >= 0) row[name].push(rate);
    }
  }
  console.log(JSON.stringify([row]));
} finally {
  await worker.dispose();
}
