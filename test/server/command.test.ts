import { spawnSync } from "node:child_process";
import { existsSync, readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { serve } from "../../src/server/index.js";
import { CLI, runCli, startCli, startProcess } from "../support/cli.js";
import { ledgerPath, scratch } from "../support/gates.js";
import { freePort } from "../support/postgres.js";
import { skipWithout } from "../support/shared.js";
import { CARD, callerOf, startServe, until } from "./support.js";

const TOOLS = `
import { appendFileSync, existsSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const input: object = { type: "object" };
async function slow() {
  console.log("slow has begun");
  while (!existsSync("go")) await sleep(20);
  return "done";
}
export default [
  { name: "pay", input, sensitive: ["card"], execute: () => appendFileSync("paid", "x") },
  { name: "slow", tier: 2, input, execute: slow },
];`;

function project() {
  const cwd = scratch();
  const policy = `module: tools.ts\nstore: ${JSON.stringify(ledgerPath())}\n`;
  const write = (name, text) => writeFileSync(join(cwd, name), text);
  write("tools.ts", TOOLS);
  write("countersign.yaml", policy);
  const cli = (...args) => runCli(args, { cwd });
  const token = async (...args) => JSON.parse((await cli("token", "create", "--json", ...args)).stdout);
  return { cwd, policy, write, cli, token };
}

test("two nodes start together: one shows an admin token, it pays once on either, and the log holds no secret", async () => {
  const { cwd, token } = project();
  const nodes = await Promise.all([startServe(cwd), startServe(cwd)]);
  expect(nodes[0].url).toMatch(/^http:\/\/127\.0\.0\.1:/);
  const shown = nodes.flatMap(({ adminToken }) => adminToken ?? []);
  expect(shown).toHaveLength(1);

  const made = await token("--id", "bot", "--kind", "agent");
  const agent = callerOf(nodes[0].url, made.token, { "x-request-id": "trace-1" });
  const { actionId, digest } = await agent.propose("pay", { card: CARD });
  await agent.propose("invented-by-a-model");
  await agent.get(`/${made.token}?token=${made.token}`);
  const admins = nodes.map(({ url }) => callerOf(url, shown[0]));
  const { text: metrics } = await admins[0].get("/metrics");
  for (const line of [
    'verdicts_total{verdict="ask"} 1',
    'verdicts_total{verdict="deny"} 1',
    'actions{status="pending"} 1',
  ])
    expect(metrics).toContain(line);
  expect(metrics).toMatch(/oldest_pending_seconds [\d.]*[1-9]/);
  expect(metrics).toMatch(/commit_seconds_count [1-9]/);
  expect(metrics).not.toContain("invented");

  const answers = await Promise.all(admins.map((admin) => admin.post(`/v1/actions/${actionId}/approve`, { digest })));
  expect(answers.map(({ body }) => body.status)).toEqual(["executed", "executed"]);
  expect(readFileSync(join(cwd, "paid"), "utf8")).toBe("x");

  for (const { child } of nodes) child.kill("SIGTERM");
  const ends = await Promise.all(nodes.map(({ done }) => done));
  expect(ends.map(({ code }) => code)).toEqual([0, 0]);
  const lines = ends[0].stderr
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line));
  expect(lines).toContainEqual(
    expect.objectContaining({ requestId: "trace-1", route: "propose", status: 200, token: made.handle }),
  );
  for (const secret of [CARD, made.token, shown[0]]) expect(ends[0].stderr + ends[1].stderr).not.toContain(secret);
  expect((await startServe(cwd)).adminToken).toBeUndefined();
});

test("SIGTERM lets a running action finish and answer, and ends streams", async () => {
  const { cwd, token, write } = project();
  const [node, made] = await Promise.all([startServe(cwd), token("--id", "bot", "--kind", "agent")]);
  const agent = callerOf(node.url, made.token);
  const stream = agent.get("/v1/events/stream");
  await node.shown('"route":"streamEvents"');
  const running = agent.propose("slow");
  await node.shown("slow has begun");
  node.child.kill("SIGTERM");
  expect((await stream).status).toBe(200);
  write("go", "");
  expect(await running).toMatchObject({ status: "executed", result: "done" });
  expect((await node.done).code).toBe(0);
});

test("a tool that outlasts --grace does not keep the server from stopping, and fails its exit", async () => {
  const { cwd, token } = project();
  const [node, made] = await Promise.all([
    startServe(cwd, ["--grace", "100ms"]),
    token("--id", "bot", "--kind", "agent"),
  ]);
  const running = callerOf(node.url, made.token)
    .propose("slow")
    .catch(() => "no answer");
  await node.shown("slow has begun");
  node.child.kill("SIGTERM");
  expect(await running).toBe("no answer");
  expect(await node.done).toMatchObject({ code: 1, stderr: expect.stringContaining('"stopped"') });
});

