// Runs the cases in each host. Each gives `{ size: { case: [nanoseconds in each round] } }`.

import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { startWorker } from "../tests/js/support/workerd.js";
import { coldStarts } from "./cold-start.js";
import { generateInputs } from "./inputs.js";
import { median, timeCases } from "./timing.js";

const PYTHON = "../.tools/venv/bin/python";

export const output = (command, ...args) =>
  JSON.parse(execFileSync(command, args, { stdio: ["ignore", "pipe", "inherit"] }));

/** Signed just now, since they are good for five minutes. */
export function freshInputs() {
  writeFileSync("../.tools/bench-inputs.json", JSON.stringify(generateInputs()));
  return "../.tools/bench-inputs.json";
}

async function inWorkerd() {
  const worker = await startWorker('export { default } from "../benches/worker.js"');
  const call = async (order) =>
    (await fetch(await worker.ready, { method: "POST", body: JSON.stringify(order) })).json();
  try {
    const [{ secret, sizes }, results] = [generateInputs(), {}];
    for (const [size, inputs] of Object.entries(sizes)) {
      const names = await call({ secret, inputs, isSmall: size === "0.6 KB" });
      const { trip } = await timeCases({
        trip: async (times) => {
          for (let done = 0; done < times; done++) await call({ name: "verify", times: 0 });
        },
      });
      results[size] = await timeCases(
        Object.fromEntries(names.map((name) => [name, (times) => call({ name, times })])),
        median(trip) / 1e6,
      );
    }
    Object.assign(results["0.6 KB"], await coldStarts(secret, sizes["0.6 KB"][0]));
    return results;
  } finally {
    await worker.dispose();
  }
}

/** From before the import to after the first verification, in a new process each time. */
function firstVerification(command, script) {
  const { secret, sizes } = generateInputs();
  const request = JSON.stringify({ secret, ...sizes["0.6 KB"][0] });
  const rounds = Array.from({ length: 25 }, () =>
    ["lacre", "standardwebhooks"].map((name) => output(...command, script(name, request))),
  );
  return { import: rounds.map(([ours]) => ours), "peer import": rounds.map(([, peer]) => peer) };
}

function withImport(results, ...firstArgs) {
  Object.assign(results["0.6 KB"], firstVerification(...firstArgs));
  return results;
}

const nodeImport = (name, request) => `
  const { secret, body, headers } = ${request}, start = performance.now();
  new (await import("${name}")).Webhook(secret).verify(body, headers);
  console.log((performance.now() - start) * 1e6);`;

const pythonImport = (name, request) => `
import time
request, start = ${request}, time.perf_counter()
import ${name}
${name}.Webhook(request["secret"]).verify(request["body"], request["headers"])
print((time.perf_counter() - start) * 1e9)`;

export function onJvm(java, program) {
  const jars = "../bindings/uniffi/target/*:../bindings/uniffi/target/dependency/*";
  return output(java, "--enable-native-access=ALL-UNNAMED", "-cp", jars, program, freshInputs());
}

export const HOSTS = {
  Rust: () => output("../target/release/verify", freshInputs()),
  Node: () =>
    withImport(output("node", "node.js", freshInputs(), "native"), ["node", "--input-type=module", "-e"], nodeImport),
  "Node on wasm": () => output("node", "--no-addons", "node.js", freshInputs(), "wasm"),
  workerd: inWorkerd,
  Python: () => withImport(output(PYTHON, "python.py", freshInputs()), [PYTHON, "-c"], pythonImport),
  JVM: () => onJvm("java", "Jvm.java"),
  "JVM 25": () => onJvm("../.tools/java25/bin/java", "Jvm.java"),
};

export const sender = (rows) =>
  output("../target/server/send", freshInputs(), "../dist/lacre", process.env.TEST_POSTGRES_URL, ...rows);
