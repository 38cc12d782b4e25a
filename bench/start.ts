// `countersign pending` on a small ledger, with a policy file, beside a bare start of Node.
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { inScratchFolder, median, spread } from "./measure.js";
import { openRefunds, refundOf } from "./refunds.js";

const ROUNDS = 21;
const CLI = join(import.meta.dirname, "../dist/cli/main.js");
const POLICY = `store: ledger.db
rules:
  - { name: small, tool: refund, when: args.amount <= 100, then: allow }
limits:
  - { name: daily, tool: refund, sum: args.amount, max: 5000, per: tenant, window: 24h }
`;

export function run(): Promise<void> {
  return inScratchFolder(async (cwd) => {
    writeFileSync(join(cwd, "countersign.yaml"), POLICY);
    const gate = await openRefunds(join(cwd, "ledger.db"));
    for (let id = 0; id < 100; id += 1) await gate.propose({ ...refundOf(id), hold: id % 10 === 0 });
    await gate.close();

    const timed = (...args: string[]): number => {
      const start = performance.now();
      execFileSync(process.execPath, args, { cwd });
      return performance.now() - start;
    };
    const rounds = Array.from({ length: ROUNDS }, () => ({ bare: timed("-e", ""), pending: timed(CLI, "pending") }));
    console.table([
      {
        "node, ms": Math.round(median(rounds.map(({ bare }) => bare))),
        "pending, ms": Math.round(median(rounds.map(({ pending }) => pending))),
        ratio: spread(rounds.map(({ bare, pending }) => pending / bare)),
      },
    ]);
  });
}
