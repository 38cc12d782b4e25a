// An agent hands four expenses to a sub-agent. You accept or correct the two that it is unsure of, in one pause.
// Give a folder as the argument to keep the ledger. Then you can kill this at any moment, and run it again to go on.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { createGate } from "countersign";
import { listRuns, type RunEvent, runAgent } from "countersign/agent";
import { managerModel } from "./models.js";
import tools from "./tools.js";

const keptFolder = process.argv[2];
const folder = keptFolder ?? mkdtempSync(join(tmpdir(), "expenses-"));
const store = join(folder, "ledger.db");
const books = join(folder, "books.jsonl");
mkdirSync(folder, { recursive: true });
appendFileSync(books, "");
process.env.BOOKS = books;
const policy = fileURLToPath(new URL("countersign.yaml", import.meta.url));
const gate = await createGate({ tools, policy, store });

async function countersign(command: string): Promise<void> {
  const cli = fileURLToPath(new URL("../../dist/cli/main.js", import.meta.url));
  const args = [cli, command, "--config", policy, "--store", store];
  await once(spawn(process.execPath, args, { stdio: "inherit" }), "exit");
}

function onEvent(event: RunEvent): void {
  if (event.type === "result") console.log(`[${event.status}] ${event.args.expense ?? event.tool}`);
}

console.log("The confidences are made up. The threshold is 0.8.");
const agent = { gate, model: managerModel, onEvent };
const earlier = (await listRuns(gate)).find(({ parent }) => parent === undefined);
let run = await runAgent(earlier ? { ...agent, resume: earlier.runId } : { ...agent, task: "Close March." });

if (run.status === "paused") {
  console.log("\nAnswer y to accept a category, or correct it, as in: category=meals");
  await countersign("review");
  run = await runAgent({ ...agent, resume: run.runId });
}
console.log(`\nThe run is ${run.status}. ${run.text}`);

console.log("\nThe books:");
for (const line of readFileSync(books, "utf8").split("\n").filter(Boolean)) {
  const { expense, category, modelSaid, confidence, decidedBy } = JSON.parse(line);
  const decision = decidedBy
    ? ` (the model said ${modelSaid}, with confidence ${confidence}; ${decidedBy} decided)`
    : "";
  console.log(`  ${expense}: ${category}${decision}`);
}

console.log("\nThe report:");
await countersign("report");

await gate.close();
if (!keptFolder) rmSync(folder, { recursive: true });