test("the policy is reloaded when its file changes, and a broken one is not", async () => {
  const { cwd, policy, write } = project();
  const node = await startServe(cwd);
  const tools = async () => (await callerOf(node.url, node.adminToken).get("/v1/tools")).body.map(({ name }) => name);
  write("countersign.yaml", `${policy}allowlist: [pay]\n`);
  await until(async () => expect(await tools()).toEqual(["pay"]));
  write("countersign.yaml", `${policy}alowlist: []\n`);
  await node.shown("not reloaded");
  expect(await tools()).toEqual(["pay"]);
});

test("a port that is taken is a usage error, and does not use up the first token", async () => {
  const { url } = await startServe(project().cwd);
  const { cli } = project();
  expect(await cli("serve", "--port", new URL(url).port)).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringMatching(/EADDRINUSE.*choose another with --port/),
  });
  expect(JSON.parse((await cli("token", "list", "--json")).stdout)).toEqual({ tokens: [] });
});

test("tokens are created, listed and revoked", async () => {
  const { cli, token } = project();
  const ann = ["--id", "ann", "--kind", "approver"];
  const first = await token(...ann, "--role", "finance", "--role", "legal", "--expires", "90d");
  expect(first).toMatchObject({ tenant: "default", roles: ["finance", "legal"], expiresAt: expect.any(String) });
  const second = await cli("token", "create", ...ann, "--tenant", "acme");
  expect(second.stdout).toMatch(/^cs_[\w-]{43}\n$/);

  const refused = await Promise.all([
    cli("token", "create", ...ann, "--expires", "90"),
    cli("token", "create", ...ann, "--tenant", ""),
    cli("token", "revoke", "ann"),
    cli("token", "revoke", "bea"),
  ]);
  expect(refused.map(({ code }) => code)).toEqual([2, 2, 2, 1]);
  expect((await cli("token", "revoke", first.handle)).stdout).toContain("Revoked");
  const { stdout } = await cli("token", "list");
  expect(stdout).toMatch(/finance,legal .* revoked\n.* acme .* never +active\n$/);
  expect(stdout).not.toContain("cs_");
});

test.each([[[]], [["--json"]]])(
  "with stdout redirected, serve %j prints only the path of the admin token",
  async (flags) => {
    const { cwd } = project();
    const { child, done, shown } = startCli(["serve", "--port", "0", ...flags], { cwd });
    await shown("admin-tok_");
    child.kill("SIGTERM");
    const { stdout, stderr } = await done;
    const [file] = /\/[^\s"]*admin-tok_\w+/.exec(stdout.replace(/http:[^\s"]+/, ""));
    const token = readFileSync(file, "utf8").trim();
    expect(stdout + stderr).not.toContain(token);
    expect(statSync(file).mode & 0o777).toBe(0o600);
    expect(readFileSync(join(dirname(file), ".gitignore"), "utf8")).toBe("*\n");
    const { url } = await startServe(cwd);
    expect((await callerOf(url, token).get("/v1/me")).body.kind).toBe("admin");
  },
);

test("if the token's file cannot be written, serve leaves no token in force, and says how to make one", async () => {
  const { cwd, cli } = project();
  symlinkSync("nowhere/at/all", join(cwd, ".countersign"));
  const { shown, adminToken } = await startServe(cwd);
  await shown("countersign token create");
  expect(adminToken).toBeUndefined();
  expect(JSON.parse((await cli("token", "list", "--json")).stdout).tokens).toMatchObject([{ state: "revoked" }]);
});

test("serve says how to sign in: to an approver at its first start, and later to one who lost the token", async () => {
  const { cwd, write, token } = project();
  write("tools.ts", "export default [];");
  await token("--id", "lee", "--kind", "approver");
  for (const advice of ["Sign in with your approver's token, or", "run: countersign token create"]) {
    const { child, done, shown } = startCli(["serve", "--port", "0"], { cwd });
    await shown("Sign in");
    child.kill("SIGTERM");
    const { stdout, stderr } = await done;
    expect(stdout).toContain(advice);
    expect(stderr).toContain("To have it run calls, name the file");
  }
});

test("a terminal is shown the admin token, no file holds it, and no request scrolls it away", async (context) => {
  const version = spawnSync("script", ["--version"], { encoding: "utf8" }).stdout ?? "";
  skipWithout(context, "script from util-linux", version.includes("util-linux"));
  const { cwd, write } = project();
  const port = await freePort();
  const line = `exec "${process.execPath}" "${CLI}" serve --port ${port}`;
  const { shown, type, done } = startProcess("script", ["-qec", line, "/dev/null"], { cwd });
  await shown("  cs_");
  const refused = await fetch(`http://127.0.0.1:${port}/v1/me`, { headers: { authorization: "Bearer cs_lost" } });
  expect((await refused.json()).detail).toContain("countersign token create");
  write("countersign.yaml", "alowlist: []");
  await shown("not reloaded");
  type("\x03");
  expect((await done).stdout).not.toMatch(/"level"|request/);
  expect(existsSync(join(cwd, ".countersign"))).toBe(false);
});

test("a gate that was not awaited is named as the cause", async () => {
  await expect(serve(Promise.resolve({}), { port: 0 })).rejects.toThrow("Is an await missing?");
});
