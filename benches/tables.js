// The rows, their targets, and how they are printed.

import { median } from "./timing.js";

export const SIZES = ["0.6 KB", "20 KB", "1 MB"];

/** Host, what is timed, our case, the case it is set against, and the least ratio for each size. */
const against = (host, label, ours, theirs, ...targets) => ({ host, label, ours, theirs, targets });
const versusPeer = (host, label, name, ...targets) => against(host, label, name, `peer ${name}`, ...targets);

function facadeRows(host, eventCall, isPeerNative) {
  const target = isPeerNative ? null : 2;
  return [
    against(host, `\`${eventCall}\`, against the peer's \`verify\``, "event", "peer verify", 2),
    against(host, "Receiver in memory, against the peer's `verify`", "receiver", "peer verify", 2),
    versusPeer(host, "`verify` on a text body", "text", target),
    versusPeer(host, "A new `Webhook` for each `verify`", "fresh", target),
    versusPeer(host, "Signing", "sign", target),
    versusPeer(host, "Ed25519 (`v2a`)", "ed25519", target),
  ];
}

export const ROWS = [
  versusPeer("Rust", "No parsing", "no parsing", 5, 4.5, 4.5),
  against("Rust", "No parsing, against bare SHA-256", "no parsing", "sha256", null, 1 / 1.1, 1 / 1.1),
  against("Rust", "The event, against the peer's `verify`", "event", "peer no parsing", 2),
  against("Rust", "Receiver in memory, against the peer's `verify`", "receiver", "peer no parsing", 2),
  versusPeer("Rust", "A new `Webhook` for each `verify`", "fresh"),
  versusPeer("Rust", "Signing", "sign"),
  versusPeer("Node", "No parsing", "no parsing", 7, 7, 7),
  against("Node", "No parsing, against hand-written `node:crypto`", "no parsing", "by hand", 2),
  versusPeer("Node", "`verify`", "verify", 4, 2.3, 2.1),
  against("Node", "`verify`, against `JSON.parse` alone", "verify", "parsing alone"),
  ...facadeRows("Node", "verifyEvent"),
  versusPeer("Node", "Import to first verification", "import", 1),
  versusPeer("Node on wasm", "No parsing", "no parsing", 2),
  versusPeer("Node on wasm", "`verify`", "verify", 2),
  versusPeer("workerd", "No parsing", "no parsing", 6, 5, 5),
  against("workerd", "No parsing, against hand-written WebCrypto", "no parsing", "by hand"),
  versusPeer("workerd", "`verify`", "verify", 3, 2.5, 2.5),
  against("workerd", "`verifyRequest`, against hand-written WebCrypto", "request", "request by hand", 1.1, 0.9, 0.9),
  against("workerd", "The same with no `Content-Length`", "unsized request", "unsized request by hand", 1.1, 0.9, 0.9),
  ...facadeRows("workerd", "verifyEvent"),
  versusPeer("workerd", "Cold start to first verification, over an empty Worker's", "cold", 1),
  against("workerd", "The same from `lacre/verify`", "cold verify", "peer cold", 1),
  versusPeer("Python", "No parsing", "no parsing", 7),
  against("Python", "No parsing, against bare SHA-256", "no parsing", "sha256", null, 1 / 1.15, 1 / 1.15),
  versusPeer("Python", "`verify`", "verify", 4, 2, 1.5),
  ...facadeRows("Python", "verify_event", true),
  versusPeer("Python", "Import to first verification", "import", 1),
  ...["JVM", "JVM 25"].flatMap((host) => [
    versusPeer(host, "No parsing", "no parsing", 2, 2, 2),
    against(host, "`verifyEvent`, against the peer's `verify`", "event", "peer no parsing", 1, 1, 1),
  ]),
];

export const digits = (value) => `${Number(value.toPrecision(value < 1 ? 2 : 3))}`;
export const duration = (nanos) => (nanos >= 1e6 ? `${digits(nanos / 1e6)} ms` : `${digits(nanos / 1e3)} µs`);
export const table = (head, rows) =>
  [head, head.map(() => "---"), ...rows].map((cells) => `| ${cells.join(" | ")} |`).join("\n");
export const flagged = (text, isMet) => (isMet ? text : `**${text}** ✗`);

/** Taken within each round, since a shared machine's speed drifts between them. */
export function ratioOf(results, { host, ours, theirs }, size) {
  const times = results[host]?.[size];
  return times?.[ours] && median(times[ours].map((time, round) => times[theirs][round] / time));
}

export function verifyingTable(results) {
  const rows = ROWS.filter(({ host }) => results[host]).map((row) => {
    const cells = SIZES.map((size, index) => {
      const ratio = ratioOf(results, row, size);
      return ratio
        ? `${flagged(`${digits(ratio)}×`, ratio >= (row.targets[index] ?? 0))} (${duration(median(results[row.host][size][row.ours]))})`
        : "";
    });
    return [
      row.host,
      row.label,
      ...cells,
      row.targets.some(Boolean) ? row.targets.map((target) => (target ? digits(target) : "–")).join(" / ") : "",
    ];
  });
  return table(["Host", "What", ...SIZES, "Target"], rows);
}

export function ratesTable(rows) {
  const cells = ({ label, rates, theirs, target, cost = "" }) => {
    const ratio = theirs && median(rates.map((rate, round) => rate / theirs[round]));
    const compared = theirs ? flagged(`${digits(ratio)}×`, ratio >= (target ?? 0)) : "";
    return [label, cost, digits(median(rates)), compared, target ? `${target}×` : ""];
  };
  return table(["Path", "Each event takes", "Events a second", "Ratio", "Target"], rows.map(cells));
}
