// The programs that time whole events. Each prints a list of `{ label, rates, theirs?, target?, cost? }`, with a rate for each round.

export const EVENTS = [
  ["node", "node-events.js"],
  ["node", "jvm-events.js"],
];

export const INBOX = [["node", "node-inbox.js"]];
