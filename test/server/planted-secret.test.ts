import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { trace } from "@opentelemetry/api";
import { BasicTracerProvider, InMemorySpanExporter, SimpleSpanProcessor } from "@opentelemetry/sdk-trace-base";
import pg from "pg";
import { expect, inject, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { defineTool, ToolError } from "../../src/index.js";
import { runCli } from "../support/cli.js";
import { ledgerPath, scratch } from "../support/gates.js";
import { freshLedger, startPostgres } from "../support/postgres.js";
import { eventsOf, openServer, until } from "./support.js";

// Each has a core that no escaping changes, which is what the test looks for.
const ARGUMENT = "plantedArgument/é 1";
const VARIABLE = "plantedVariable/+2";
const URL_PASSWORD = "plantedPassword3";
const PLANTED = /planted(Argument|Variable|Password)/;
/** No secret. It goes wherever the secrets go, and shows that a channel was really read. */
const ORDER = "order-7731";

function leakyTools() {
  const input = z.object({ order: z.string(), card: z.string().meta({ writeOnly: true }) });
  const quote = ({ order, card }) =>
    `${order} ${card} ${encodeURIComponent(card)} ${process.env.BANK_TOKEN} ${process.env.BANK_URL}`;
  const fail = (args) => execFileSync(process.execPath, ["-e", "process.exit(1)", quote(args)], { stdio: "pipe" });
  const refuse = (args) => Promise.reject(new ToolError(quote(args), { result: [args.order, process.env.BANK_TOKEN] }));
  return [
    defineTool({ name: "pay", input, preview: quote, execute: quote, undo: fail }),
    defineTool({ name: "crash", tier: 2, input, execute: fail, reconcile: fail }),
    defineTool({ name: "refuse", tier: 2, input, execute: refuse }),
    defineTool({ name: "keyed", input, key: fail, execute() {} }),
  ];
}

async function openReceiver() {
  const bodies = [];
  const server = createServer(async (request, response) => {
    bodies.push(JSON.stringify(request.headers) + Buffer.concat(await request.toArray()));
    response.writeHead(204).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return { bodies, url: `http://127.0.0.1:${server.address().port}/` };
}

/** Makes the statement that saves a proposal time out on a lock. Resolves to the server's log. */
async function logOfLockTimeout(postgres, store, propose) {
  const client = new pg.Client({ connectionString: postgres.url });
  await client.connect();
  await client.query(`BEGIN; LOCK TABLE ${new URL(store).searchParams.get("schema")}.events IN EXCLUSIVE MODE`);
  await propose();
  await client.end();
  return readFileSync(join(postgres.folder, "log"), "utf8");
}

test("people are shown the context, and a model or an agent's token is not", async () => {
  vi.stubEnv("HOOK_SECRET", `whsec_${Buffer.alloc(32, 1).toString("base64")}`);
  const KNOWN = /plantedContext|987654|98765[0-3]/;
  const receiver = await openReceiver();
  const context = ({ order }) => {
    if (order === "down") throw new Error("No score for plantedContext");
    return { note: "plantedContext", cap: 987654 };
  };
  const input = z.object({ order: z.string() });
  const on = (order) => `args.order == '${order}'`;
  const store = ledgerPath();
  const { gate, as } = await openServer({
    store,
    tools: [defineTool({ name: "pay", tier: 2, input, context, execute() {} })],
    policy: {
      define: { note: "context.note", shout: "note + '!'" },
      rules: [
        { when: on("ask"), then: "ask", reason: `\${args.order}: \${shout}` },
        { when: `${on("broken")} && args[note] == 1`, then: "deny" },
      ],
      limits: [
        { when: on("over"), sum: "1000000", max: "context.cap", per: "tenant", window: "1h", reason: `\${note}` },
        { when: on("sum"), sum: "context.cap", max: 1975307, per: "tenant" },
        { when: on("by"), by: "args[context.note]", max: 1, per: "tenant" },
      ],
      webhooks: [{ name: "on-call", url: receiver.url, secretEnv: "HOOK_SECRET" }],
    },
  });
  const [agent, admin] = [await as("agent"), await as("admin")];
  const stream = eventsOf(await agent.open("GET", "/v1/events/stream?after=0"));
  const outcomes = [];
  for (const order of ["ask", "broken", "over", "sum", "by", "down"])
    outcomes.push(await agent.propose("pay", { order }));
  outcomes.push(await agent.propose("pay", { order: "sum" }, { session: "other" }));
  const codes = "pending rule_error limit executed rule_error context_failed limit";
  expect(outcomes.map(({ status, code }) => code ?? status).join(" ")).toBe(codes);
  const streamed = [await stream.next()];
  while (streamed.at(-1).actionId !== outcomes.at(-1).actionId) streamed.push(await stream.next());
  await until(() => expect(receiver.bodies).not.toEqual([]));

  for (const { actionId } of outcomes) {
    expect((await admin.get(`/v1/actions/${actionId}`)).body.explanation).toSatisfy((it) =>
      KNOWN.test(JSON.stringify(it)),
    );
    expect((await agent.get(`/v1/actions/${actionId}`)).text).not.toMatch(KNOWN);
  }
  const [{ actionId }] = outcomes;
  const shown = await runCli(["--store", store, "show", actionId], { cwd: scratch() });
  expect(shown.stdout).toMatch(/ask: plantedContext![\s\S]*Context[\s\S]*"cap": 987654/);
  const lists = [(await agent.get("/v1/actions")).text, (await agent.get("/v1/events")).text];
  for (const given of [outcomes, streamed, receiver.bodies, ...lists]) {
    expect(JSON.stringify(given)).toContain(actionId);
    expect(JSON.stringify(given)).not.toMatch(KNOWN);
  }
  expect((await agent.get("/v1/actions?search=plantedContext")).body.actions).toEqual([]);

  const sent = await agent.post("/v1/actions", {
    session: "s",
    tool: "pay",
    args: { order: "x" },
    context: { cap: 1 },
  });
  expect([sent.status, (await gate.list()).actions.length]).toEqual([400, outcomes.length]);
});

test("a secret in an argument, a result, an error or the environment is in nothing that leaves the gate", async () => {
  vi.stubEnv("BANK_TOKEN", VARIABLE);
  vi.stubEnv("BANK_URL", `https://shop:${URL_PASSWORD}@bank.example/`);
  vi.stubEnv("HOOK_SECRET", `whsec_${Buffer.alloc(32, 1).toString("base64")}`);
  const exporter = new InMemorySpanExporter();
  trace.setGlobalTracerProvider(new BasicTracerProvider({ spanProcessors: [new SimpleSpanProcessor(exporter)] }));
  // A server of its own, with the default settings for its log.
  const postgres = inject("postgres") && (await startPostgres({ fsync: "off" }));
  if (postgres) onTestFinished(postgres.remove);
  const store = postgres ? freshLedger(postgres.url) : ledgerPath();
  const receiver = await openReceiver();
  const [warnings, lines, messages] = [[], [], []];
  const write = (...line) => lines.push(line);
  const { gate, as } = await openServer({
    store,
    tools: leakyTools(),
    onWarning: (warning) => warnings.push(warning),
    server: { log: { info: write, warn: write, error: write } },
    policy: {
      tracing: { arguments: true },
      rules: [{ tool: "pay", then: "ask", reason: `Paying \${args.order} by \${args.card}` }],
      webhooks: [{ name: "on-call", url: receiver.url, secretEnv: "HOOK_SECRET" }],
    },
  });
  const [agent, admin] = [await as("agent"), await as("admin")];
  const notices = [];
  gate.on("held", (notice) => notices.push(notice));
  const stream = eventsOf(await admin.open("GET", "/v1/events/stream?after=0"));

  const args = { order: ORDER, card: ARGUMENT };
  const propose = async (tool, more) =>
    messages[
      messages.push(await agent.propose(tool, args, { session: ORDER, reason: `Use ${ARGUMENT}`, ...more })) - 1
    ];
  const { actionId } = await propose("pay");
  for (const tool of ["crash", "refuse", "keyed", "pya"]) await propose(tool);
  await propose("pay", { args: { order: ORDER, crad: ARGUMENT } });
  // The one place that has the secrets whole is the result, as it is handed to the tool's caller.
  const { result, ...paid } = await gate.approve(actionId, { by: "lead", note: `Checked ${ARGUMENT}` });
  expect(result).toContain(`${ARGUMENT} ${encodeURIComponent(ARGUMENT)} ${VARIABLE}`);
  messages.push(paid, await gate.undo(actionId, { by: "lead" }));
  const statuses = "pending unknown failed denied denied invalid executed unknown";
  expect(messages.map(({ status }) => status).join(" ")).toBe(statuses);

  const events = await gate.events();
  const streamed = [await stream.next()];
  while (streamed.at(-1).seq < events.at(-1).seq) streamed.push(await stream.next());
  await until(() => expect([receiver.bodies.join(), notices.length]).toEqual([expect.stringContaining("undo"), 1]));
  const cwd = scratch();
  const printed = async (...words) => (await runCli(["--store", store, ...words], { cwd })).stdout;
  const postgresLog =
    postgres && (await logOfLockTimeout(postgres, store, () => propose("refuse", { session: "late" })));

  /** What each channel gave, and something that is no secret and must be found there. */
  const channels = {
    messages: [messages, ORDER],
    events: [events, ORDER],
    "the stream of events": [streamed, ORDER],
    notices: [notices, ORDER],
    lists: [await gate.list(), ORDER],
    "lists over HTTP": [(await admin.get("/v1/actions")).text, ORDER],
    "an agent's view of its action": [(await agent.get(`/v1/actions/${actionId}`)).text, ORDER],
    "log --csv": [await printed("log", "--csv"), ORDER],
    "log --json": [await printed("log", "--json"), ORDER],
    show: [await printed("show", actionId), ORDER],
    warnings: [warnings, ORDER],
    "the server's log": [lines, actionId],
    spans: [
      exporter.getFinishedSpans().map(({ name, attributes, events, status }) => [name, attributes, events, status]),
      `\\"order\\":\\"${ORDER}`,
    ],
    metrics: [(await admin.get("/metrics")).text, 'countersign_actions{status="unknown"} 2'],
    webhooks: [receiver.bodies, ORDER],
    ...(postgres && { "PostgreSQL's log": [postgresLog, /lock timeout[\s\S]*STATEMENT: [\s\S]*\.save\(/] }),
  };
  for (const [channel, [given, control]] of Object.entries(channels)) {
    const text = typeof given === "string" ? given : JSON.stringify(given);
    expect.soft(text, channel).toMatch(control);
    expect.soft(text.match(PLANTED)?.[0], channel).toBeUndefined();
  }
});
