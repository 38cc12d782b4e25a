// Plain JavaScript, so that the built command can load it too.
import { existsSync, readFileSync } from "node:fs";

/** On Linux, a child's `maxRSS` starts at its parent's size. VmHWM is its own. */
export function peakMegabytes() {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  return (Number(/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS) * 1024) / 1e6;
}
