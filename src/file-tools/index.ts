import type { Tool } from "../tools/define.js";
import { readingTools } from "./reading.js";
import { writingTools } from "./writing.js";

/**
 * Ready tools for text files, confined by the policy's `mode`. None takes a file over 4 MiB. One call gives at most
 * 100,000 characters of a file, 500 names, or 200 matching lines. The three that write have previews and inverses.
 */
export function fileTools(): Tool[] {
  return [...readingTools(), ...writingTools()];
}
