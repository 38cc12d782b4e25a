// How the two ledgers beside this file were written, by the source of 0.2.0:
//
//   npx jiti test/released/format-2/write.ts FOLDER
//
// Ids, salts and keys are random, so each run gives other bytes. Once released, the committed ones are never replaced.
import { join } from "node:path";
import { createGate } from "../../../src/index.js";
import { createToken, listTokens } from "../../../src/server/index.js";
import { fakeClock } from "../../../src/testing/index.js";
import { shopTools } from "../format-1/tools.js";
import { writeFixture } from "../write-fixture.js";

const policy = join(import.meta.dirname, "countersign.yaml");

async function fill(store, { privateKey, save }) {
  const clock = fakeClock("2027-01-04T09:00:00Z");
  const idempotencyKeys = {};
  const tools = shopTools({
    act(tool, { to }, { actionId, idempotencyKey }) {
      idempotencyKeys[actionId] = idempotencyKey;
      if (to === "silent") throw Object.assign(new Error("socket hang up"), { code: "ECONNRESET" });
      return { receipt: `${tool}-${Object.keys(idempotencyKeys).length}` };
    },
    find: () => ({ status: "unknown" }),
  });
  const gate = await createGate({ policy, store, clock, tools, background: false });

  const [ids, proposals] = [{}, {}];
  const propose = async (name, expected, tool, args, session = "chat") => {
    clock.advance(10);
    proposals[name] = { session, tool, args };
    const outcome = await gate.propose(proposals[name]);
    if (outcome.status !== expected) throw new Error(`${name} is ${outcome.status}: ${outcome.message}`);
    ids[name] = outcome.actionId;
    return outcome;
  };

  // These rows hold no copy of their action.
  for (const id of ["A1", "A2"]) await propose(`order${id}`, "executed", "get_order", { id });
  await propose("keyed", "executed", "refund", { order: "A1", amount: 40, card: "4242424242424242" });
  await propose("denied", "denied", "refund", { order: "B1", amount: 5 });
  await propose("credit", "executed", "credit", { to: "Zoë 🧾", amount: 60.5 });
  await propose("coupon", "executed", "coupon", { text: "SPRING" });
  await propose("unknown", "unknown", "charge", { to: "silent", amount: 15 }, "doubt");
  await propose("undone", "executed", "reserve", { seat: "1A" }, "trip");
  ids.inverse = (await gate.undo(ids.undone, { by: "ops" })).actionId;
  await propose("undoable", "executed", "reserve", { seat: "1B" }, "trip");
  await propose("pruned", "executed", "charge", { to: "private-person", amount: 16 }, "forgotten");
  clock.advance(10);
  await gate.prune({ by: "privacy", session: "forgotten" });

  // These were held, so their rows do.
  await propose("held", "pending", "email", { to: "waiting@example.com" });
  const { digest } = await propose("granting", "pending", "wire", { to: "acct-1", amount: 10 }, "payroll");
  await gate.approve(ids.granting, { by: "lead", digest, grant: { for: "1h", sum: "args.amount", max: 50 } });
  await propose("granted", "executed", "wire", { to: "acct-2", amount: 30 }, "payroll");
  const steps = ["Doors open", "Doors close"].map((text) => ({ tool: "post", args: { text } }));
  const { planId } = await gate.proposePlan({ session: "news", title: "Announce the sale", steps });

  await gate.pause({ by: "ops", tool: "read_*", reason: "An audit" });
  await createToken(gate, { id: "controller", kind: "approver", roles: ["finance"] });

  save("notes.json", { now: clock.now(), ids, proposals, idempotencyKeys, planId });
  save("shown.json", {
    actions: (await gate.list()).actions,
    events: await gate.events(),
    limits: await gate.limits(),
    pauses: await gate.pauses(),
    tokens: await listTokens(gate),
    grants: await gate.grants(),
    plan: await gate.getPlan(planId),
  });
  save("seal.json", await gate.seal({ privateKey }));
  await gate.close();
}

await writeFixture(process.argv[2], fill);
