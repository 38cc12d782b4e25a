import { z } from "zod";
import { timeoutText } from "../tools/settings.js";
import { flag } from "../util/fields.js";
import { oneOf, section, strictObject } from "../util/problems.js";

const PIN = "must be a digest that `countersign pin` wrote";

/** The policy's keys for the MCP gateway. */
export const mcpShape = {
  mcpServers: section(
    z.union([z.string().min(1), z.record(z.string(), z.unknown())], "must be a file's path, or a map of servers"),
  ),
  mcp: section(
    strictObject({
      ask: oneOf(["ledger", "client"]).optional(),
      hold: timeoutText.optional(),
      prefix: flag,
      hints: flag,
      input: flag,
      roots: flag,
      prompts: flag,
      resources: flag,
      skip: section(z.array(z.string(), "must be a list of servers' names")),
      pins: section(z.record(z.string(), section(z.record(z.string(), z.string(PIN).regex(/^[0-9a-f]{64}$/, PIN))))),
    }),
  ),
};
