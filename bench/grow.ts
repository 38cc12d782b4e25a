// Ledgers of real proposals. `log` and `scale` share the large one, since filling it is most of their time.
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { type BenchStore, STORES } from "./stores.js";

const FILL = ["../node_modules/jiti/lib/jiti-cli.mjs", "fill.ts"].map((path) =>
  fileURLToPath(new URL(path, import.meta.url)),
);

const sizes = { small: 0, large: 0 };

/** Brings a ledger up to so many actions, on both stores at once. Each is filled by a process of its own. */
export async function grow(ledger: keyof typeof sizes, actions: number): Promise<void> {
  const from = sizes[ledger];
  const fill = async ({ title, location, inBulk, bytes }: BenchStore): Promise<[string, object]> => {
    const start = performance.now();
    const args = [...FILL, location(ledger), String(from), String(actions)];
    const { stdout } = await inBulk(ledger, () => promisify(execFile)(process.execPath, args));
    const { heapUsed, rss } = JSON.parse(stdout);
    const row = {
      seconds: Math.round((performance.now() - start) / 1000),
      "heap, MB": Number((heapUsed / 1e6).toFixed(1)),
      "resident, MB": Math.round(rss / 1e6),
      "bytes per action": Math.round((await bytes(ledger)) / actions),
    };
    return [title, row];
  };
  const rows = await Promise.all(STORES.map(fill));
  sizes[ledger] = actions;
  console.log(`Filling a ledger from ${from} to ${actions} actions. Memory is after a garbage collection.`);
  console.table(Object.fromEntries(rows));
}
