// Usage: npm run bench [-- SUITE… --small ACTIONS --large ACTIONS].
// Ledgers go in the temporary folder, so set TMPDIR to measure another disk.
import { cpus } from "node:os";
import { SUITES } from "./options.js";

const QUICK = [
  "sqlite",
  "postgres",
  "start",
  "cold",
  "facts",
  "http",
  "inbox",
  "activity",
  "mcp",
  "agent",
  "plans",
  "limits",
];
/** These build large ledgers, and run only when named. `scale` goes on filling the one that `log` has read. */
const LONG = ["stalls", "log", "scale"];
const ALL = [...QUICK, ...LONG];

const unknown = SUITES.find((name) => !ALL.includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are ${ALL.join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of SUITES.length > 0 ? ALL.filter((each) => SUITES.includes(each)) : QUICK) {
  console.log(`\n== ${name}`);
  await (await import(`./${name}.js`)).run();
}
