// The gate on SQLite, beside two bare durable commits, the last release and LangGraph.
import { join } from "node:path";
import { floor } from "./floor.js";
import { compare, inScratchFolder } from "./measure.js";
import { installPeers } from "./peers/install.js";
import { contenderOf, openRefunds, releasedRefunds } from "./refunds.js";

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
}
