import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { fakeClock } from "../../src/testing/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

export const lee = { by: "lee" };
export const ASK_OVER_100 = { name: "large", tool: "pay", when: "args.amount > 100", then: "ask" };
const BUDGET = { name: "budget", tool: "pay", sum: "args.amount", max: 1000, per: "tenant", window: "1d" };

export const pay = (amount, to = "ann") => ({ tool: "pay", args: { to, amount } });
export const statuses = ({ steps }) => steps.map(({ status }) => status);

/** `pay` is held above 100. An amount of 13 fails, 14 loses its answer, and 15 is deferred. */
export async function bank({ tool: fields, tools = [], policy, ...options } = {}) {
  const execute = ({ amount }, context) => {
    if (amount === 13) throw new ToolError("The card is closed.");
    if (amount === 14) throw new OutcomeUnknownError("No answer.");
    return amount === 15 ? context.defer({ within: "1h" }) : { paid: amount };
  };
  const { tool, effects } = recordingTool({ tier: 2, execute, ...fields });
  const clock = fakeClock();
  const settings = {
    tools: [tool, ...tools],
    policy: { rules: [ASK_OVER_100], limits: [BUDGET], ...policy },
    store: ledgerPath(),
    background: false,
    clock,
    ...options,
  };
  const gate = await openGate(settings);
  return {
    gate,
    clock,
    reopen: (changes) => openGate({ ...settings, ...changes }),
    propose: (steps, more) =>
      gate.proposePlan({ session: "s", steps: steps.map((step) => (step.tool ? step : pay(step))), ...more }),
    approve: ({ planId, digest }, more) => gate.approvePlan(planId, { ...lee, digest, ...more }),
    paid: () => effects.map(({ amount }) => amount),
    used: async () => (await gate.limits())[0].usage[0]?.used ?? "0",
  };
}
