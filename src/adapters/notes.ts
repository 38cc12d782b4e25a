import { LRUCache } from "lru-cache";

const MOST_BYTES = 16 * 1024 * 1024;
const ENTRY_BYTES = 4096;

/** What one of a framework's hooks leaves for the next, which may never be called. The newest note is always kept. */
export function noteCache<Note extends object>(): LRUCache<string, Note> {
  return new LRUCache({
    maxSize: MOST_BYTES,
    sizeCalculation: (note, key) => Math.min(ENTRY_BYTES + Buffer.byteLength(JSON.stringify([key, note])), MOST_BYTES),
  });
}
