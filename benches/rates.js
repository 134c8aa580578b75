// The programs that time whole events. Each prints a list of `{ label, rates, theirs?, target?, cost? }`, with a rate for each round.

const PYTHON = "../.tools/venv/bin/python";

export const EVENTS = [
  ["node", "node-events.js"],
  ["node", "d1-events.js"],
  [PYTHON, "python_events.py"],
  ["node", "jvm-events.js"],
  ["../target/server/events", "requests"],
];

export const INBOX = [
  ["node", "node-inbox.js"],
  [PYTHON, "python_inbox.py"],
  ["../target/server/events", "inbox"],
];
