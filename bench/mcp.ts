// A read of a small file through the gateway, beside a bare relay and the same call straight to the filesystem server.
// The server is always on stdio, and the client is the official one. Each round makes one call by every route, in a
// shuffled order, so that load moves all alike.
import { execFileSync, spawn } from "node:child_process";
import { randomInt } from "node:crypto";
import { once } from "node:events";
import { closeSync, mkdirSync, openSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createGate } from "countersign";
import { inScratchFolder, median, spread } from "./measure.js";

const WARM_UP_ROUNDS = 500;
const BLOCKS = 5;
const ROUNDS_PER_BLOCK = 100;

const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));
const CLI = inPackage("dist/cli/main.js");
const FILESYSTEM = inPackage("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js");
const RELAY = [inPackage("node_modules/jiti/lib/jiti-cli.mjs"), inPackage("bench/mcp-relay.ts")];

interface Route {
  client: Client;
  close(): Promise<unknown>;
}

async function overStdio(args: string[]): Promise<Route> {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));
  return { client, close: () => client.close() };
}

/** The program says its URL on stdout, and its log goes to a file. */
async function overHttp(
  args: string[],
  logFile: string,
  token = "",
  mode: "legacy" | "auto" = "legacy",
): Promise<Route> {
  const log = openSync(logFile, "a");
  const child = spawn(process.execPath, args, { stdio: ["ignore", "pipe", log] });
  closeSync(log);
  const ended = once(child, "close");
  const [announced] = await Promise.race([once(child.stdout ?? child, "data"), ended]);
  if (!Buffer.isBuffer(announced)) throw new Error(`This did not start: ${args.join(" ")}`);
  const url = new URL(`${JSON.parse(String(announced)).url}/mcp`);
  const client = new Client({ name: "bench", version: "1" }, { versionNegotiation: { mode } });
  const requestInit = { headers: { authorization: `Bearer ${token}` } };
  await client.connect(new StreamableHTTPClientTransport(url, { requestInit }));
  return { client, close: () => client.close().then(() => child.kill() && ended) };
}

/** The median milliseconds of a read by each route. */
async function timeRounds(routes: Route[], path: string, rounds: number): Promise<number[]> {
  const times = routes.map((): number[] => []);
  for (let round = 0; round < rounds; round++) {
    for (const left = [...routes.keys()]; left.length > 0; ) {
      const [index] = left.splice(randomInt(left.length), 1);
      const start = performance.now();
      const result = await routes[index].client.callTool({ name: "read_text_file", arguments: { path } });
      times[index].push(performance.now() - start);
      if (result.isError) throw new Error(JSON.stringify(result));
    }
  }
  return times.map(median);
}

/** The first route is the direct one. */
async function compareRoutes(door: string, path: string, starts: Record<string, () => Promise<Route>>): Promise<void> {
  const routes: Route[] = [];
  const blocks: number[][] = [];
  try {
    for (const start of Object.values(starts)) routes.push(await start());
    await timeRounds(routes, path, WARM_UP_ROUNDS);
    while (blocks.length < BLOCKS) blocks.push(await timeRounds(routes, path, ROUNDS_PER_BLOCK));
  } finally {
    await Promise.all(routes.map((route) => route.close()));
  }
  const rows = Object.keys(starts).map((name, index) => [
    name,
    {
      ms: Number(median(blocks.map((times) => times[index])).toFixed(2)),
      "÷ direct": spread(blocks.map((times) => times[index] / times[0])),
    },
  ]);
  console.log(`A 1 KiB read, with the client on ${door}. Medians of ${BLOCKS} blocks of ${ROUNDS_PER_BLOCK} rounds.`);
  console.table(Object.fromEntries(rows));
}

async function requireAllOnRecord(store: string): Promise<void> {
  const ledger = await createGate({ store });
  const recorded = (await ledger.events()).filter(({ type }) => type === "executed").length;
  await ledger.close();
  if (recorded !== WARM_UP_ROUNDS + BLOCKS * ROUNDS_PER_BLOCK) throw new Error(`Only ${recorded} reads are on record.`);
}

async function measure(folder: string): Promise<void> {
  const [work, log] = [join(folder, "workspace"), join(folder, "log")];
  const file = join(work, "note.txt");
  mkdirSync(work);
  writeFileSync(file, "x".repeat(1024));
  const server = [FILESYSTEM, work];

  const stores: string[] = [];
  /** The flag for a new policy, with a ledger of its own. */
  const configured = (limits: object[] = []): string[] => {
    const [store, config] = ["db", "yaml"].map((end) => join(folder, `${stores.length}.${end}`));
    stores.push(store);
    const mcpServers = { files: { command: process.execPath, args: server } };
    const tools = { read_text_file: { paths: ["path"] } };
    writeFileSync(config, JSON.stringify({ store, mcpServers, tools, limits, server: { requestsPerMinute: 1e8 } }));
    return ["--config", config];
  };
  const served = (mode: "legacy" | "auto"): Promise<Route> => {
    const config = configured();
    const create = [CLI, "token", "create", "--id", "bench", "--kind", "agent", "--json", ...config];
    const { token } = JSON.parse(execFileSync(process.execPath, create, { encoding: "utf8", stdio: "pipe" }));
    return overHttp([CLI, "serve", "--port", "0", "--json", ...config], log, token, mode);
  };
  const direct = (): Promise<Route> => overStdio(server);
  await compareRoutes("stdio", file, {
    direct,
    "bare relay": () => overStdio([...RELAY, "stdio", ...server]),
    gateway: () => overStdio([CLI, "mcp", ...configured()]),
    "gateway, with a limit": () => overStdio([CLI, "mcp", ...configured([{ max: 1e9, window: "1m" }])]),
  });
  await compareRoutes("HTTP", file, {
    direct,
    "bare relay": () => overHttp([...RELAY, "http", ...server], log),
    gateway: () => served("legacy"),
    "gateway, revision 2026-07-28": () => served("auto"),
  });
  for (const store of stores) await requireAllOnRecord(store);
}

export function run(): Promise<void> {
  return inScratchFolder((folder) => measure(realpathSync(folder)));
}
