// Usage: fill.ts LOCATION FROM TO. Proposes the refunds with those ids, and prints this process's memory afterwards.
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { contenderOf, openRefunds } from "./refunds.js";

const AT_ONCE = 256;

const [location, from, to] = process.argv.slice(2);
const { act, close } = contenderOf(await openRefunds(location));
let next = Number(from);
const loop = async (): Promise<void> => {
  while (next < Number(to)) await act(next++);
};
await Promise.all(Array.from({ length: AT_ONCE }, loop));

setFlagsFromString("--expose-gc");
runInNewContext("gc")();
console.log(JSON.stringify(process.memoryUsage()));
await close();
