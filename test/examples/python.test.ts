import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, readFileSync } from "node:fs";
import { createServer, request as forward } from "node:http";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { parse } from "yaml";
import { createToken, serve } from "../../src/server/index.js";
import { startServe, until } from "../server/support.js";
import { startProcess } from "../support/cli.js";
import { openGate, scratch } from "../support/gates.js";
import { ROOT, skipWithout } from "../support/shared.js";

const FOLDER = join(ROOT, "examples/python");
const POLICY = parse(readFileSync(join(FOLDER, "countersign.yaml"), "utf8"));
const HAS_PYTHON = spawnSync("python3", ["--version"]).status === 0;
// The client counts its lease in real time, so only a test that waits for renewals has a short one.
const LEASE_MS = 600_000;

beforeEach((context) => skipWithout(context, "python3", HAS_PYTHON));

// With -S, no installed package can be imported.
const python = (args, env) =>
  startProcess("python3", ["-S", "-B", ...args], { cwd: scratch(), env: { PYTHONPATH: FOLDER, ...env } });

function startWorker(env, conduct = "returns", order = "A1", amount = 10) {
  const worker = python([join(import.meta.dirname, "python-worker.py"), conduct, order, String(amount)], env);
  const ended = worker.done.then(({ stdout, ...rest }) => ({
    ...rest,
    ...JSON.parse(/^\{.*/m.exec(stdout)?.[0] ?? "{}"),
    runs: stdout.match(/^ran .*/gm) ?? [],
  }));
  return { ...worker, ended };
}

const firstWith = (gate, status) =>
  until(async () => {
    const [action] = (await gate.list({ status })).actions;
    expect(action).toBeDefined();
    return action;
  });

test("against `countersign serve` with no module: the example, a race, and a kill", async () => {
  const cwd = scratch();
  copyFileSync(join(FOLDER, "countersign.yaml"), join(cwd, "countersign.yaml"));
  const { url } = await startServe(cwd);
  let ahead = 0;
  const clock = { now: () => Date.now() + ahead };
  const gate = await openGate({ tools: [], policy: POLICY, store: join(cwd, ".countersign/ledger.db"), clock });
  const env = { URL: url, AGENT: (await createToken(gate, { id: "bot", kind: "agent" })).token };

  const example = python([join(FOLDER, "main.py")], env);
  const { id, digest } = await firstWith(gate, "pending");
  await gate.approve(id, { by: "lead", digest, args: { order: "B2", amount: 90 } });
  const { stdout, stderr } = await example.done;
  expect(stdout.match(/(?<=^\[)\w+/gm), stderr).toEqual(["executed", "duplicate", "failed", "executed"]);
  expect(stdout.match(/Paying \d+ for \w+/g)).toEqual(["Paying 40 for A1", "Paying 90 for B2"]);

  // All of them wait on one held action, so the approval starts their claims together.
  const relay = await startRelay(url);
  const racers = [1, 2, 3, 4].map(() => startWorker({ ...env, URL: relay.url }, "returns", "C3", 100));
  await until(() => expect(relay.count("outcome")).toBeGreaterThanOrEqual(racers.length));
  await gate.approve((await firstWith(gate, "pending")).id, { by: "lead" });
  const endings = await Promise.all(racers.map(({ ended }) => ended));
  expect(endings).toMatchObject(racers.map(() => ({ status: "executed", result: { attempt: 1 } })));
  expect(endings.flatMap(({ runs }) => runs)).toEqual(["ran C3 100"]);

  const doomed = startWorker(env, "waits", "D4");
  await doomed.shown("ran D4");
  doomed.child.kill("SIGKILL");
  await doomed.ended;
  ahead = 31_000;
  expect(await firstWith(gate, "unknown")).toMatchObject({ code: "lease_lapsed", claimedBy: "bot" });
  expect(await startWorker(env, "returns", "D4").ended).toMatchObject({ status: "unknown", runs: [] });
});

/** Passes requests on. `faults` gives each route's next requests a step: "request" or "answer" is what gets lost. */
async function startRelay(target, faults = {}) {
  const routes = [];
  const server = createServer((request, response) => {
    const route = /(\w+)(\?.*)?$/.exec(request.url)[1];
    routes.push(route);
    const fault = faults[route]?.shift();
    if (fault === "request") return void request.socket.destroy();
    const headers = { ...request.headers, host: new URL(target).host };
    const onward = forward(target + request.url, { method: request.method, headers }, async (answer) => {
      if (typeof fault === "function") await fault();
      if (fault === "answer") request.socket.destroy();
      else answer.pipe(response.writeHead(answer.statusCode, answer.headers));
    });
    request.pipe(onward.on("error", () => request.socket.destroy()));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const count = (route) => routes.filter((each) => each === route).length;
  return { url: `http://127.0.0.1:${server.address().port}`, routes, count };
}

/** A server whose clock moves only with `pass`, behind a relay. */
async function openSite({ faults = {}, settings = {}, leaseMs = LEASE_MS } = {}) {
  let now = Date.now();
  const policy = { ...POLICY, tools: { refund: { ...POLICY.tools.refund, ...settings } } };
  const gate = await openGate({ tools: [], policy, leaseMs, clock: { now: () => now } });
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close({ timeoutMs: 200 }));
  const relay = await startRelay(server.url, faults);
  const env = { URL: relay.url, AGENT: (await createToken(gate, { id: "bot", kind: "agent" })).token };
  const pass = (ms) => {
    now += ms;
  };
  return { gate, relay, env, pass };
}

test.each([
  ["declines", { status: "failed", detail: expect.stringContaining("No such order.") }, 0],
  ["raises", { status: "unknown", detail: expect.stringContaining("KeyError") }, 0],
  ["exits", { status: "unknown", detail: expect.stringContaining("SystemExit") }, 3],
  ["gives a generator", { status: "unknown", detail: expect.stringContaining("must finish") }, 0],
  ["gives a set", { status: "executed" }, 0],
  ["gives too much", { status: "executed" }, 0],
])("a function that %s is recorded truthfully", async (conduct, recorded, exitCode) => {
  const { gate, env } = await openSite();
  const worker = startWorker(env, conduct);
  const { code, stderr } = await worker.done;
  expect(code, stderr).toBe(exitCode);
  expect((await gate.list()).actions).toMatchObject([{ ...recorded, claimedBy: "bot" }]);
});

test("after its claim's answer is lost, it neither runs the function nor claims again, even if retrySafe", async () => {
  const { gate, relay, env, pass } = await openSite({ faults: { claim: ["answer"] }, settings: { retrySafe: true } });
  const worker = startWorker(env);
  await until(() => expect(relay.count("outcome")).toBe(2));
  pass(LEASE_MS);
  await firstWith(gate, "unknown");
  expect(await worker.ended).toMatchObject({ status: "unknown", runs: [] });
  expect(relay.count("claim")).toBe(1);
  expect(await startWorker(env).ended).toMatchObject({ status: "executed", result: { attempt: 2 } });
});

test("lost proposals, a claim that never arrived and lost settlements end in one run", async () => {
  const faults = { actions: ["answer"], claim: ["request"], settle: ["request", "answer"] };
  const { gate, relay, env } = await openSite({ faults });
  expect(await startWorker(env).ended).toMatchObject({ status: "executed", runs: ["ran A1 10"] });
  expect(relay.routes.filter((route) => route !== "renew").join(" ")).toBe(
    "actions actions claim outcome outcome claim settle settle settle",
  );
  expect((await gate.events()).map(({ type }) => type)).toEqual(["proposed", "started", "executed"]);
});

test("if no settlement gets through, the error says how the action ended", async () => {
  const { env } = await openSite({ faults: { settle: ["request", "request"] } });
  const { stderr, runs } = await startWorker({ ...env, RETRIES: "1" }).ended;
  expect([stderr, runs.length]).toEqual([expect.stringContaining("ended as executed, which may not be on record"), 1]);
});

test("a claim that comes after its lease is given back unused", async () => {
  const late = () => new Promise((resolve) => setTimeout(resolve, 100));
  const { env } = await openSite({ faults: { claim: [late] }, leaseMs: 50 });
  expect(await startWorker(env).ended).toMatchObject({ status: "failed", runs: [] });
});

test("it renews past its lease, learns when the claim is lost, and still reports its success", async () => {
  const faults = { renew: [] };
  const leaseMs = 4000;
  const { gate, env, pass } = await openSite({ faults, leaseMs });
  const statuses = [];
  const passing = (ms) => async () => {
    pass(ms);
    statuses.push((await gate.list()).actions[0].status);
  };
  faults.renew.push(passing(leaseMs - 1), "request", passing(leaseMs - 1), passing(leaseMs));
  expect(await startWorker(env, "waits until lost").ended).toMatchObject({ status: "executed" });
  expect(statuses).toEqual(["running", "running", "unknown"]);
});

test("it runs nothing that is held, rejected or paused, and goes on after a resume", async () => {
  const { gate, relay, env } = await openSite();
  const held = await startWorker({ ...env, WAIT: "0" }, "returns", "A1", 100).ended;
  expect(held).toMatchObject({ status: "pending", runs: [] });
  await gate.reject(held.actionId, { by: "lead" });
  expect(await startWorker(env, "returns", "A1", 100).ended).toMatchObject({ status: "rejected", runs: [] });

  const worker = startWorker(env, "returns", "B2", 100);
  const { id } = await firstWith(gate, "pending");
  await gate.pause({ by: "lead" });
  await gate.approve(id, { by: "lead" });
  await until(() => expect(relay.count("claim")).toBeGreaterThan(1));
  expect((await gate.get(id)).status).toBe("approved");
  await gate.resume({ by: "lead" });
  expect(await worker.ended).toMatchObject({ status: "executed", runs: ["ran B2 100"] });
});

test("a wrong token and an async function are refused at once, with the cause", async () => {
  const { relay, env } = await openSite();
  const { stderr, runs } = await startWorker({ ...env, AGENT: "cs_wrong" }).ended;
  expect([stderr, runs, relay.routes]).toEqual([expect.stringMatching(/CountersignError: .*token/), [], ["actions"]]);
  const program = `import countersign\n@countersign.Gate("${relay.url}", "cs_x").tool("refund")\nasync def f(claim): ...`;
  expect((await python(["-c", program]).done).stderr).toContain("cannot be async");
});
