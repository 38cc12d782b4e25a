import { maskUrls } from "../store/url.js";
import { escapeLines } from "../util/escape.js";
import { version } from "../util/package.js";
import { COMMANDS } from "./commands/index.js";
import { Program } from "./help.js";

/** The tree of commands and options. The reference is generated from it too. */
export function createProgram(): Program {
  const program = new Program("countersign")
    .description("Decides whether an AI agent's tool call runs, runs it at most once, and keeps the record.")
    .option("--config <file>", "the policy file (default: the nearest countersign.yaml, from here up)")
    .option("--store <path>", "the ledger (default: the policy's store, else the project's .countersign/ledger.db)")
    .option("--json", "print results as JSON")
    .version(version, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(escapeLines(maskUrls(text)).join("\n")) })
    .notes(
      'Results go to stdout, and notes, questions and errors to stderr. Under --json an error is `{ "error": { ' +
        '"code", "message" } }`, except for a mistyped command or option.',
      "A time is a date, an ISO 8601 time, `now`, or an age such as 90m or 7d. With no offset it is UTC. A date " +
        "is the start of its day, but --until includes the whole day.",
      "A missing ledger lists as empty, and a command that changes or vouches for one fails. Under " +
        "NODE_ENV=test, the commands that run tools need --store.",
    )
    .exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}
