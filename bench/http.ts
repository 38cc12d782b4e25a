// `countersign serve`, as shipped and with its log going to a file, beside a bare Hono route with the same two commits.
// Each server is a process of its own, and this one holds the clients. Rounds are interleaved.
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { closeSync, mkdtempSync, openSync, rmSync, writeFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { fileURLToPath } from "node:url";
import { type Contender, median, rate, spread } from "./measure.js";
import { type BenchStore, STORES } from "./stores.js";

const CLIENTS = 64;
const ROUNDS = 7;
const ROUND_MS = 1000;
const WARM_UP_MS = 3000;

const pathTo = (relative: string): string => fileURLToPath(new URL(relative, import.meta.url));
const CLI = pathTo("../dist/cli/main.js");
const BARE = [pathTo("../node_modules/jiti/lib/jiti-cli.mjs"), pathTo("http-bare.ts")];

const POLICY = "module: tools.mjs\nserver: { requestsPerMinute: 100000000 }\n";
const TOOLS = `export default [{
  name: "write",
  tier: 2,
  input: { type: "object", properties: { id: { type: "number" } }, required: ["id"] },
  execute: () => ({ ok: true }),
}];`;

async function served(args: string[], cwd: string, token: string): Promise<Contender> {
  const log = openSync(join(cwd, "log"), "a");
  const child = spawn(process.execPath, args, { cwd, stdio: ["ignore", "pipe", log] });
  closeSync(log);
  const ended = once(child, "close");
  const [announced] = await Promise.race([once(child.stdout ?? child, "data"), ended]);
  if (!Buffer.isBuffer(announced)) throw new Error(`A server did not start. See ${join(cwd, "log")}.`);
  const url = `${JSON.parse(String(announced)).url}/v1/actions`;

  // node:http, since fetch would cost the clients more than a request costs the bare route.
  const agent = new Agent({ keepAlive: true });
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/json" };
  return {
    async act(id) {
      const body = JSON.stringify({ session: `s${Math.floor(id / 20)}`, tool: "write", args: { id } });
      const [response] = await once(request(url, { method: "POST", agent, headers }).end(body), "response");
      const answer = (await json(response)) as { status: string };
      if (answer.status !== "executed") throw new Error(JSON.stringify(answer));
    },
    async close() {
      agent.destroy();
      child.kill();
      await ended;
    },
  };
}

async function measure({ location }: BenchStore): Promise<object> {
  const cwd = mkdtempSync(join(tmpdir(), "countersign-bench-"));
  writeFileSync(join(cwd, "countersign.yaml"), `${POLICY}store: ${JSON.stringify(location("served"))}\n`);
  writeFileSync(join(cwd, "tools.mjs"), TOOLS);
  const create = [CLI, "token", "create", "--id", "bench", "--kind", "agent", "--json"];
  const { token } = JSON.parse(execFileSync(process.execPath, create, { cwd, encoding: "utf8" }));

  const servers: Contender[] = [];
  const rounds: { bare: number; gate: number }[] = [];
  try {
    servers.push(await served([...BARE, location("bare")], cwd, token));
    servers.push(await served([CLI, "serve", "--port", "0", "--json"], cwd, token));
    const [bare, gate] = servers;
    for (const server of servers) await rate(server, CLIENTS, WARM_UP_MS);
    while (rounds.length < ROUNDS) {
      rounds.push({ bare: await rate(bare, CLIENTS, ROUND_MS), gate: await rate(gate, CLIENTS, ROUND_MS) });
    }
  } finally {
    await Promise.all(servers.map((server) => server.close()));
  }
  rmSync(cwd, { recursive: true });

  return {
    "server, actions/s": Math.round(median(rounds.map(({ gate }) => gate))),
    "bare Hono route, actions/s": Math.round(median(rounds.map(({ bare }) => bare))),
    ratio: spread(rounds.map(({ gate, bare }) => gate / bare)),
  };
}

export async function run(): Promise<void> {
  const table: Record<string, object> = {};
  for (const store of STORES) table[store.title] = await measure(store);
  console.log(`${CLIENTS} HTTP clients. Medians of ${ROUNDS} rounds.`);
  console.table(table);
}
