import { createInterface, type Interface } from "node:readline";
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Gate } from "../../gate/index.js";
import { escapeText } from "../../util/escape.js";
import type { Voter } from "../decision.js";
import { EXIT } from "../exit.js";
import { type Field, formatFields } from "../output/fields.js";
import { note, write, writeLines } from "../output/print.js";

/** Longer than the gap in a double key press, and shorter than it takes to read an action. */
const QUIET_MS = 300;

export const YES = /^y(?:es)?$/i;
const NO = /^no?(?:[\s,:]+(?<note>.*))?$/is;

/** A no, with any note that follows it. Undefined for any other answer. */
export function rejectionIn(answer: string): { note: string | undefined } | undefined {
  const found = NO.exec(answer);
  return found ? { note: found.groups?.note || undefined } : undefined;
}

const CTRL_C = 3;
const CTRL_D = 4;

/** Who is asked, how, and the gate that takes their votes. */
export interface Reviewer {
  gate: Gate;
  voter: Voter;
  prompt: Prompt;
}

/** No more answers will come, or none that can be trusted to meet their question. */
export class InputEnded extends Error {}

/** Asks on stderr, and reads lines from stdin. */
export class Prompt {
  /** Whether a person sees each question before answering it. A pipe's answers were all written beforehand. */
  readonly interactive = process.stdin.isTTY === true;
  readonly #screen: NodeJS.WriteStream;
  #reader: { lines: AsyncIterator<string>; readline: Interface } | undefined;

  /** It shows things on stdout, unless that is taken by other output, or is redirected away from the person. */
  constructor(isStdoutTaken: boolean) {
    this.#screen = isStdoutTaken || (this.interactive && !process.stdout.isTTY) ? process.stderr : process.stdout;
  }

  show(fields: readonly Field[]): Promise<void> {
    return writeLines(this.#screen, ["", ...formatFields(fields, this.#screen.columns), ""]);
  }

  /** A person can be asked again. A pipe is read no further: its next `y` was meant for what was just refused. */
  refuseAnswer(why: string): void {
    note(why);
    if (this.interactive) return;
    process.exitCode = EXIT.failed;
    throw new InputEnded();
  }

  /** At a terminal, whatever was typed before the question appeared is no answer to it. */
  async ask(question: string): Promise<string> {
    if (this.interactive) {
      this.close();
      await discardTypeAhead();
    }
    return this.more(question);
  }

  /** The next line of the same answer, which may have been pasted along with the first. */
  async more(question: string): Promise<string> {
    this.#reader ??= this.#open();
    const { lines, readline } = this.#reader;
    if (this.interactive) {
      readline.setPrompt(escapeText(question));
      readline.prompt(true);
    } else await write(process.stderr, escapeText(question));
    const { done, value } = await lines.next();
    // Nothing has echoed a line end.
    if (done || !this.interactive) await write(process.stderr, "\n");
    if (done) throw new InputEnded();
    return value.trim();
  }

  close(): void {
    this.#reader?.readline.close();
    this.#reader = undefined;
  }

  #open(): { lines: AsyncIterator<string>; readline: Interface } {
    const readline = createInterface({
      input: process.stdin,
      output: process.stderr,
      terminal: this.interactive && process.stderr.isTTY === true,
      crlfDelay: Infinity,
    });
    return { readline, lines: readline[Symbol.asyncIterator]() };
  }
}

/** Drops input until the keyboard is quiet. Raw mode hands over a line that is only half typed, too. */
async function discardTypeAhead(): Promise<void> {
  const { stdin } = process;
  if (!stdin.readable) throw new InputEnded();
  let typing = true;
  let quit = false;
  const drop = (keys: Buffer): void => {
    typing = true;
    quit ||= keys.includes(CTRL_C) || keys.includes(CTRL_D);
  };
  stdin.setRawMode(true).on("data", drop).resume();
  while (typing && !quit) {
    typing = false;
    await setTimeout(QUIET_MS);
    // On a busy machine the timer can fire before waiting input has been read.
    await setImmediate();
  }
  stdin.off("data", drop).pause();
  if (!stdin.readable) throw new InputEnded();
  stdin.setRawMode(false);
  if (quit) throw new InputEnded();
}
