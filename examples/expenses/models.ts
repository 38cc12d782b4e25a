// No model is called: these categories and confidences are made up. For a real one, use text such as "anthropic:NAME".
import { scriptedModel } from "countersign/testing";

const guesses = [
  { expense: "Train ticket, 84.00", category: "travel", confidence: 0.98 },
  { expense: "Airport cafe, 18.20", category: "travel", confidence: 0.55 },
  { expense: "Printer paper, 12.50", category: "office", confidence: 0.8 },
  { expense: "Cloud notes, 9.00", category: "software", confidence: 0.72 },
];

export const managerModel = scriptedModel([
  { calls: [{ tool: "bookkeeper", args: { task: `File: ${guesses.map(({ expense }) => expense).join("; ")}` } }] },
  { calls: [{ tool: "close_month", args: { month: "March" } }] },
  "March is closed.",
]);

export const bookkeeperModel = scriptedModel([
  { calls: guesses.map((args) => ({ tool: "categorise_expense", args })) },
  "I have been through all four.",
]);
