// The gate on SQLite, beside two bare durable commits, the last release and LangGraph.
import { statSync } from "node:fs";
import { join } from "node:path";
import { floor } from "./floor.js";
import { type Contender, compare, inScratchFolder } from "./measure.js";
import { installPeers } from "./peers/install.js";
import { contenderOf, openRefunds, releasedRefunds } from "./refunds.js";

const ACTIONS_TO_WEIGH = 20_000;

/** The size of a closed ledger, over the number of actions in it. */
async function bytesPerAction(path: string, contender: Contender): Promise<number> {
  let next = 0;
  const loop = async (): Promise<void> => {
    while (next < ACTIONS_TO_WEIGH) await contender.act(next++);
  };
  await Promise.all(Array.from({ length: 64 }, loop));
  await contender.close();
  return Math.round(statSync(path).size / ACTIONS_TO_WEIGH);
}

export async function run(): Promise<void> {
  installPeers();
  const { langGraph } = await import("./peers/langgraph.js");
  for (const concurrency of [1, 64]) {
    await inScratchFolder(async (folder) => {
      await compare("SQLite", concurrency, contenderOf(await openRefunds(join(folder, "gate.db"))), [
        { name: "two bare commits", ...floor(join(folder, "floor.db"), concurrency > 1) },
        await releasedRefunds(join(folder, "released.db")),
        { name: "LangGraph", ...langGraph(join(folder, "graph.db")) },
      ]);
    });
  }
  await inScratchFolder(async (folder) => {
    const [own, released] = [join(folder, "gate.db"), join(folder, "released.db")];
    const rival = await releasedRefunds(released);
    console.log(`Bytes on disk for each of ${ACTIONS_TO_WEIGH} actions.`);
    console.table({
      gate: await bytesPerAction(own, contenderOf(await openRefunds(own))),
      [rival.name]: await bytesPerAction(released, rival),
    });
  });
}
