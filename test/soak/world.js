// The soak's tools and policy, and the two records that it keeps outside the ledger.
import { appendFileSync, existsSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { createGate, defineTool, OutcomeUnknownError, ToolError } from "countersign";

const TOOLS = ["refund", "charge", "wire", "book", "ship", "remit"];
const BANK_TOOLS = ["payout", "transfer"];
export const LIMITS = [
  { name: "refunds", tool: "refund", sum: "args.amount", max: 120, per: "session" },
  { name: "wires", tool: "wire", max: 4, per: "session", window: "24h" },
  { name: "shipments", tool: "ship", max: 3, per: "session" },
  { name: "remittances", tool: "remit", sum: "args.amount", max: 150, per: "session" },
];
export const TIMEOUT_MS = 4000;
/** A remittance of this amount is accepted, and then bounces. */
const BOUNCES = 20;
const ITEMS_PER_SESSION = 8;
const EFFECTS_PER_SESSION = 16;

/** A kill can cut the last line short. Such a line was never written. */
export function readLines(path) {
  const lines = existsSync(path) ? readFileSync(path, "utf8").split("\n").slice(0, -1) : [];
  return lines.map((line) => JSON.parse(line));
}

export function addLine(path, value) {
  appendFileSync(path, `${JSON.stringify(value)}\n`);
}

export function effectsOf({ folder }, tool, item) {
  return readLines(join(folder, "effects", `${tool}-${item}`));
}

export function webhooksOf({ folder }, session) {
  return readLines(join(folder, "webhooks", session));
}

export function addEffect({ folder }, effect) {
  addLine(join(folder, "effects", `${effect.tool}-${effect.item}`), effect);
  appendFileSync(join(folder, "progress"), ".");
}

/** Numbers from 0 up to 1. */
export function seeded(seed) {
  let state = seed >>> 0;
  return () => {
    state = (state + 0x9e3779b9) >>> 0;
    const mixed = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    return (Math.imul(mixed ^ (mixed >>> 13), 0xc2b2ae35) >>> 0) / 2 ** 32;
  };
}

/** `wrongReconcile` makes `refund` lose every answer and deny every payment, to show that the soak notices. */
export function worldOf(setting, name, random, bankTools = []) {
  const { folder, tenant, wrongReconcile } = setting;
  const note = (entry) => addLine(join(folder, "journals", name), entry);
  const hasEffect = (tool, args, id) => effectsOf(setting, tool, args.item).some((effect) => effect.id === id);

  // Only `charge` is given an outside system that drops a repeated idempotency key. The rest act on every call.
  async function act(tool, args, { idempotencyKey: id, session }) {
    const start = performance.now();
    note({ step: "called", id });
    try {
      await sleep(random() * 15);
      // A starved process must not act after its timeout, or `not_executed` would not stay true.
      if (random() < 0.03 || performance.now() - start > TIMEOUT_MS / 2) throw new ToolError("Declined.");
      if (tool !== "charge" || !hasEffect(tool, args, id)) {
        addEffect(setting, { tool, ...args, session, id });
        note({ step: "acted", id });
      }
      await sleep(random() * 15);
      if (random() < 0.1 || (wrongReconcile && tool === "refund"))
        throw new OutcomeUnknownError("The answer was lost.");
      return { receipt: id };
    } finally {
      note({ step: "returned", id });
    }
  }

  // Its webhook can be delivered from the moment that it is filed, which is before the gate hears of the acceptance.
  async function remit(args, ctx) {
    const ending =
      args.amount === BOUNCES ? { status: "failed" } : { status: "executed", result: await act("remit", args, ctx) };
    addLine(join(folder, "webhooks", ctx.session), { id: ctx.actionId, ...ending });
    await sleep(random() * 30);
    return defer(ctx);
  }
  const defer = (ctx) => ctx.defer({ within: "2s", ref: `ref-${ctx.actionId}` });

  const journalled = (execute) => (args, ctx) => {
    note({ step: "called", id: ctx.actionId });
    return execute(args, ctx).finally(() => note({ step: "returned", id: ctx.actionId }));
  };

  const input = { type: "object", properties: { item: { type: "string" }, amount: { type: "number" } } };
  // Callers approve whatever is held, and no item is ever wanted twice, so a repeat is blocked and not asked about.
  const tool = (name, fields) =>
    defineTool({
      name,
      input,
      tier: 3,
      repeat: "block",
      timeout: TIMEOUT_MS,
      execute: (args, ctx) => act(name, args, ctx),
      ...fields,
    });
  const tools = [
    tool("refund", {
      key: ({ item }) => item,
      reconcile: (args, { idempotencyKey: id }) =>
        hasEffect("refund", args, id) && !wrongReconcile
          ? { status: "executed", result: { receipt: id } }
          : { status: "not_executed" },
    }),
    tool("charge", { retrySafe: true }),
    tool("wire", { tier: 4 }),
    tool("book", { undo: (args, _result, ctx) => act("unbook", args, ctx) }),
    tool("ship", { external: true, execute: undefined, key: ({ item }) => item }),
    tool("remit", {
      key: ({ item }) => item,
      execute: remit,
      reconcile(args, ctx) {
        if (!hasEffect("remit", args, ctx.actionId)) return { status: "not_executed" };
        return random() < 0.3 ? defer(ctx) : { status: "executed", result: { receipt: ctx.actionId } };
      },
    }),
    ...bankTools.map(({ execute, ...fields }) => tool(fields.name, { ...fields, execute: journalled(execute) })),
  ];
  const policy = { name: tenant, rules: [{ then: "allow" }], limits: LIMITS, recovery: { backoff: "10ms" } };
  return { note, act, tools, policy };
}

export function openWorld(setting, name, random, bankTools = [], isLoaded = (_tool) => true) {
  const { note, act, tools, policy } = worldOf(setting, name, random, bankTools);
  const { store, clock } = setting;
  return { note, act, opening: createGate({ tools: tools.filter(isLoaded), policy, store, clock, leaseMs: 1000 }) };
}

/** Every caller draws on the same few sessions, so that they collide. The sessions move on as effects mount. */
export function randomCall({ folder, bankPort }, random) {
  const below = (bound) => Math.floor(random() * bound);
  const session = `s${Math.floor(statSync(join(folder, "progress")).size / EFFECTS_PER_SESSION) + below(3)}`;
  const tools = bankPort ? [...TOOLS, ...BANK_TOOLS] : TOOLS;
  const tool = tools[below(tools.length)];
  const index = below(ITEMS_PER_SESSION);
  return { session, tool, args: { item: `${session}-${index}`, amount: 10 * (index + 1) } };
}
