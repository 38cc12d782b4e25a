import type { FileRecord } from "../util/files/parse-record.js";
import { readRecords } from "../util/files/records.js";
import { sentence } from "../util/text.js";
import { readConversation } from "./conversation.js";
import { BrokenRow, type Recording } from "./recording.js";

interface ReadingObserver {
  /** The message starts with `file:line`. */
  onBroken(message: string): void;
  onBytes(count: number): void;
  onConversation(): void;
  warn(message: string): void;
}

/** Streams the conversations of each file in turn, passing over broken rows. */
export async function* readConversationFiles(
  paths: readonly string[],
  { onBroken, onBytes, onConversation, warn }: ReadingObserver,
): AsyncGenerator<Recording> {
  for (const path of paths) {
    let empty = true;
    for await (const record of readRecords(path, onBytes)) {
      empty = false;
      const place = `${path}:${record.line}`;
      const read = recordingOf(record, place);
      if (typeof read === "string") onBroken(sentence(`${place}: ${read}`));
      else {
        onConversation();
        yield read;
      }
    }
    if (empty) warn(`${path} is empty.`);
  }
}

/** The recording, or why the row is not one. */
function recordingOf(record: FileRecord, place: string): Recording | string {
  if (record.fault !== undefined) return record.fault;
  try {
    return readConversation(record.value, place);
  } catch (error) {
    if (error instanceof BrokenRow) return error.message;
    throw error;
  }
}
