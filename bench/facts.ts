// The 1,000th call of a session beside the 10th. Each call adds facts, and each is judged by looking one up.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createGate, defineTool, type PolicyData } from "countersign";
import { z } from "zod";
import { median } from "./measure.js";

const [EARLY, LATE] = [10, 1000];
const SESSIONS = 15;
/** One call a session gives no steady median, so its neighbours are timed too. */
const AROUND = [-4, -3, -2, -1, 0, 1, 2, 3, 4];
const FACTS_PER_CALL = 5;

// A call may only name an item that the call before it returned, so a look-up that finds nothing stops the run.
const policy: PolicyData = {
  facts: { items: { from: "browse", each: "result.items", key: "item.id" } },
  rules: [{ when: "args.page > 1 && !(args.item in facts.items && facts.items[args.item].price < 100)", then: "deny" }],
};

const browse = defineTool({
  name: "browse",
  input: z.object({ page: z.int(), item: z.string() }),
  tier: 2,
  execute: ({ page }) => ({
    items: Array.from({ length: FACTS_PER_CALL }, (_, n) => ({ id: `${page}-${n}`, name: `Item ${n}`, price: 20 })),
  }),
});

/** In memory there is no wait for the disk, which would hide a look-up that grew. */
export async function run(): Promise<void> {
  const folder = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  console.log(`${FACTS_PER_CALL} facts a call. Medians of ${AROUND.length} calls in each of ${SESSIONS} sessions.`);
  console.table({ "on disk": await measure(join(folder, "ledger.db")), "in memory": await measure(":memory:") });
  rmSync(folder, { recursive: true });
}

async function measure(store: string): Promise<object> {
  const gate = await createGate({ tools: [browse], policy, store });
  const time = async (session: string, page: number): Promise<number> => {
    const start = performance.now();
    const { status, message } = await gate.propose({ session, tool: "browse", args: { page, item: `${page - 1}-0` } });
    if (status !== "executed") throw new Error(message);
    return performance.now() - start;
  };
  const leadUpTo = async (session: string, call: number): Promise<void> => {
    for (let page = 1; page < call; page++) await time(session, page);
  };
  const pairs = Array.from({ length: SESSIONS }, (_, n) => ({ short: `short-${n}`, long: `long-${n}` }));
  await Promise.all(pairs.map(({ long }) => leadUpTo(long, LATE + AROUND[0])));
  await Promise.all(pairs.map(({ short }) => leadUpTo(short, EARLY + AROUND[0])));

  // On one warm ledger, and in alternating order, so that neither its size nor a change in load favours one side.
  const [earlyTimes, lateTimes]: number[][] = [[], []];
  for (const offset of AROUND) {
    for (const { short, long } of pairs) {
      const turns = [
        async () => earlyTimes.push(await time(short, EARLY + offset)),
        async () => lateTimes.push(await time(long, LATE + offset)),
      ];
      for (const turn of earlyTimes.length % 2 === 0 ? turns : turns.toReversed()) await turn();
    }
  }
  await gate.close();
  const [early, late] = [median(earlyTimes), median(lateTimes)];
  return {
    "10th call, ms": Number(early.toFixed(3)),
    "1,000th call, ms": Number(late.toFixed(3)),
    ratio: Number((late / early).toFixed(2)),
  };
}
