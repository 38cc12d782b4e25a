import { z } from "zod";
import { turnsOf } from "../../src/agent/run-store.js";
import { servicesOf } from "../../src/gate/index.js";
import { defineTool } from "../../src/index.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

export const pay = (amount, more) => ({ tool: "pay", args: { to: "ann", amount }, ...more });
export const look = (size = 0) => ({ tool: "look", args: { size } });

/** A gate with a read, `look`, and a write, `pay`, that is held above 100. `reopen` gives another on the same ledger. */
export async function bank({ tool: fields, tools: more = [], policy, ...options } = {}) {
  const { tool, effects } = recordingTool({ tier: 3, ...fields });
  const read = defineTool({
    name: "look",
    tier: 1,
    input: z.object({ size: z.number() }),
    execute: ({ size }) => "x".repeat(size),
  });
  const rules = [{ tool: "pay", when: "args.amount <= 100", then: "allow" }];
  const settings = { tools: [tool, read, ...more], policy: { rules, ...policy }, store: ledgerPath(), ...options };
  const reopen = (changes) => openGate({ ...settings, ...changes });
  return { gate: await reopen(), reopen, paid: () => effects.map(({ amount }) => amount) };
}

export async function storedTurns(gate, runId) {
  const turns = [];
  for await (const turn of turnsOf(servicesOf(gate).entries, runId)) turns.push(turn);
  return turns;
}

/** The results in a scripted model's latest request. */
export function resultsSeen(model) {
  return model.requests.at(-1).history.flatMap(({ results }) => results.map(({ text }) => text));
}
