import { appendFileSync } from "node:fs";
import { defineTool } from "countersign";
import { agentTool } from "countersign/agent";
import { z } from "zod";
import { bookkeeperModel } from "./models.js";

const categories = ["meals", "office", "software", "travel"] as const;

const categoriseExpense = defineTool({
  name: "categorise_expense",
  description: "File an expense under a category",
  input: z.object({
    expense: z.string().max(200),
    category: z.enum(categories),
    confidence: z.number().min(0).max(1),
  }),
  tier: 2,
  preview: ({ expense, category }) => ({
    summary: `File "${expense}" under ${category}`,
    details: `The categories are ${categories.join(", ")}.`,
  }),
  execute({ expense, category }, { approval: { proposedArgs, confidence, votes } }) {
    const entry = { expense, category, modelSaid: proposedArgs.category, confidence, decidedBy: votes[0]?.by };
    // A file stands in for the accounting system.
    appendFileSync(process.env.BOOKS ?? "books.jsonl", `${JSON.stringify(entry)}\n`);
    return { filed: category };
  },
});

const closeMonth = defineTool({
  name: "close_month",
  description: "Close a month's books",
  input: z.object({ month: z.string() }),
  tier: 2,
  execute: ({ month }) => `${month} is closed.`,
});

// It can file expenses, and cannot close the month.
const bookkeeper = agentTool({
  name: "bookkeeper",
  description: "Files a list of expenses",
  model: bookkeeperModel,
  system: "File each expense, and say how sure you are.",
  tools: ["categorise_expense"],
});

export default [categoriseExpense, closeMonth, bookkeeper];
