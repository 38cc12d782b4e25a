// npm run soak -- [--kills 1000] [--cluster-kills 60] [--only processes|cluster] [--seed N] [--store PATH_OR_URL]
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Command, InvalidArgumentError, Option } from "commander";
import { POSTGRES_BIN } from "../support/postgres.js";
import { breachesIn } from "./checks.js";
import { clusterBreachesIn, soakCluster } from "./cluster/cluster.js";
import { soak } from "./soak.js";

function wholeNumber(text) {
  if (!/^[1-9]\d{0,8}$/.test(text)) throw new InvalidArgumentError("It must be a whole number, at least 1.");
  return Number(text);
}

const options = new Command("soak")
  .description("Kill real processes at random moments, and check the ledger against their effects.")
  .option("--kills <count>", "how many processes to kill", wholeNumber, 1000)
  .option("--cluster-kills <count>", "how many servers to kill; PostgreSQL restarts with every third", wholeNumber, 60)
  .addOption(new Option("--only <part>", "run one part").choices(["processes", "cluster"]))
  .option("--seed <number>", "fixes the random choices", wholeNumber, 1 + Math.floor(Math.random() * 999_999))
  .option("--store <location>", "for the processes: a ledger kept for testing (default: a scratch SQLite file)")
  .parse()
  .opts();

async function runPart(title, run, kills, check) {
  console.log(`\n${title}`);
  const folder = mkdtempSync(join(tmpdir(), "soak-"));
  const start = performance.now();
  const onKill = (count) => count % Math.ceil(kills / 20) === 0 && console.error(`${count} of ${kills} killed`);
  const evidence = await run({
    folder,
    store: options.store ?? join(folder, "ledger.db"),
    kills,
    seed: options.seed,
    onKill,
  });

  const { actions, answers, bank, effects, verification } = evidence;
  const breaches = Object.entries(check(evidence));
  const figures = [
    ["kills", evidence.kills.all],
    ["  while a tool was running", evidence.kills.midAction],
    ["  between an effect and its answer", evidence.kills.afterEffect],
    ...(evidence.restarts
      ? Object.entries(evidence.restarts).map(([mode, count]) => [`PostgreSQL stops, ${mode}`, count])
      : []),
    ...(bank
      ? [
          ["retries that the bank refused", bank.refusedRetries],
          ["transfers whose sender died", bank.orphanedTransfers],
          ["  booked late", bank.lateBookings],
          ["transfers ruled on too early", bank.tooEarly],
          ["transfers ruled out, and retried", bank.ruledOut],
        ]
      : []),
    ["answers", answers.length],
    ["  duplicate", answers.filter(({ status }) => status === "duplicate").length],
    ["  denied by a limit", answers.filter(({ code }) => code?.includes("limit")).length],
    ["effects", effects.length],
    ["actions", actions.length],
    ["  reconciled", actions.filter(({ code }) => code === "reconciled").length],
    ["  claimed more than once", actions.filter(({ attempts }) => attempts > 1).length],
    ["  claimed by a worker", evidence.elsewhere.claimed],
    ["  deferred", evidence.elsewhere.deferred],
    ["  settled by a webhook", evidence.elsewhere.settledByWebhook],
    ["  unknown, for a person", actions.filter(({ status }) => status === "unknown").length],
    ["lapsed leases", evidence.lapses],
    ["events verified", verification.events],
    ["seconds", Math.round((performance.now() - start) / 1000)],
    ...breaches.map(([name, found]) => [name, found.length]),
  ];
  for (const [name, figure] of figures) console.log(`${name.padEnd(36)}${String(figure).padStart(7)}`);

  const examples = breaches.flatMap(([, found]) => found.slice(0, 10));
  if (examples.length === 0) rmSync(folder, { recursive: true });
  else {
    console.error(`${examples.join("\n")}\nThe records are kept in ${folder}`);
    process.exitCode = 1;
  }
}

console.log(`Seed ${options.seed}`);
if (options.only !== "cluster") await runPart("Processes on one ledger", soak, options.kills, breachesIn);
if (options.only !== "processes") {
  if (POSTGRES_BIN) await runPart("Three servers on PostgreSQL", soakCluster, options.clusterKills, clusterBreachesIn);
  else {
    console.error("The cluster was skipped: PostgreSQL is not installed.");
    if (options.only || process.env.COUNTERSIGN_NO_SKIPS) process.exitCode = 1;
  }
}
