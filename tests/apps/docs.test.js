// Runs the code in the README and the docs.

import { readdirSync, readFileSync, symlinkSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { binary, expectGoodReceiver, newDatabase } from "./support/lacre.js";
import { python, root, run, scratch, startServer } from "./support/programs.js";

const pages = [
  "README.md",
  ...readdirSync(join(root, "docs"))
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];
const read = (path) => readFileSync(join(root, path), "utf8");
const blocks = pages.flatMap((page) =>
  [...read(page).matchAll(/^```(\w+)\n(.*?)^```/gms)].map(([, language, code]) => ({ page, language, code })),
);

// `make` is what runs this, and the installs have tests of their own.
const runnable = blocks.filter(({ code }) => !/^(make|npm install) /.test(code));

const MANIFEST = `[package]\nname = "doc"\nedition = "2024"\n[dependencies]\nhttp = "1"\nlacre = { path = "${root}/core" }\n`;
const RUNNERS = {
  js: ["doc.mjs", "node", ["doc.mjs"]],
  python: ["doc.py", python, ["doc.py"]],
  sh: ["doc.sh", "bash", ["-e", "doc.sh"]],
  rust: ["src/main.rs", "cargo", ["run", "--quiet"]],
};

test.each(runnable)("the $language in $page runs", async ({ language, code }) => {
  const [file, command, args] = RUNNERS[language];
  const cwd = scratch({ [file]: code, "Cargo.toml": MANIFEST });
  symlinkSync(join(root, "tests/node_modules"), join(cwd, "node_modules"));
  const env = {
    PATH: `${dirname(binary)}:${process.env.PATH}`,
    DATABASE_URL: await newDatabase.postgres(),
    CARGO_TARGET_DIR: join(root, "target/from-source"),
  };
  if (code.includes("PORT")) await expectGoodReceiver(`${(await startServer(command, args, { cwd, env })).url}/hooks`);
  else await run(command, args, { cwd, env });
});

const quoted = pages.flatMap((page) =>
  [...read(page).matchAll(/^```\w+ (\S+)\n(.*?)^```/gms)].map(([, path, code]) => ({ path, code })),
);

test.each(quoted)("the docs show $path as it is, which its own test runs", ({ path, code }) => {
  expect(code).toBe(read(path));
});

test("the page on errors has every code and every cause", () => {
  const names = [...(read("core/src/error.rs") + read("core/src/diagnose.rs")).matchAll(/^ {4}\w+ = "(\w+)",/gm)].map(
    ([, name]) => name,
  );
  expect(names.length).toBeGreaterThan(30);
  expect(names.filter((name) => !read("docs/errors.md").includes(`\`${name}\``))).toEqual([]);
});
