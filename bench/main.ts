// Usage: npm run bench [-- SUITE…]. Ledgers go in the temporary folder, so set TMPDIR to measure another disk.
import { cpus } from "node:os";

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
/** Each of these builds gigabytes of ledger, and runs only when it is named. */
const LONG = ["scale", "log"];

const asked = process.argv.slice(2);
const unknown = asked.find((name) => ![...QUICK, ...LONG].includes(name));
if (unknown) {
  console.error(`There is no suite "${unknown}". The suites are ${[...QUICK, ...LONG].join(", ")}.`);
  process.exit(2);
}

console.log(`Node ${process.versions.node}, ${cpus().length} × ${cpus()[0]?.model}`);
for (const name of asked.length > 0 ? asked : QUICK) {
  console.log(`\n== ${name}`);
  await (await import(`./${name}.js`)).run();
}
