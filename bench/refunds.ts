import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { createGate, defineTool, type Gate, type PolicyData, type Proposal } from "countersign";
import { z } from "zod";
import { buildRelease, RELEASE } from "../test/support/released.js";
import type { Contender, Rival } from "./measure.js";

const ACTIONS_PER_SESSION = 20;

const refund = defineTool({
  name: "refund",
  input: z.object({ orderId: z.string(), amount: z.number() }),
  tier: 3,
  execute: () => ({ ok: true }),
});

const policy: PolicyData = {
  rules: [
    { name: "small", tool: "refund", when: "args.amount <= 100", then: "allow" },
    ...Array.from({ length: 9 }, (_, n) => ({
      tool: "refund",
      when: `args.amount > ${1000 * (n + 1)} && !('level-${n}' in principal.roles)`,
      then: "deny" as const,
    })),
  ],
  limits: [{ name: "daily", tool: "refund", sum: "args.amount", max: 1e12, per: "tenant", window: "24h" }],
};

/** A realistic case: a tier 3 tool, ten rules, and a rolling sum that every action charges. */
export function openRefunds(store: string): Promise<Gate> {
  return createGate({ tools: [refund], policy, store });
}

/** The same work on the last release, built from git. It has the same drivers, and its commits wait for the disk too. */
export async function releasedRefunds(store: string): Promise<Rival> {
  const release = await import(pathToFileURL(join(buildRelease(), "dist/index.js")).href);
  return { name: RELEASE, ...contenderOf(await release.createGate({ tools: [refund], policy, store })) };
}

export function refundOf(id: number): Proposal {
  return {
    session: `s${Math.floor(id / ACTIONS_PER_SESSION)}`,
    tool: "refund",
    args: { orderId: `o${id}`, amount: 12.5 },
  };
}

export function contenderOf(gate: Gate): Contender {
  return {
    async act(id) {
      const { status, message } = await gate.propose(refundOf(id));
      if (status !== "executed") throw new Error(message);
    },
    close: () => gate.close(),
  };
}
