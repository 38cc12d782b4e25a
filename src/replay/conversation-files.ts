import type { FileRecord } from "../util/files/parse-record.js";
import { readRecords } from "../util/files/records.js";
import { sentence } from "../util/text.js";
import { readConversation } from "./conversation.js";
import { isMessage, readMessage } from "./messages.js";
import { Turns } from "./pairing.js";
import { BrokenRow, type Recording } from "./recording.js";
import { readSessionRow, type SessionRow } from "./session-rows.js";
import type { Tally } from "./tally.js";

interface ReadingProgress {
  read(bytes: number): void;
  note(message: string): void;
  warn(message: string): void;
}

/** Streams the conversations of each file in turn, passing over broken rows. */
export async function* readConversationFiles(
  paths: readonly string[],
  tally: Tally,
  progress: ReadingProgress,
): AsyncGenerator<Recording> {
  for (const path of paths) {
    let [rows, calls] = [0, 0];
    const file = new ConversationFile(path);
    const counted = (recordings: Recording[]): Recording[] => {
      tally.conversations += recordings.length;
      for (const recording of recordings) calls += recording.calls.length;
      return recordings;
    };
    for await (const record of readRecords(path, (bytes) => progress.read(bytes))) {
      rows += 1;
      try {
        yield* counted(file.add(record));
      } catch (error) {
        if (!(error instanceof BrokenRow)) throw error;
        tally.broken += 1;
        progress.note(sentence(`${path}:${record.line}: ${error.message}`));
      }
    }
    yield* counted(file.end());
    if (calls === 0) progress.warn(rows === 0 ? `${path} is empty.` : `${path} has no tool calls.`);
  }
}

/** A conversation whose messages are rows of their own: a session file, or a history that was saved as a bare list. */
interface Gathering {
  place: string;
  session?: string;
  list?: number;
  turns: Turns;
  rowIds: Set<string>;
}

/** Turns one file's rows into conversations. */
class ConversationFile {
  readonly #path: string;
  #open: Gathering | undefined;

  constructor(path: string) {
    this.#path = path;
  }

  /** The conversations that this row completes. A broken row throws, and changes nothing. */
  add(record: FileRecord): Recording[] {
    if (record.fault !== undefined) throw new BrokenRow(record.fault);
    const { value, line, list } = record;
    const place = `${this.#path}:${line}`;
    const isListed = list !== undefined && isMessage(value);
    const row: SessionRow | undefined = readSessionRow(value) ?? (isListed ? { message: value } : undefined);
    if (!row) {
      const whole = readConversation(value, place);
      return [...this.end(), whole];
    }

    const { rowId, opens } = row;
    const message = row.message === undefined ? undefined : readMessage(row.message, "the message");
    const isOtherSession = opens !== undefined && opens !== this.#open?.session && this.#open?.turns.hasCalls;
    const ended = isOtherSession || list !== this.#open?.list ? this.end() : [];
    this.#open ??= { place, list, turns: new Turns(), rowIds: new Set() };
    this.#open.session ??= opens;
    const { turns, rowIds } = this.#open;
    if (message && (rowId === undefined || !rowIds.has(rowId))) turns.add(message);
    if (rowId !== undefined) rowIds.add(rowId);
    return ended;
  }

  end(): Recording[] {
    const open = this.#open;
    this.#open = undefined;
    return open ? [{ id: open.session ?? open.place, calls: open.turns.pairedCalls() }] : [];
  }
}
