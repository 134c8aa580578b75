// Running programs and installing packages, as a user would, outside the checkout.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expect, onTestFinished, vi } from "vitest";
import { freePort, secret } from "../../js/support/fixtures.js";

export const root = resolve(import.meta.dirname, "../../..");
export const packed = (ending) =>
  join(
    root,
    "dist",
    readdirSync(join(root, "dist")).find((name) => name.endsWith(ending)),
  );
export const python = join(root, ".tools/venv/bin/python");
export const tool = (environment, name) => join(root, ".tools", environment, "bin", name);
export const withNode24 = { PATH: `${tool("node24", "")}:${process.env.PATH}` };

/** A folder with these files, gone after the test. */
export function scratch(files = {}) {
  const folder = mkdtempSync(join(tmpdir(), "lacre-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  writeFiles(folder, files);
  return folder;
}

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
}

/** Starts a program, and stops it and its children after the test. */
export function start(command, args, { cwd, env, input } = {}) {
  const { NODE_ENV, VITEST, NODE_PATH, ...inherited } = process.env;
  const child = spawn(command, args, {
    cwd,
    env: { ...inherited, WEBHOOK_SECRET: secret, WEBHOOK_MODE: "test", ...env },
    detached: true,
  });
  const program = { child, stdout: "", stderr: "", ended: once(child, "close").then(([status]) => status) };
  for (const stream of ["stdout", "stderr"]) {
    child[stream].setEncoding("utf8").on("data", (text) => {
      program[stream] += text;
    });
  }
  // A program may refuse its input without reading all of it.
  if (input !== undefined) child.stdin.on("error", () => {}).end(input);
  program.kill = (signal = "SIGKILL") => {
    if (child.exitCode === null && child.signalCode === null) process.kill(-child.pid, signal);
    return program.ended;
  };
  onTestFinished(() => program.kill());
  return program;
}

export async function finish(...how) {
  const program = start(...how);
  const status = await program.ended;
  return { status, stdout: program.stdout, stderr: program.stderr };
}

/** The output of a program that must succeed. */
export async function run(...how) {
  const { status, stdout, stderr } = await finish(...how);
  expect(status, stdout + stderr).toBe(0);
  return stdout.trim();
}

export const eventually = (check, timeout = 30_000) => vi.waitFor(check, { timeout, interval: 50 });

/** Starts a server on a free port, which stands for `PORT` in its arguments and its environment. */
export async function startServer(command, args, options = {}) {
  const port = `${options.port ?? (await freePort())}`;
  const program = start(
    command,
    args.map((arg) => arg.replace(/\bPORT\b/, port)),
    { ...options, env: { PORT: port, ...options.env } },
  );
  const isOpen = () =>
    once(
      connect(port, "127.0.0.1").on("connect", function () {
        this.destroy();
      }),
      "close",
    );
  await eventually(isOpen, 90_000).catch(() => expect.fail(`it did not start: ${program.stdout}${program.stderr}`));
  return Object.assign(program, { port, url: `http://127.0.0.1:${port}` });
}

/** A fresh app with the tarball installed: a copy of an example, or these files. */
export async function installApp({ example, files, packages = [], env }) {
  const folder = scratch(example ? {} : { "package.json": "{}" });
  if (example)
    cpSync(join(root, "examples", example), folder, {
      recursive: true,
      filter: (path) => !path.includes("node_modules"),
    });
  writeFiles(folder, files ?? {});
  await run("npm", ["install", "--prefer-offline", "--ignore-scripts", `lacre@file:${packed(".tgz")}`, ...packages], {
    cwd: folder,
    env,
  });
  return folder;
}
