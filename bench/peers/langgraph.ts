import { Annotation, START, StateGraph } from "@langchain/langgraph";
import { SqliteSaver } from "@langchain/langgraph-checkpoint-sqlite";
import { connect } from "../../dist/store/sqlite/driver.js";
import type { Contender } from "../measure.js";

/** A graph of one node that does nothing, with its checkpoints on disk before and after, as the gate's are, and by the same driver. */
export function langGraph(path: string): Contender {
  const checkpointer = new SqliteSaver(connect(path));
  for (const pragma of ["journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"]) checkpointer.db.pragma(pragma);
  const graph = new StateGraph(Annotation.Root({ orderId: Annotation<string>, ok: Annotation<boolean> }))
    .addNode("refund", () => ({ ok: true }))
    .addEdge(START, "refund")
    .compile({ checkpointer });
  return {
    async act(id) {
      const { ok } = await graph.invoke(
        { orderId: `o${id}` },
        { configurable: { thread_id: `t${id}` }, durability: "sync" },
      );
      if (!ok) throw new Error("The graph did not run.");
    },
    close: async () => void checkpointer.db.close(),
  };
}
