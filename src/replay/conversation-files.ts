import { readRecords } from "../util/files/records.js";
import { sentence } from "../util/text.js";
import { readConversation } from "./conversation.js";
import { BrokenRow, type Recording } from "./recording.js";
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
    let empty = true;
    for await (const record of readRecords(path, (bytes) => progress.read(bytes))) {
      empty = false;
      const place = `${path}:${record.line}`;
      try {
        if (record.fault !== undefined) throw new BrokenRow(record.fault);
        const recording = readConversation(record.value, place);
        tally.conversations += 1;
        yield recording;
      } catch (error) {
        if (!(error instanceof BrokenRow)) throw error;
        tally.broken += 1;
        progress.note(sentence(`${place}: ${error.message}`));
      }
    }
    if (empty) progress.warn(`${path} is empty.`);
  }
}
