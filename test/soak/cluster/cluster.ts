import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { createGate } from "countersign";
import { createToken } from "countersign/server";
import { breachesIn } from "../checks.js";
import { gatherEvidence, prepare } from "../soak.js";
import { seeded, worldOf } from "../world.js";
import { startDatabase } from "./database.js";
import { startLoad } from "./load.js";
import { startNode } from "./node.js";

const NODES = 3;
const KILLS_PER_RESTART = 3;
const FAULTS = ["immediate", "failover", "fast"];
const STALLED_MS = 180_000;
/** Longer than a server's lease and the tools' timeout. */
const QUIET_MS = 60_000;

/**
 * Kills servers under load, and stops their PostgreSQL by a crash, a failover and a shutdown in turn. `skipWait` puts
 * the last gate's clock forward, instead of waiting for the leases of the last kills to lapse.
 */
export async function soakCluster({ folder, kills, seed, skipWait = false, onKill = (_count) => {} }) {
  const postgres = await startDatabase();
  try {
    const setting = prepare({ folder, store: postgres.url });
    const random = seeded(seed);
    const { note, act, policy: shared } = worldOf(setting, "callers", random);
    // Every server charges this one counter. It is low enough to be reached.
    const budget = {
      name: "budget",
      tool: "charge",
      sum: "args.amount",
      max: 400 * kills,
      per: "tenant",
      window: "24h",
    };
    const policy = { ...shared, limits: [...shared.limits, budget], store: postgres.url };
    const module = fileURLToPath(new URL("tools.js", import.meta.url));
    const server = { requestsPerMinute: 1e9 };
    writeFileSync(join(folder, "countersign.yaml"), JSON.stringify({ ...policy, module, server }));
    const tokens = await withGate(policy, (gate) => tokensFor(gate, setting.tenant));

    const faults = [];
    const restarts = await storm({ postgres, setting, tokens, random, note, act, kills, onKill, faults });
    const clock = skipWait ? { now: () => Date.now() + QUIET_MS } : undefined;
    const evidence = await gatherEvidence({ ...setting, clock }, random, kills, faults);
    const { usage } = (await withGate(policy, (gate) => gate.limits())).find(({ name }) => name === budget.name);
    return { ...evidence, restarts, budget: { max: budget.max, used: Number(usage[0]?.used ?? 0) } };
  } finally {
    postgres.remove();
  }
}

async function withGate(policy, use) {
  const gate = await createGate({ policy });
  return use(gate).finally(() => gate.close());
}

async function tokensFor(gate, tenant) {
  const tokens = {};
  for (const kind of ["agent", "approver", "admin"])
    tokens[kind] = (await createToken(gate, { id: kind, kind, tenant })).token;
  return tokens;
}

async function storm({ postgres, setting, tokens, random, note, act, kills, onKill, faults }) {
  const onFault = (fault) => faults.push(fault);
  const [nodes, urls] = [[], []];
  let started = 0;
  async function start(slot) {
    nodes[slot] = startNode({ ...setting, name: `node-${started++}`, seed: Math.floor(random() * 2 ** 32) }, onFault);
    urls[slot] = await nodes[slot].url;
  }
  await Promise.all(Array.from({ length: NODES }, (_, slot) => start(slot)));
  const load = startLoad({ setting, urls, tokens, random, note, act, onFault });

  // Counted in answers, so that a busy machine still gets work done between faults.
  async function someAnswers() {
    const [target, deadline] = [load.answers + 20 + random() * 100, Date.now() + STALLED_MS];
    while (load.answers < target && faults.length === 0) {
      if (Date.now() > deadline) onFault("The servers stopped answering.");
      await sleep(5);
    }
  }

  const restarts = Object.fromEntries(FAULTS.map((fault) => [fault, 0]));
  // A short soak still meets each fault.
  const killsPerRestart = Math.min(KILLS_PER_RESTART, Math.ceil(kills / FAULTS.length));
  try {
    for (let killed = 0; killed < kills && faults.length === 0; onKill(++killed)) {
      if (killed % killsPerRestart === 0) {
        const mode = FAULTS[(killed / killsPerRestart) % FAULTS.length];
        await someAnswers();
        await (mode === "failover" ? postgres.failOver(someAnswers) : postgres.restart(mode));
        restarts[mode] += 1;
      }
      await someAnswers();
      const slot = Math.floor(random() * NODES);
      // No new request goes to the port of a dead server, which another program may take.
      urls[slot] = urls[(slot + 1) % NODES];
      await nodes[slot].kill();
      await start(slot);
    }
    await someAnswers();
  } finally {
    await load.stop();
    await Promise.all(nodes.map((node) => node.kill()));
  }
  return restarts;
}

/** The breaches of any soak, and those of the limit that all servers share. */
export function clusterBreachesIn(evidence) {
  const { effects, actions, budget } = evidence;
  const sum = (charges) => charges.reduce((total, { amount }) => total + amount, 0);
  const spent = sum(effects.filter(({ tool }) => tool === "charge"));
  const standing = actions.filter(({ tool, status }) => tool === "charge" && ["executed", "unknown"].includes(status));
  const owed = sum(standing.map(({ args }) => args));
  const known = new Set(actions.map(({ id }) => id));
  const breaches = breachesIn(evidence);
  if (spent > budget.max) breaches["limits passed"].push(`the budget reached ${spent}`);
  return {
    ...breaches,
    "effects that the ledger lacks": effects
      .filter(({ id }) => !known.has(id))
      .map(({ id, tool, item }) => `${tool} ${item} took effect as ${id}`),
    "counters that are off": owed === budget.used ? [] : [`${budget.used} used, and ${owed} owed`],
  };
}
