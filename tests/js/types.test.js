import { spawnSync } from "node:child_process";
import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { sampleEvent } from "lacre/testing";
import { expect, onTestFinished, test } from "vitest";

function compile(file) {
  const flags = ["--ignoreConfig", "--noEmit", "--strict", "--skipLibCheck", "--module", "node20", "--types", "node"];
  const { status, stdout } = spawnSync("../node_modules/.bin/tsc", [...flags, file], { encoding: "utf8" });
  return [status, stdout];
}

test("handlers know their event's fields, and a misspelt one fails tsc", () => {
  expect(compile("js/types/usage.ts")).toEqual([0, ""]);
});

test("tx has its library's own type, and a misspelt column fails tsc", () => {
  expect(compile("js/types/transactions.ts")).toEqual([0, ""]);
});

test("every sample fits its type", () => {
  const types = [...readFileSync("../core/catalogue.toml", "utf8").matchAll(/^"([\w.]+)" = \{ object/gm)].map(
    ([, type]) => type,
  );
  expect(types).toHaveLength(39);
  const file = "node_modules/samples.ts";
  onTestFinished(() => rmSync(file));
  const checks = types.map((type) => `(${JSON.stringify(sampleEvent(type))}) satisfies ChargefyEvent<"${type}">;`);
  writeFileSync(file, `import type { ChargefyEvent } from "lacre";\n${checks.join("\n")}`);
  expect(compile(file)).toEqual([0, ""]);
});
