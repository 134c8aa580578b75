// The jar, as a Maven project outside the checkout gets it.

import { cpSync } from "node:fs";
import { join } from "node:path";
import pg from "pg";
import { expect, onTestFinished, test } from "vitest";
import { expectGoodReceiver, lacre, newDatabase } from "./support/lacre.js";
import { root, run, scratch, startServer, tool } from "./support/programs.js";

test("the Spring Boot app passes lacre check, and takes each event once, on Java 17 and then 25", async () => {
  const cwd = scratch();
  cpSync(join(root, "examples/spring"), cwd, { recursive: true });
  const jar = join(root, "bindings/uniffi/target/lacre-0.1.0.jar");
  const install = "org.apache.maven.plugins:maven-install-plugin:3.2.0:install-file";
  await run("mvn", ["--batch-mode", "--quiet", install, `-Dfile=${jar}`], { cwd: scratch() });
  await run("mvn", ["--batch-mode", "--quiet", "package"], { cwd });

  const database = new URL(await newDatabase.postgres());
  const JDBC_URL = `jdbc:postgresql://${database.host}${database.pathname}?user=${database.username}`;
  const env = { JDBC_URL };
  for (const java of ["java", tool("java25", "java")]) {
    const app = await startServer(java, ["-jar", "target/shop-1.jar", "--server.address=127.0.0.1"], { cwd, env });
    await expectGoodReceiver(`${app.url}/hooks`);
    expect((await lacre(["trigger", "refund.created", "--to", `${app.url}/hooks`, "--id", "evt_2"])).status).toBe(0);
    await app.kill();
    expect(app.stderr).not.toContain("WARNING");
  }

  const client = new pg.Client(database.href);
  await client.connect();
  onTestFinished(() => client.end());
  const { rows } = await client.query("SELECT event, sign(centavos) FROM takings ORDER BY event");
  expect(rows).toEqual([
    { event: "evt_1", sign: 1 },
    { event: "evt_2", sign: -1 },
  ]);
});

test("the inbox example queues an event, and then sees its state", async () => {
  const jars = ["*", "dependency/*"].map((path) => join(root, "bindings/uniffi/target", path)).join(":");
  const printed = await run("java", ["-cp", jars, join(root, "examples/java/Subscriptions.java")], { cwd: scratch() });
  expect(printed.split("\n")).toEqual(["queued", "canceled", "1"]);
});
