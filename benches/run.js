// run.js [--write] [HOST… | events | inbox | sender | bystander | million | cli]: prints the tables.
// With --write, they replace those in docs/performance.md.

import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { chart } from "./chart.js";
import { HOSTS, output, sender } from "./hosts.js";
import { EVENTS, INBOX } from "./rates.js";
import { SENDER_ROWS, sendingTables } from "./sending.js";
import { ratesTable, verifyingTable } from "./tables.js";

const { values, positionals } = parseArgs({ options: { write: { type: "boolean" } }, allowPositionals: true });
const isWanted = (name) => positionals.length === 0 || positionals.includes(name);

const results = {};
for (const [host, run] of Object.entries(HOSTS).filter(([host]) => isWanted(host))) {
  console.error(`Timing ${host}…`);
  results[host] = await run();
}
const tables = Object.keys(results).length ? { verifying: verifyingTable(results) } : {};
for (const [name, programs] of Object.entries({ events: EVENTS, inbox: INBOX }).filter(([name]) => isWanted(name))) {
  console.error(`Timing ${name}…`);
  tables[name] = ratesTable(programs.flatMap((program) => output(...program)));
}
const sent = {};
for (const [name, rows] of Object.entries(SENDER_ROWS).filter(([name]) => isWanted(name))) {
  console.error(`Timing ${name}…`);
  // Each in a process of its own, so that one row's idle senders and sockets do not weigh on the next.
  for (const row of rows) Object.assign(sent, sender([row]));
}
Object.assign(tables, sendingTables(sent));
if (isWanted("cli")) {
  console.error("Timing cli…");
  tables.cli = output("node", "cli.js");
}
console.log(Object.values(tables).filter(Boolean).join("\n\n"));

if (values.write) {
  const page = readFileSync("../docs/performance.md", "utf8");
  writeFileSync(
    "../docs/performance.md",
    page.replace(/<!-- (\w+) -->\n.*?<!-- end -->/gs, (old, name) =>
      tables[name] ? `<!-- ${name} -->\n${tables[name]}\n<!-- end -->` : old,
    ),
  );
  if (tables.verifying) writeFileSync("../docs/performance.svg", chart(results));
}
