// A read of a small file through the gateway, beside the same call straight to the filesystem server. Both on stdio.
import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { createGate } from "countersign";
import { median } from "./measure.js";

const WARM_UP = 1000;
const ROUNDS = 9;
const READS_PER_ROUND = 100;

const inPackage = (path: string): string => fileURLToPath(new URL(`../${path}`, import.meta.url));

/** Its `time` makes some reads, one after another, and gives the median in milliseconds. */
async function reader(
  args: string[],
  path: string,
): Promise<{ time(reads: number): Promise<number>; close(): Promise<void> }> {
  const client = new Client({ name: "bench", version: "1" });
  await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: "ignore" }));
  return {
    async time(reads) {
      const times: number[] = [];
      while (times.length < reads) {
        const start = performance.now();
        const result = await client.callTool({ name: "read_text_file", arguments: { path } });
        times.push(performance.now() - start);
        if (result.isError) throw new Error(JSON.stringify(result));
      }
      return median(times);
    },
    close: () => client.close(),
  };
}

export async function run(): Promise<void> {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "countersign-bench-")));
  const [work, config] = [join(folder, "workspace"), join(folder, "countersign.yaml")];
  const file = join(work, "note.txt");
  mkdirSync(work);
  writeFileSync(file, "x".repeat(1024));
  const server = [inPackage("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"), work];
  const policy = {
    mcpServers: { files: { command: process.execPath, args: server } },
    tools: { read_text_file: { paths: ["path"] } },
  };

  const table: Record<string, object> = {};
  for (const [name, limits] of Object.entries({
    "a read": [],
    "a read that a limit counts": [{ max: 1e9, window: "1m" }],
  })) {
    const store = join(folder, `ledger-${limits.length}.db`);
    writeFileSync(config, JSON.stringify({ ...policy, store, limits }));
    const direct = await reader(server, file);
    const gated = await reader([inPackage("dist/cli/main.js"), "mcp", "--config", config], file);
    const round = async (reads: number) => ({ direct: await direct.time(reads), gated: await gated.time(reads) });
    await round(WARM_UP);
    const rounds = [];
    while (rounds.length < ROUNDS) rounds.push(await round(READS_PER_ROUND));
    await Promise.all([direct.close(), gated.close()]);

    const ledger = await createGate({ store });
    const recorded = (await ledger.events()).filter(({ type }) => type === "executed").length;
    await ledger.close();
    if (recorded !== WARM_UP + ROUNDS * READS_PER_ROUND) throw new Error(`Only ${recorded} reads are on record.`);

    const ratios = rounds.map((each) => each.gated / each.direct);
    table[name] = {
      "gateway, ms": Number(median(rounds.map((each) => each.gated)).toFixed(2)),
      "direct, ms": Number(median(rounds.map((each) => each.direct)).toFixed(2)),
      ratio: Number(median(ratios).toFixed(2)),
      lowest: Number(Math.min(...ratios).toFixed(2)),
      highest: Number(Math.max(...ratios).toFixed(2)),
    };
  }
  console.table(table);
  rmSync(folder, { recursive: true });
}
