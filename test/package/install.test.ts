import { execFileSync } from "node:child_process";
import { cpSync, existsSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { userEnv } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { codeBlocks } from "../support/markdown.js";
import { ROOT } from "../support/shared.js";

const run = (cwd, command, ...args) =>
  execFileSync(command, args, { cwd, env: userEnv(), encoding: "utf8", stdio: "pipe" });

function tarball() {
  const folder = scratch();
  run(ROOT, "npm", "pack", "--pack-destination", folder);
  return join(folder, readdirSync(folder)[0]);
}

// A repository of the working tree, so that the test covers changes that are not committed yet.
function gitUrl() {
  const folder = scratch();
  const files = run(ROOT, "git", "ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0");
  for (const file of files) if (file && existsSync(join(ROOT, file))) cpSync(join(ROOT, file), join(folder, file));
  run(folder, "git", "init");
  run(folder, "git", "add", ".");
  run(folder, "git", "-c", "user.name=test", "-c", "user.email=test@example.com", "commit", "-m", "Snapshot");
  return `git+${pathToFileURL(folder)}`;
}

// None of these may need an optional peer.
const DOORS = `
  for (const door of ["agent", "client", "mcp", "testing"]) await import("countersign/" + door);
  const { createGate } = await import("countersign");
  const { serve } = await import("countersign/server");
  const gate = await createGate();
  const server = await serve(gate, { port: 0 });
  console.log(await (await fetch(server.url)).text());
  await server.close();
  await gate.close();`;

test.each([
  ["a packed tarball", tarball],
  ["a git URL", gitUrl],
])("installed from %s, the README's program and the command work", (_, source) => {
  const app = scratch();
  writeFileSync(join(app, "package.json"), '{ "private": true }');
  run(app, "npm", "install", source(), "zod");

  writeFileSync(join(app, "refund.mjs"), codeBlocks("README.md", "js")[0]);
  const countersign = (...args) => run(app, "npx", "--no", "--", "countersign", ...args);
  expect(run(app, "node", "refund.mjs")).toMatch(/^pending/);
  const [{ id }] = JSON.parse(countersign("pending", "--json")).actions;
  expect(JSON.parse(countersign("approve", id, "--json")).status).toBe("approved");
  const output = run(app, "node", "refund.mjs") + run(app, "node", "refund.mjs");
  expect(output.match(/Paying/g)).toHaveLength(1);
  expect(output).toMatch(/^duplicate/m);

  countersign("init");
  expect(JSON.parse(countersign("check", "--json")).ok).toBe(true);

  writeFileSync(join(app, "doors.mjs"), DOORS);
  expect(run(app, "node", "doors.mjs")).toMatch(/<title>.*Countersign.*<\/title>/);
  expect(() => countersign("run", "Hello", "--model", "openai:any", "--base-url", "http://127.0.0.1:9")).toThrow(
    "npm install openai",
  );
});
