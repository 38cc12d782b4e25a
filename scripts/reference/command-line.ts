import type { Command, Option } from "commander";
import { EXIT } from "../../src/cli/exit.js";
import { createProgram } from "../../src/cli/program.js";
import { type Block, code, codeBlock, entry, linkTo, page, paragraph, series } from "./markdown.js";

const EXITS: Record<keyof typeof EXIT, string> = {
  ok: "Success, including a vote that leaves the action waiting for more.",
  failed: "A failed check, a refused or late decision, an undo that stopped, or an unknown id.",
  usage: "Bad usage, a policy or module that does not load, or a ledger that cannot be used.",
};

export function commandLinePage(): string {
  const program = createProgram();
  return page("Command line", [
    paragraph("In a project, run it as `npx countersign COMMAND`. `--help` after a command prints what is said here."),
    program.commands.map((command) => entry(linkTo(command.name()), command.description())),
    "## Options of every command",
    program.options.map((option) => describeOption(option, program)),
    ...notesOf(program),
    "## Exit codes",
    Object.entries(EXITS).map(([name, meaning]) => entry(code(String(EXIT[name as keyof typeof EXIT])), meaning)),
    ...program.commands.flatMap((command) => describeCommand(command, [])),
  ]);
}

function describeCommand(command: Command, parents: string[]): Block[] {
  const path = [...parents, command.name()];
  const summary = command.description();
  const required = command.options.filter(({ mandatory }) => mandatory).map(({ flags }) => flags);
  return [
    `${"#".repeat(path.length + 1)} ${path.join(" ")}`,
    codeBlock("text", ["countersign", ...path, ...required, command.usage()].join(" ")),
    paragraph(`${summary.charAt(0).toUpperCase()}${summary.slice(1)}.`),
    [
      ...command.registeredArguments
        .filter(({ description }) => description)
        .map((argument) => entry(code(argument.name()), `${argument.description}.`)),
      ...command.options.map((option) => describeOption(option, command)),
    ],
    ...notesOf(command),
    ...command.commands.flatMap((inner) => describeCommand(inner, path)),
  ];
}

function describeOption(option: Option, command: Command): string {
  // Commander keeps this list, and does not declare it.
  const { conflictsWith } = option as Option & { conflictsWith: string[] };
  const rivals = command.options.filter((other) => conflictsWith.includes(other.attributeName()));
  const sentences = [
    markFlags(option.description),
    option.argChoices && `One of ${series(option.argChoices.map(code), "or")}`,
    option.mandatory && "Required",
    rivals.length > 0 &&
      `Not with ${series(
        rivals.map(({ long = "" }) => code(long)),
        "or",
      )}`,
  ];
  return entry(code(option.flags), `${sentences.filter(Boolean).join(". ")}.`);
}

/** The paragraphs that `--help` prints after the options. */
function notesOf(command: Command): string[] {
  let printed = "";
  command
    .configureHelp({ formatHelp: () => "" })
    .configureOutput({ writeOut: (text) => (printed += text) })
    .outputHelp();
  return markFlags(printed).split("\n\n").map(paragraph);
}

/** Help is plain text, so its flags are set as code here, unless they are already. */
function markFlags(text: string): string {
  return text.replace(/`[^`]*`|--[a-z-]+/g, (match) => (match.startsWith("`") ? match : code(match)));
}
