// What `replay` and `learn` both read.
import { InvalidArgumentError, Option } from "commander";
import { CountersignError, messageOf } from "../../util/errors.js";
import type { Program } from "../help.js";
import { repeatable } from "../options.js";

export interface HistoryFlags {
  ledger?: boolean;
  tools?: string[];
  errorPattern?: RegExp;
}

export interface ReplayFlags extends HistoryFlags {
  calls?: string;
  against?: string;
  now?: number;
}

export function addHistoryInputs(command: Program): Program {
  return command
    .argument("[file...]", "recorded conversations, as JSON Lines or JSON")
    .addOption(new Option("--ledger", "read the ledger's own history, in place of files").conflicts("errorPattern"))
    .option("--tools <file>", "tool definitions for conversations that have none (repeatable)", repeatable)
    .option("--error-pattern <regex>", "a recorded result that matches is a failure", pattern);
}

export function requireOneHistory(files: readonly string[], { ledger = false }: HistoryFlags): void {
  if (ledger === files.length > 0) {
    throw new CountersignError("invalid_usage", "Name files of conversations, or pass --ledger, but not both.");
  }
}

function pattern(source: string): RegExp {
  if (source === "") throw new InvalidArgumentError("An empty pattern would match every result.");
  try {
    return new RegExp(source);
  } catch (error) {
    throw new InvalidArgumentError(`${messageOf(error)}.`);
  }
}
