// `lacre serve` when processes, databases and disks fail.

import { setTimeout as sleep } from "node:timers/promises";
import { expect, test } from "vitest";
import { seeded } from "../js/support/fixtures.js";
import { listen, newDatabase, serve } from "./support/lacre.js";
import { eventually, run } from "./support/programs.js";

const flags = ["--lease", "3s", "--retry", "50x200ms"];

async function counting() {
  const arrivals = new Map();
  const url = await listen(
    ({ headers }) => void arrivals.set(headers["webhook-id"], (arrivals.get(headers["webhook-id"]) ?? 0) + 1),
  );
  const expectAll = (ids) => eventually(() => expect(ids.filter((id) => !arrivals.has(id))).toEqual([]), 60_000);
  return { url, arrivals, expectAll };
}

/** Publishes from eight clients until stopped, and gives the ids that were acknowledged. */
function publishing(pickServer) {
  const ids = [];
  let isStopped = false;
  const clients = Array.from({ length: 8 }, async () => {
    for (let sent = 0; !isStopped && sent < 5000; sent++)
      await pickServer()
        .publish()
        .then(
          ({ id }) => ids.push(id),
          () => sleep(20),
        );
  });
  return async () => {
    isStopped = true;
    await Promise.all(clients);
    expect(ids.length).toBeGreaterThan(50);
    return ids;
  };
}

test.each(["sqlite", "postgres"])(
  "killed 20 times under load, it delivers all that it acknowledged: %s",
  async (kind) => {
    const [sink, below] = [await counting(), seeded(1789)];
    let server = await serve({ database: await newDatabase[kind](), flags });
    await server.addEndpoint(sink.url);
    const stop = publishing(() => server);
    for (let kills = 0; kills < 20; kills++) {
      await sleep(50 + below(400));
      await server.kill();
      server = await serve({ ...server, flags });
    }
    await sink.expectAll(await stop());
  },
);

test("three processes on one PostgreSQL send nothing twice, and carry on when one dies or the database restarts", async () => {
  const [sink, below, database] = [await counting(), seeded(1789), await newDatabase.postgres()];
  const servers = [await serve({ database, flags })];
  servers.push(...(await Promise.all([1, 2].map(() => serve({ database, flags, key: servers[0].key })))));
  await servers[0].addEndpoint(sink.url);
  const during = async (happening) => {
    const stop = publishing(() => servers[below(servers.length)]);
    await sleep(1000);
    await happening();
    await sleep(2000);
    await sink.expectAll(await stop());
  };
  await during(() => sleep(2000));
  expect(new Set(sink.arrivals.values())).toEqual(new Set([1]));
  await during(() => servers.pop().kill());
  await during(() => run("sh", ["-c", `${process.env.TEST_POSTGRES_RESTART} >/dev/null 2>&1`]));
  await during(async () => {});
  for (const server of servers) await eventually(async () => expect((await server.call("/healthz")).status).toBe(200));
});

test("a full disk refuses the publish and harms nothing stored", async () => {
  // Past this limit every write fails, as it does on a full disk.
  const wrapper = ["sh", "-c", 'trap "" XFSZ; ulimit -f 4096; exec "$@"', "sh"];
  const [sink, full, ids] = [await counting(), await serve({ flags, wrapper }), []];
  await full.addEndpoint(sink.url);
  let response;
  for (let sent = 0; sent < 1000; sent++) {
    response = await full.call("/v1/events", { type: "a.b", data: { object: { filler: "x".repeat(30_000) } } });
    if (!response.ok) break;
    ids.push((await response.json()).id);
  }
  expect([response.status, (await response.json()).error.type, ids.length > 5]).toEqual([503, "api_error", true]);
  const stored = async (server) => (await server.api("/v1/events?limit=100")).data.map((event) => event.id).reverse();
  expect(await stored(full)).toEqual(ids);
  await full.kill();
  expect(await stored(await serve({ ...full, flags }))).toEqual(ids);
  await sink.expectAll(ids);
});

test("SIGTERM finishes what is in flight", async () => {
  let arrivals = 0;
  const server = await serve();
  await server.addEndpoint(await listen(() => ++arrivals && sleep(1000)));
  const { id } = await server.publish();
  await eventually(() => expect(arrivals).toBe(1));
  expect(await server.kill("SIGTERM")).toBe(0);
  expect((await (await serve(server)).api(`/v1/events/${id}`)).webhook_deliveries).toMatchObject([
    { status: "delivered" },
  ]);
});
