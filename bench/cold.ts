// A cold start, from import to a first recorded action on PostgreSQL, bundled, beside a bare bundled `pg` insert.
import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { build } from "esbuild";
import { POSTGRES_BIN, startPostgres } from "../test/support/postgres.js";
import { inScratchFolder, median, spread } from "./measure.js";

const ROUNDS = Number(process.env.ROUNDS ?? 21);

const POOL = `import pg from "pg"; const pool = new pg.Pool({ connectionString: process.env.STORE });`;
const gateOn = (store: string): string => `
  import { createGate, defineTool } from "countersign";
  import * as z from "zod";
  const input = z.object({ order: z.string(), amount: z.number() });
  const refund = defineTool({ name: "refund", tier: 3, input, execute: () => ({ ok: true }) });
  const policy = { rules: [{ name: "small", tool: "refund", when: "args.amount <= 100", then: "allow" }] };
  export async function act(id) {
    const gate = await createGate({ tools: [refund], policy, store: ${store}, background: false });
    const { status } = await gate.propose({ session: id, tool: "refund", args: { order: id, amount: 5 } });
    if (status !== "executed") throw new Error(status);
  }`;
const PROGRAMS = {
  "bare pg insert": `${POOL} export const act = (id) => pool.query("INSERT INTO floor VALUES ($1)", [id]);`,
  "gate on a URL": gateOn("process.env.STORE"),
  "gate on a pool": POOL + gateOn("pool"),
};

/** Its clock starts before the bundle is read. */
const LAUNCHER = `
  const [start, used] = [performance.now(), process.cpuUsage()];
  require(process.argv[1]).act(process.argv[2]).then(() => {
    const [end, { user, system }] = [performance.now(), process.cpuUsage(used)];
    fs.writeSync(1, JSON.stringify({ ms: end - start, cpuMs: (user + system) / 1000, processMs: end }));
    process.exit();
  });`;

type Timing = Record<"ms" | "cpuMs" | "processMs", number>;

async function start(bundle: string, url: string): Promise<Timing> {
  const options = { env: { ...process.env, STORE: url } };
  return JSON.parse(
    (await promisify(execFile)(process.execPath, ["-e", LAUNCHER, bundle, randomUUID()], options)).stdout,
  );
}

/** Counts through a relay, in a run of its own. Round trips include those of signing in. */
async function traffic(bundle: string, url: string): Promise<{ connections: number; "round trips": number }> {
  const counts = { connections: 0, "round trips": 0 };
  const relay = createServer({ noDelay: true }, (client) => {
    const server = connect({ host: "127.0.0.1", port: Number(new URL(url).port), noDelay: true });
    let isAsked = false;
    counts.connections += 1;
    client.on("data", () => {
      isAsked = true;
    });
    server.on("data", () => {
      if (isAsked) counts["round trips"] += 1;
      isAsked = false;
    });
    client
      .on("error", () => server.destroy())
      .pipe(server.on("error", () => client.destroy()))
      .pipe(client);
  });
  await once(relay.listen(0, "127.0.0.1"), "listening");
  await start(bundle, Object.assign(new URL(url), { port: relay.address().port }).href);
  relay.close();
  return counts;
}

export async function run(): Promise<void> {
  if (!POSTGRES_BIN) return console.log("Skipped: PostgreSQL's server is not installed.");
  const server = await startPostgres();
  // The server has no TLS, and by default only the gate would ask for it.
  const url = `${server.url}?sslmode=disable`;
  await inScratchFolder(async (folder) => {
    await server.query("CREATE TABLE floor (id text PRIMARY KEY)");
    const contenders = [];
    for (const [name, contents] of Object.entries(PROGRAMS)) {
      const outfile = join(folder, `${contenders.length}.cjs`);
      const stdin = { contents, resolveDir: import.meta.dirname };
      await build({ stdin, outfile, bundle: true, minify: true, platform: "node", logLevel: "error" });
      // The first run creates the ledger.
      await start(outfile, url);
      contenders.push({ name, outfile, timings: [] as Timing[] });
    }
    for (let round = 0; round < ROUNDS; round += 1) {
      for (const { outfile, timings } of contenders) timings.push(await start(outfile, url));
    }

    const bare = contenders[0].timings;
    const rows = {};
    for (const { name, outfile, timings } of contenders) {
      const middle = (key: keyof Timing): number => Math.round(median(timings.map((timing) => timing[key])));
      const ratios = (key: keyof Timing): number[] => timings.map((timing, round) => timing[key] / bare[round][key]);
      rows[name] = {
        ms: middle("ms"),
        "÷ bare": spread(ratios("ms")),
        "with Node's start, ÷ bare": median(ratios("processMs")).toFixed(2),
        "CPU ms": middle("cpuMs"),
        ...(await traffic(outfile, url)),
      };
    }
    console.log(`From import to a first recorded action. Medians of ${ROUNDS} rounds.`);
    console.table(rows);
  }).finally(server.remove);
}
