import { userInfo } from "node:os";
import type { Command } from "commander";
import type { Outcome } from "../core/outcome.js";
import type { Gate, Rejection } from "../gate/index.js";
import { CountersignError } from "../util/errors.js";
import type { Context } from "./context.js";
import { EXIT } from "./exit.js";
import { repeatable } from "./options.js";
import { describeNeeded } from "./output/describe.js";
import { print, printJson } from "./output/print.js";

export interface VoterOptions {
  by?: string;
  role?: string[];
}

export type Voter = Pick<Rejection, "by" | "roles">;

export function addByOption<Target extends Command>(command: Target): Target {
  return command.option("--by <name>", "who decides (default: the OS user)");
}

export function addVoterOptions<Target extends Command>(command: Target): Target {
  return addByOption(command).option("--role <role>", "a role that they hold; repeat it for more", repeatable);
}

export function voterOf({ by = osUser(), role = [] }: VoterOptions): Voter {
  return { by, roles: role };
}

export function osUser(): string {
  try {
    return userInfo().username;
  } catch (error) {
    // A container may run under a user id that has no name.
    throw new CountersignError("invalid_usage", "The OS user has no name. Say who decides with --by.", {
      cause: error,
    });
  }
}

/** Prints what came of a decision. One that came too late, or that the policy overruled, fails the command. */
export async function reportDecision(gate: Gate, outcome: Outcome, { json }: Context, layout?: "line"): Promise<void> {
  if (outcome.status === "expired" || outcome.status === "denied") process.exitCode = EXIT.failed;
  await (json ? printJson(outcome, layout) : print(await describeDecision(gate, outcome)));
}

// An outcome's own message is written for the model.
async function describeDecision(gate: Gate, { status, actionId: id }: Outcome): Promise<string> {
  const action = await gate.get(id);
  switch (status) {
    case "approved":
      if (action.external)
        return `Approved ${id}. It has not run: ${action.tool} is external, so a worker must claim it.`;
      return (
        `Approved ${id}. It is run by a process that has the tool ${action.tool}, not by this command. ` +
        `If none is running, start your agent again.${action.after ? " It starts once the calls before it have ended." : ""}`
      );
    case "pending":
      return `Recorded. ${id} is still pending: it needs ${describeNeeded(action) || "no one else"}.`;
    case "rejected":
      return `Rejected ${id}. It will not run.`;
    case "expired":
      return `Too late: ${id} has expired, and will not run.`;
    case "denied":
      return `Denied: ${id} will not run. ${action.detail ?? ""}`.trim();
    default:
      return `${id} is approved, and its status is now ${status}.`;
  }
}
