// Uses a gate and its handler, and then tells what the process does while no call is under way.
import { createHook } from "node:async_hooks";
import { once } from "node:events";
import { setImmediate as nextTurn, setTimeout as sleep } from "node:timers/promises";
import { createGate } from "countersign";
import { createHandler } from "countersign/server";

const timers = new Set();
const types = new Map();
const woken = new Set();
createHook({
  init(id, type, _trigger, resource) {
    if (type === "Timeout") timers.add(resource);
    if (/^(Timeout|Immediate|TCP|TLS|FSREQ)/.test(type)) types.set(id, type);
  },
  before(id) {
    if (types.has(id)) woken.add(types.get(id));
  },
}).enable();

const tools = [{ name: "pay", input: { type: "object" }, tier: 3, execute: () => sleep(20) }];
const gate = await createGate({ ...JSON.parse(process.argv[2]), tools });
const handler = await createHandler(gate);
gate.on("held", () => {});
const { actionId } = await gate.propose({ session: "s", tool: "pay", args: { amount: 1 } });
await gate.wait(actionId, { timeoutMs: 150 });
await gate.approve(actionId, { by: "lee" });
await gate.recover({ timeoutMs: 60_000 });
await handler.fetch(new Request("http://localhost/healthz"));
await gate.wait(actionId);

const delays = [...timers].filter((timer) => !timer._destroyed).map((timer) => timer._idleTimeout);
// A store looks at its queue once more, in the same turn of the event loop.
await nextTurn();
woken.clear();
process.send("idle");
// A starved process reads a waiting message before it runs an overdue timer, so it reports a turn later.
await once(process, "message");
process.send("awake");
await once(process, "message");
process.send({ delays, woken: [...woken] });
