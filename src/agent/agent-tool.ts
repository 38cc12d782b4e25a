import { z } from "zod";
import { defineTool, type Tool } from "../tools/define.js";
import { ToolError } from "../util/errors.js";
import { parseInput } from "../util/problems.js";
import { agentToolOptions } from "./options.js";
import { childIdOf, runIdOfCall } from "./run.js";
import type { AgentToolOptions } from "./types.js";

/** After this long, the ledger stops holding an abandoned delegation open. A later resume still finishes it. */
const OPEN_FOR = "30d";

/**
 * A tool that hands a task to a child run, for a gate that `runAgent` drives. It is tier 1, since each of the child's own
 * calls meets the policy. Its action is `accepted` until the child has answered.
 */
export function agentTool(options: AgentToolOptions): Tool<{ task: string }, string> {
  parseInput(agentToolOptions, options, "agentTool");
  const { name, description, ...subAgent } = options;
  return defineTool<{ task: string }, string>({
    name,
    description,
    tier: 1,
    retrySafe: false,
    subAgent,
    input: z.object({
      task: z.string().trim().min(1).describe("The whole task. The agent sees nothing else of this conversation."),
    }),
    // The parent's loop drives the child, outside this call, so no timeout or lease runs while a person decides.
    execute(_args, { actionId, callId, defer }) {
      if (!runIdOfCall(callId)) throw new ToolError(`${name} is a sub-agent, so only runAgent can call it.`);
      return defer({ within: OPEN_FOR, ref: childIdOf(actionId) });
    },
  });
}
