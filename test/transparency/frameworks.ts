import { EventEmitter, once } from "node:events";
import { expect } from "vitest";
import { z } from "zod";
import { ALLOW } from "../support/calls.js";
import { openGate } from "../support/gates.js";

export const SCHEMA = z.object({ order: z.string(), cents: z.number().overwrite((amount) => amount * 100) });
export const ARGS = { order: "A1", cents: 5 };
export const PNG = "iVBORw0KGgo=";

/** What a tool may return, in any framework. */
export const RESULTS = [
  ["text", () => "Paid."],
  ["an object with a Date", () => ({ receipt: "R-1", at: new Date(0) })],
  ["a list", () => [1, null]],
  ["nothing", () => {}],
];

/**
 * Runs `scenario` without a gate, and then behind one that allows everything. It is given a function for its tools, and
 * returns what the model, the tool and the application saw.
 */
export async function bothWays(gateTools, scenario) {
  const direct = await scenario((tools) => tools);
  const gate = await openGate({ policy: { ...ALLOW, tools: { refund: { tier: 3 }, inner: { tier: 3 } } } });
  const gating = (tools, more) => gateTools(gate, { session: "chat", tools, ...more });
  const gated = await scenario(gating);
  const ledger = async () => (await gate.list()).actions.map(({ status }) => status);
  return { direct, gated, ledger, gate, gating };
}

/** `statuses` shows that the calls did go through the gate. */
export async function expectSame(gateTools, scenario, statuses = ["executed"]) {
  const { direct, gated, ledger } = await bothWays(gateTools, scenario);
  expect(gated).toEqual(direct);
  await expect.poll(ledger, { timeout: 60_000 }).toEqual(statuses);
  return direct;
}

/** A tool's work that aborts its own run, and throws the reason that reaches it. */
export function aborting() {
  const run = new AbortController();
  const tool = new EventEmitter();
  const work = async (signal) => {
    const aborted = once(signal, "abort");
    run.abort(new Error("The customer left."));
    await aborted;
    tool.emit("heard", signal.reason.message);
    throw signal.reason;
  };
  return { signal: run.signal, work, heard: once(tool, "heard").then(([message]) => message) };
}

export async function listOf(stream) {
  const items = [];
  for await (const item of stream) items.push(item);
  return items;
}
