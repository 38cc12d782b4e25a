import type { Tool } from "../tools/define.js";
import { readingTools } from "./reading.js";
import { writingTools } from "./writing.js";

/** `read_file`, `glob`, `search`, `write_file`, `edit_file` and `delete_file`, confined by the policy's `mode`. */
export function fileTools(): Tool[] {
  return [...readingTools(), ...writingTools()];
}
