import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inject, onTestFinished, vi } from "vitest";
import { z } from "zod";
import { createGate, defineTool } from "../../src/index.js";
import { freshLedger } from "./postgres.js";

/** Set in the project that runs the suite on PostgreSQL. */
const POSTGRES = inject("postgres");

/** A folder that is removed when the test ends. */
export function scratch() {
  const folder = mkdtempSync(join(tmpdir(), "countersign-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Where a new ledger can be made. */
export function ledgerPath() {
  return POSTGRES ? freshLedger(POSTGRES) : join(scratch(), "ledger.db");
}

/** A gate that closes when the test ends. It has a ledger of its own unless `store` says otherwise. */
export async function openGate(options = {}) {
  // The server's clock cannot be frozen, and a move of the machine's would count as a jump.
  const clock = vi.isFakeTimers() ? { now: () => Date.now() } : undefined;
  const gate = await createGate({ store: POSTGRES ? ledgerPath() : ":memory:", clock, ...options });
  onTestFinished(() => gate.close({ timeoutMs: 200 }));
  return gate;
}

/** A tool named `pay` that lists its effects. Any field can be replaced. */
export function recordingTool({ execute, ...fields } = {}) {
  const effects = [];
  const tool = defineTool({
    name: "pay",
    input: z.object({ to: z.string(), amount: z.number() }),
    ...fields,
    execute: (args, context) => {
      effects.push(args);
      return execute ? execute(args, context) : { receipt: effects.length };
    },
  });
  return { tool, effects };
}

/** A store's entries under a prefix, as they are stored. */
export async function* entriesUnder(store, prefix, after) {
  const page = await store.entries({ prefix, after, limit: 500 });
  yield* page;
  if (page.length > 0) yield* entriesUnder(store, prefix, page.at(-1).key);
}
