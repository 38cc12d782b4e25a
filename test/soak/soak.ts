import { spawn } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { AMOUNTS, startBank } from "./bank.js";
import { isStuck } from "./checks.js";
import { startOperator } from "./operator.js";
import { openWorld, readLines, seeded } from "./world.js";

const WORKER = fileURLToPath(new URL("worker.js", import.meta.url));
const WORKERS = 3;
const MOST_ANSWERS = 24;
const PATIENCE_MS = 60_000;

/** Kills workers on one ledger, lets a last gate recover, and returns the evidence. The seed fixes choices, not timing. */
export async function soak({ folder, store, kills, seed, wrongReconcile = false, onKill = (_count) => {} }) {
  const random = seeded(seed);
  const faults = [];
  const children = new Map();
  const bank = await startBank({ folder }, seeded(seed + 1), (name) => children.get(name)?.kill("SIGKILL"));
  const setting = prepare({ folder, store, wrongReconcile, bankPort: bank.port });
  const operator = startOperator(setting, random, bank, (fault) => faults.push(fault));
  let started = 0;
  let killed = 0;

  async function slot() {
    while (started < kills && faults.length === 0) {
      const firstCall = firstCallOf(started);
      const worker = { ...setting, name: `worker-${started++}`, seed: Math.floor(random() * 2 ** 32), firstCall };
      // One kill in ten comes while the gate opens.
      const answers = (firstCall ? 2 : 0) + (random() < 0.1 ? 0 : 1 + Math.floor(random() * MOST_ANSWERS));
      const fault = await runAndKill(worker, answers, random() * 30, children);
      if (fault) faults.push(`${worker.name}: ${fault}`);
      else onKill(++killed);
    }
  }
  await Promise.all(Array.from({ length: WORKERS }, slot));
  const rulings = await (await operator).finish(PATIENCE_MS);
  await bank.close();
  return { ...(await gatherEvidence(setting, random, killed, faults)), bank: { ...bank.counts, ...rulings } };
}

/**
 * Few workers live as long as an SDK's backoff. So one in five starts with a payout whose retry is refused, and the next
 * with a transfer that kills it. Three more first calls make sure that even a short soak meets those tools.
 */
function firstCallOf(number) {
  const tool = ["payout", "transfer"][number % 5] ?? ["ship", "remit", "refund"][number - 2];
  return tool && { session: `first-${number}`, tool, args: { item: `first-${number}`, amount: AMOUNTS.fatal } };
}

export function prepare(setting) {
  for (const name of ["effects", "journals", "webhooks"]) mkdirSync(join(setting.folder, name));
  writeFileSync(join(setting.folder, "progress"), "");
  return { ...setting, tenant: `soak-${randomUUID()}` };
}

/** Lets a last gate recover, then reads the ledger and the records that were kept outside it. */
export async function gatherEvidence(setting, random, killed, faults) {
  const { folder } = setting;
  const ledger = await recoverLedger(setting, random);
  const filesIn = (name) => readdirSync(join(folder, name)).map((file) => readLines(join(folder, name, file)));
  const journals = filesIn("journals");
  const lastSteps = journals.map((journal) => [
    ...new Map(journal.filter(({ step }) => step !== "answered").map(({ id, step }) => [id, step])).values(),
  ]);
  return {
    ...ledger,
    faults,
    elsewhere: {
      claimed: ledger.actions.filter(({ claimedBy }) => claimedBy).length,
      deferred: ledger.actions.filter(({ ref }) => ref).length,
      settledByWebhook: ledger.actions.filter(({ external, settledBy }) => settledBy && !external).length,
    },
    effects: filesIn("effects").flat(),
    answers: journals.flat().filter(({ step }) => step === "answered"),
    kills: {
      all: killed,
      midAction: lastSteps.filter((steps) => steps.some((step) => step !== "returned")).length,
      afterEffect: lastSteps.filter((steps) => steps.includes("acted")).length,
    },
  };
}

// The moment is counted in answers and then in milliseconds, so that a busy machine still gets work done between kills.
async function runAndKill(worker, answers, delayMs, children) {
  const env = { ...process.env, HOME: worker.folder };
  const child = spawn(process.execPath, [WORKER, JSON.stringify(worker)], { env });
  children.set(worker.name, child);
  let marks = 0;
  let errors = "";
  let timer = null;
  let hung = false;
  const watchdog = setTimeout(() => {
    hung = child.kill("SIGKILL");
  }, 5 * PATIENCE_MS);
  child.stderr.on("data", (chunk) => {
    errors += chunk;
  });
  child.stdout.on("data", (chunk) => {
    marks += chunk.length;
    if (marks > answers) timer ??= setTimeout(() => child.kill("SIGKILL"), delayMs);
  });
  const [code, signal] = await once(child, "close");
  children.delete(worker.name);
  clearTimeout(timer);
  clearTimeout(watchdog);
  if (hung) return `it stopped answering. ${errors}`;
  return signal === "SIGKILL" ? undefined : `it ended with ${signal ?? code}. ${errors}`;
}

async function recoverLedger(setting, random) {
  const { tenant } = setting;
  const gate = await openWorld(setting, "last", random).opening;
  async function list(status) {
    const actions = [];
    let cursor = null;
    do {
      const page = await gate.list({ tenant, status, cursor, limit: 1000 });
      actions.push(...page.actions);
      cursor = page.cursor;
    } while (cursor);
    return actions;
  }
  try {
    for (const deadline = Date.now() + PATIENCE_MS; Date.now() < deadline; await sleep(250)) {
      await gate.recover();
      if (!(await list(["running", "approved", "accepted", "unknown"])).some(isStuck)) break;
    }
    await gate.recover();
    let lapses = 0;
    for await (const { code } of gate.events({ tenant, status: "unknown" })) if (code === "lease_lapsed") lapses += 1;
    return { actions: await list(undefined), verification: await gate.verify(), lapses };
  } finally {
    await gate.close();
  }
}
