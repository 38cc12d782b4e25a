// Proposes, approves, claims, settles and undoes at random until it is killed. It prints a dot for each answer that it gets.
import Stripe from "stripe";
import { payoutTool, transferTool } from "./bank-tools.js";
import { followUp } from "./elsewhere.js";
import { openWorld, randomCall, seeded } from "./world.js";

const LANES = 3;

const { name, seed, firstCall, ...setting } = JSON.parse(process.argv[2]);
const random = seeded(seed);
process.stdin.on("end", () => process.exit()).resume();

process.stdout.write("-");
const bankTools = [payoutTool(Stripe, setting), transferTool(() => opening, setting, name)];
const { note, act, opening } = openWorld(setting, name, random, bankTools);
const gate = await opening;

function acknowledged(outcome) {
  note({ step: "answered", id: outcome.actionId, status: outcome.status, code: outcome.code });
  process.stdout.write(".");
  return outcome;
}

const calls = {
  claim: (id) => gate.claim(id, { by: name }),
  renew: (id, renewal) => gate.renew(id, renewal),
  settle: (id, ending) => gate.settle(id, { ...ending, by: name }).then(acknowledged),
  notify: (id, ending) => gate.settle(id, { ...ending, by: "bank" }).then(acknowledged),
};

async function oneCall({ session, tool, args }) {
  const proposal = { session, tool, args, principal: { id: "agent", tenant: setting.tenant } };
  const { status, actionId } = acknowledged(await gate.propose(proposal));
  await followUp({ setting, random, act, calls }, proposal, { status, actionId });
  // A model that hears "failed" tries again.
  if (tool === "payout" && status === "failed") acknowledged(await gate.propose(proposal));
  if (["wire", "transfer"].includes(tool) && status === "pending") {
    acknowledged(await gate.approve(actionId, { by: "approver" }));
  }
  if (tool === "book" && ["executed", "duplicate"].includes(status) && random() < 0.5) {
    acknowledged(await gate.undo(actionId, { by: "operator" }));
  }
}

// A starved process can hold the lock for too long, and another approver's run can have failed already.
function tolerate(error) {
  if (!["store_busy", "not_pending"].includes(error.code)) throw error;
}

async function lane() {
  for (;;) await oneCall(randomCall(setting, random)).catch(tolerate);
}

if (firstCall) await oneCall(firstCall).catch(tolerate);
await Promise.all(Array.from({ length: LANES }, lane));
