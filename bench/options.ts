// The command line of `npm run bench`.
import { parseArgs } from "node:util";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: { small: { type: "string", default: "10000" }, large: { type: "string", default: "1000000" } },
});

export const SUITES = positionals;

/** The actions in the two ledgers that `scale` compares. The sizes in `log` and `stalls` follow from `LARGE`. */
export const [SMALL, LARGE] = [values.small, values.large].map(Number);

if (!(SMALL < LARGE && [SMALL, LARGE].every((size) => size > 0 && size % 1000 === 0))) {
  console.error("--small and --large must be multiples of 1000, and --large the greater.");
  process.exit(2);
}
