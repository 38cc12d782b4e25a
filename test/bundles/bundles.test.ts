// One file, so that the package is packed and installed once. Every bundle runs far from its sources and node_modules.
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";
import { afterAll, beforeAll, beforeEach, describe, expect, onTestFinished, test } from "vitest";
import { openPage } from "../inbox/support.js";
import { startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { clientProgram, freePort, freshLedger, POSTGRES_BIN, startPostgres } from "../support/postgres.js";
import { ROOT, skipWithout } from "../support/shared.js";
import { exec, install } from "./application.js";

const WORK = mkdtempSync(join(tmpdir(), "countersign-bundles-"));
const APP = join(WORK, "app");
let postgres: Awaited<ReturnType<typeof startPostgres>>;

beforeAll(async () => {
  if (POSTGRES_BIN) [postgres] = await Promise.all([startPostgres(), install(APP)]);
}, 600_000);
beforeEach((context) => skipWithout(context, "PostgreSQL", POSTGRES_BIN));
afterAll(() => {
  postgres?.remove();
  rmSync(WORK, { recursive: true, force: true });
});

const CORE = {
  statuses: ["executed", "denied", "invalid"],
  afterRequest: "unknown",
  server: {
    files: ["200 image/svg+xml", "200 text/css", "200 text/javascript"],
    denied: 1,
    metrics: true,
    openapi: 200,
  },
  agent: expect.stringContaining("npm install @anthropic-ai/sdk"),
  verified: true,
  loadedSqlite: false,
};
const FRAMEWORKS = {
  ai: "executed: paid 40 in ai",
  langchain: "executed: paid 40 in langchain",
  agents: "executed: paid 40 in agents",
  refused: expect.stringMatching(/^failed: .*Its own schema refused/),
  misshapen: expect.stringMatching(/^unknown: .*broke its outputSchema/),
  spans: ["countersign.propose", "execute_tool pay"],
};
const NO_POLICY = { code: "invalid_policy", message: expect.stringMatching(/no countersign.yaml .* is bundled/) };
const NO_DRIVER = { code: "store_unavailable", message: expect.stringMatching(/Mark better-sqlite3\S* as external/) };
const NO_LEDGER = { code: "store_unavailable", message: expect.stringContaining("default ledger is not opened") };

describe.for([
  ["esm", "main.mjs"],
  ["cjs", "main.cjs"],
])("esbuild to %s, minified", ([format, file]) => {
  /** Resolves to the bundle's folder, and a way to run one of the program's checks there. */
  async function bundle(program, options = {}) {
    const folder = scratch();
    const contents = `import * as checks from "./app/checks/${program}";
      checks[process.argv[2]](process.argv[3])
        .catch(({ code, message }) => ({ code, message }))
        .then((answer) => console.log(JSON.stringify(answer)));`;
    const { warnings } = await build({
      stdin: { contents, resolveDir: APP },
      outfile: join(folder, file),
      bundle: true,
      platform: "node",
      format,
      minify: true,
      ...options,
    });
    expect(warnings).toEqual([]);
    return { folder, check: async (...args) => JSON.parse(await exec(folder, process.execPath, file, ...args)) };
  }

  test("the gate, server and inbox run on PostgreSQL with no setting, and nothing is guessed", async () => {
    const { folder, check } = await bundle("core.js");
    expect(await check("core", freshLedger(postgres.url))).toEqual(CORE);

    writeFileSync(join(folder, "package.json"), "{}");
    expect(await check("defaultLedger")).toEqual(NO_LEDGER);
    expect(await check("defaultPolicy", freshLedger(postgres.url))).toEqual(NO_POLICY);
    writeFileSync(join(folder, "countersign.yaml"), "allowlist: []");
    expect(await check("defaultPolicy", freshLedger(postgres.url))).toBe("denied");
    expect(await check("core", "ledger.db")).toEqual(NO_DRIVER);
  });

  test("SQLite runs with its driver marked external", async () => {
    const drivers = ["better-sqlite3", "better-sqlite3-node20"];
    const { folder, check } = await bundle("core.js", { external: drivers });
    mkdirSync(join(folder, "node_modules"));
    for (const name of drivers) symlinkSync(join(ROOT, "node_modules", name), join(folder, "node_modules", name));
    expect(await check("core", freshLedger(postgres.url))).toEqual(CORE);
    expect(await check("core", "ledger.db")).toEqual({ ...CORE, loadedSqlite: true });
  });

  test("the three adapters run, and a registered tracer gets their spans", async () => {
    // The frameworks' own CommonJS dependencies need this in an ES module.
    const js = 'import { createRequire } from "node:module"; const require = createRequire(import.meta.url);';
    const { check } = await bundle("frameworks.js", format === "esm" ? { banner: { js } } : {});
    expect(await check("frameworks", freshLedger(postgres.url))).toEqual(FRAMEWORKS);
  });
});

test("a bundled copy of the package and an installed one share a gate", async () => {
  const contents = 'export * from "countersign/ai-sdk"; export * from "countersign/server";';
  const outfile = join(APP, "copy.cjs");
  await build({ stdin: { contents, resolveDir: APP }, outfile, bundle: true, platform: "node" });
  const program = `import { tool } from "ai";
    import { createGate, currentAction } from "countersign/ai-sdk";
    import { z } from "zod";
    import copy from "./copy.cjs";
    const gate = await createGate({ store: process.argv[1], policy: {} });
    const pay = tool({ inputSchema: z.object({}), execute: () => currentAction().session });
    const tools = copy.gateTools(gate, { session: "chat", tools: { pay } });
    const { outcome } = await tools.pay.execute({}, { toolCallId: "call_1", messages: [] }).catch((error) => error);
    const handler = await copy.createHandler(gate, { authenticate: () => ({ id: "lee", kind: "approver" }) });
    const body = JSON.stringify({ digest: outcome.digest });
    const headers = { "content-type": "application/json" };
    await handler.fetch(new Request(\`http://localhost/v1/actions/\${outcome.actionId}/approve\`, { method: "POST", headers, body }));
    const { status, result } = await gate.wait(outcome.actionId, { timeoutMs: 10_000 });
    console.log(status, result);
    await handler.close();
    await gate.close();`;
  const args = ["--input-type=module", "--eval", program, freshLedger(postgres.url)];
  expect(await exec(APP, process.execPath, ...args)).toBe("executed chat\n");
});

describe("the Next.js example's standalone output", () => {
  const OUTPUT = join(WORK, "output");
  const SECRETS = { CUSTOMER_PASSWORD: "a customer's", FINANCE_PASSWORD: "finance's own", CRON_SECRET: "scheduler" };
  let printed = "";
  let url = "";

  beforeAll(async () => {
    if (!POSTGRES_BIN) return;
    printed = await exec(APP, "npm", "run", "build");
    await clientProgram("psql", "-Xf", join(APP, "schema.sql"), postgres.url);
    renameSync(join(APP, ".next/standalone"), OUTPUT);
    renameSync(APP, `${APP}-moved`);
    url = `http://localhost:${await freePort()}`;
    return () => renameSync(`${APP}-moved`, APP);
  }, 600_000);

  /** Resolves to a function that kills it. */
  async function start() {
    const env = { ...SECRETS, DATABASE_URL: postgres.url, HOSTNAME: "127.0.0.1", PORT: new URL(url).port };
    const server = startProcess(process.execPath, ["server.js"], {
      cwd: OUTPUT,
      env: { ...env, NEXT_TELEMETRY_DISABLED: "1" },
    });
    const kill = () => server.child.kill("SIGKILL") && server.done;
    onTestFinished(kill);
    await server.shown("Ready");
    return kill;
  }

  async function signIn(context, name, password) {
    const page = await openPage(context, url);
    await page.goto(url);
    await page.getByLabel("Name").fill(name);
    await page.getByLabel("Password").fill(password);
    await page.button("Sign in").click();
    return page;
  }

  async function say(page, text, answer) {
    await page.getByLabel("Message").fill(text);
    await page.button("Send").click();
    await page.sees(answer);
  }

  const recover = (secret) => fetch(`${url}/api/recover`, { headers: { authorization: `Bearer ${secret}` } });
  const check = async (name, store) =>
    (await fetch(`${url}/checks`, { method: "POST", body: JSON.stringify({ name, store }) })).json();

  test("is built with no warning, and holds the policy and no sources", () => {
    expect(printed).not.toMatch(/warning/i);
    expect(readdirSync(OUTPUT).sort()).toEqual([
      ".next",
      "countersign.yaml",
      "node_modules",
      "package.json",
      "server.js",
    ]);
  });

  test("a customer confirms, the server is killed, and finance's approval in a new one refunds once", async (context) => {
    const kill = await start();
    const customer = await signIn(context, "customer", SECRETS.CUSTOMER_PASSWORD);
    await say(customer, "Refund order B1, which is not mine", "I cannot refund that order");
    await say(customer, "Order A1 arrived broken", "Once you have confirmed that refund");
    await customer.sees("Refund $140.00 for order A1");
    expect(await customer.evaluate(async () => (await fetch("/inbox/v1/events")).status)).toBe(403);
    await customer.button("Confirm").click();
    await customer.sees("Confirmed. Our finance team will look at it.");
    expect(await postgres.query("SELECT count(*) FROM refunds")).toBe("0");
    await kill();

    await start();
    const finance = await signIn(context, "finance", SECRETS.FINANCE_PASSWORD);
    await finance.getByRole("link", { name: "Refunds to approve" }).click();
    await finance.getByRole("link", { name: /Refund \$140.00 for order A1/ }).click();
    await finance.button("Approve").click();
    await finance.confirmButton("Approve and run").click();
    await finance.sees("Done. It ran.");

    // The open inbox learns of a new request, which is not finance's to approve until the customer confirms.
    await say(customer, "A2 is cracked", "A2 is cracked");
    await finance.getByRole("link", { name: /Refund \$35.00 for order A2/ }).click();
    await finance.sees("It is not your turn yet");
    expect(await finance.button("Approve").count()).toBe(0);
    await customer.button("Decline").click();
    await customer.sees("You declined that refund.");
    await finance.sees("Rejected by customer");

    await say(customer, "What about A1?", "That order has been refunded.");
    await customer.reload();
    await customer.getByRole("listitem").filter({ hasText: "A1" }).getByText("Refunded").waitFor();
    expect(await (await recover(SECRETS.CRON_SECRET)).json()).toEqual({ ran: 0, expired: 0, reconciled: 0 });
    expect(await postgres.query("SELECT order_id FROM refunds")).toBe("A1");
  });

  test("nobody gets in without their secret", async (context) => {
    await start();
    await (await signIn(context, "finance", SECRETS.CUSTOMER_PASSWORD)).sees("The name or the password is wrong.");
    const answers = [recover(""), fetch(`${url}/api/chat`, { method: "POST" }), fetch(`${url}/inbox/v1/actions`)];
    expect((await Promise.all(answers)).map(({ status }) => status)).toEqual([401, 401, 401]);
  });

  test("every part runs in it, on either store", async () => {
    await start();
    expect(await check("core", freshLedger(postgres.url))).toEqual(CORE);
    expect(await check("frameworks", freshLedger(postgres.url))).toEqual(FRAMEWORKS);
    // Next.js copies only the driver that needs Node 22.14.
    const onSqlite = Number(process.versions.napi) >= 10 ? { ...CORE, loadedSqlite: true } : NO_DRIVER;
    expect(await check("core", join(scratch(), "ledger.db"))).toEqual(onSqlite);
    expect(await check("defaultLedger")).toEqual(NO_LEDGER);
  });

  test("without its policy file no gate opens, until the file is back", async () => {
    const policy = join(OUTPUT, "countersign.yaml");
    renameSync(policy, `${policy}.away`);
    try {
      await start();
      expect(await check("defaultPolicy", freshLedger(postgres.url))).toEqual(NO_POLICY);
      expect((await recover(SECRETS.CRON_SECRET)).status).toBe(500);
    } finally {
      renameSync(`${policy}.away`, policy);
    }
    expect((await recover(SECRETS.CRON_SECRET)).status).toBe(200);
  });
});
