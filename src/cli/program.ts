import { Command } from "commander";
import { maskUrls } from "../store/url.js";
import { version } from "../util/package.js";
import { COMMANDS } from "./commands/index.js";
import { escapeLines } from "./output/escape.js";

/** The tree of commands and options. The reference is generated from it too. */
export function createProgram(): Command {
  const program = new Command("countersign")
    .description("Decides whether an AI agent's tool call runs, runs it at most once, and keeps the record.")
    .option("--config <file>", "the policy file (default: the nearest countersign.yaml, from here up)")
    .option("--store <path>", "the ledger (default: the policy's store, else the project's .countersign/ledger.db)")
    .option("--json", "print results as JSON")
    .version(version, "--version", "print the version")
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({ outputError: (text, write) => write(escapeLines(maskUrls(text)).join("\n")) })
    .exitOverride();
  for (const addCommand of COMMANDS) addCommand(program);
  return program;
}
