import { access, constants, stat } from "node:fs/promises";
import { Tally } from "../../replay/tally.js";
import { unreadableFile } from "../../util/files/encoding.js";
import { count } from "../../util/text.js";
import { note } from "../output/print.js";
import { describeWork } from "./summary.js";

const REDRAW_MS = 100;
const CALLS_PER_LOGGED_LINE = 5000;
const MOST_WARNINGS = 100;
const CLEAR_LINE = "\r\u001b[K";

/** On stderr: one line that is redrawn on a terminal, and a line now and then anywhere else. */
export class Progress {
  readonly tally = new Tally();
  readonly #size: number | undefined;
  readonly #doing: string;
  readonly #redraws = process.stderr.isTTY && process.env.TERM !== "dumb";
  readonly #warned = new Set<string>();
  #bytes = 0;
  #drawnAt = 0;

  private constructor(doing: string, size: number | undefined) {
    this.#doing = doing;
    this.#size = size;
  }

  /** An unreadable file throws now, and not after the others have been read. */
  static async through(files: readonly string[], doing: "Replaying" | "Learning"): Promise<Progress> {
    return new Progress(doing, await sizeOf(files));
  }

  read(bytes: number): void {
    this.#bytes += bytes;
    if (this.#redraws) this.update();
  }

  update(): void {
    if (!this.#redraws) {
      if (this.tally.calls % CALLS_PER_LOGGED_LINE === 0) note(this.#line());
    } else if (Date.now() - this.#drawnAt >= REDRAW_MS) {
      this.#drawnAt = Date.now();
      process.stderr.write(CLEAR_LINE + this.#line());
    }
  }

  note(message: string): void {
    this.clear();
    note(message);
  }

  /** Every conversation may repeat the same warning. */
  readonly warn = (message: string): void => {
    if (this.#warned.has(message) || this.#warned.size >= MOST_WARNINGS) return;
    this.#warned.add(message);
    this.note(message);
    if (this.#warned.size === MOST_WARNINGS) this.note("Further warnings are not shown.");
  };

  clear(): void {
    if (this.#redraws) process.stderr.write(CLEAR_LINE);
  }

  #line(): string {
    const share = this.#size ? `, ${Math.min(100, Math.floor((100 * this.#bytes) / this.#size))}% read` : "";
    const work = this.tally.calls > 0 ? describeWork(this.tally) : count(this.tally.conversations, "conversation");
    return `${this.#doing}: ${work}${share}`;
  }
}

/** Their total size, or nothing if one is a pipe. */
async function sizeOf(paths: readonly string[]): Promise<number | undefined> {
  let total: number | undefined = 0;
  for (const path of paths) {
    try {
      await access(path, constants.R_OK);
      const file = await stat(path);
      if (file.isDirectory()) throw new Error("it is a folder");
      total = total !== undefined && file.isFile() ? total + file.size : undefined;
    } catch (error) {
      throw unreadableFile(path, error, "invalid_file");
    }
  }
  return total;
}
