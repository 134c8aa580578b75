// The sender's rows, their targets, and how they are printed.

import { digits, duration, flagged, table } from "./tables.js";

const LOOP = "the bare loop";

/** The row's name in the `send` program, its label, what it is set against, and the targets in % and in MiB. */
const RATES = [
  ["platform/sqlite", "1,000 organizations, SQLite", LOOP, 33, 48],
  ["platform over TLS/sqlite", "The same over TLS, each on a port of its own", LOOP],
  ["platform/postgres", "1,000 organizations, PostgreSQL", LOOP, 24, 48],
  ["two processes/postgres", "The same with two processes", LOOP],
  ["one endpoint/sqlite", "One endpoint, SQLite", LOOP, 20, 40],
  ["one endpoint/postgres", "One endpoint, PostgreSQL", LOOP, 13],
  ["drain/sqlite", "Recovering a backlog, SQLite", LOOP],
  ["fan-out/sqlite", "Each event to 100 endpoints, SQLite", LOOP],
  ["100 KB/sqlite", "100 KB payloads, SQLite", "the bare loop's small ones"],
  ["library", "The library, SQLite", LOOP, 32],
  ["endpoints", "The library with 1,000 endpoints", "one", 66],
  ["backlog", "The library beside a backlog of 100,000", "an empty ledger", 80],
  ["million", "The library on a million events", "an empty ledger", 80],
];

const WORST_CASES = {
  sweeps: "Pauses, recovers and removes 300,000 deliveries",
  retention: "Has 300,000 open deliveries past the retention",
  "slow lists": "Has 32 clients list `delivery_success=true` over 300,000 failed events",
  "large publishes": "Publishes 300 events of 1 MiB at once, then lists them eight times",
  hanging: "Sends 1 MiB to 1,500 endpoints that hang",
  "fan-out": "Sends 50 events to 100 endpoints",
  "per-endpoint": "Sends ten events of 1 MiB to 100 endpoints, with `--event-ids per-endpoint`",
  erasure: "Is erased, with a million events",
};

const DATABASES = ["sqlite", "postgres"];

/** By the name that `make bench BENCH=…` takes. */
export const SENDER_ROWS = {
  sender: [...RATES.map(([row]) => row), "latency"],
  bystander: DATABASES.map((database) => `bystander/${database}`),
  million: DATABASES.map((database) => `million/${database}`),
};

function ratesTable(results) {
  const perSecond = (rate) => `${Number(rate.toPrecision(3))}/s`;
  const rows = RATES.filter(([row]) => results[row]).map(([row, label, against, percent, mostMib]) => {
    const { rate, baseline, mib, handshakes } = results[row];
    const share = flagged(`${Math.round((100 * rate) / baseline)}%`, !percent || rate / baseline >= percent / 100);
    return [
      label,
      perSecond(rate) + (handshakes ? `, and ${Math.round(handshakes * 1000)} handshakes in 1,000` : ""),
      `${share} of ${against} (${perSecond(baseline)})`,
      mib ? flagged(`${digits(mib)} MiB`, !mostMib || mib <= mostMib) : "",
      [percent && `${percent}%`, mostMib && `${mostMib} MiB`].filter(Boolean).join(", "),
    ];
  });
  if (results.latency) {
    const { arrival, commit, post } = results.latency;
    const ratio = flagged(`${digits(arrival / (commit + post))}×`, arrival <= 3 * (commit + post));
    const floor = `one synced write and one post (${duration((commit + post) * 1e6)})`;
    rows.push(["Publish to arrival at 50/s", duration(arrival * 1e6), `${ratio} ${floor}`, "", "3×"]);
  }
  return table(["Path", "Figure", "Ratio", "Peak memory", "Target"], rows);
}

function bystanderTable(results) {
  const cell = (row, database) => {
    const found = results[`bystander/${database}`]?.[row] ?? results[`million/${database}`]?.[row];
    if (!found) return "";
    const { publish, delivery, healthy, seconds, mib } = found;
    const waits = `${Math.round(publish)} and ${Math.round(delivery)} ms${healthy ? "" : ", unhealthy"}`;
    const memory = flagged(`${Math.round(mib)} MiB`, mib < 256);
    return `${flagged(waits, healthy && Math.max(publish, delivery) < 250)}; ${memory}; ${Math.round(seconds)} s`;
  };
  return table(
    ["While another organization", "SQLite", "PostgreSQL"],
    Object.entries(WORST_CASES)
      .map(([row, label]) => [label, ...DATABASES.map((database) => cell(row, database))])
      .filter(([, ...cells]) => cells.some(Boolean)),
  );
}

function pagesTable(results) {
  const cell = (keys, page) => {
    const figure = (pages) => {
      const unfiltered = pages[page.startsWith("/v1/") ? "/v1/events" : "/"];
      return pages[page] ? flagged(digits(pages[page]), pages[page] <= 20 * unfiltered) : "–";
    };
    return keys ? [keys.operator, keys.organization, keys.platform].map(figure).join(" / ") : "";
  };
  const [sqlite, postgres] = DATABASES.map((database) => results[`million/${database}`]?.pages);
  return table(
    ["Page, at a million events", "SQLite", "PostgreSQL"],
    Object.keys(sqlite.operator).map((page) => [`\`${page}\``, cell(sqlite, page), cell(postgres, page)]),
  );
}

export const sendingTables = (results) => ({
  sending: results.latency && ratesTable(results),
  bystander: results["bystander/sqlite"] && bystanderTable(results),
  pages: results["million/sqlite"] && pagesTable(results),
});
