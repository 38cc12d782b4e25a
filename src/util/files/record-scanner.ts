import { type FileRecord, parseRecord } from "./parse-record.js";

export interface RecordLimits {
  /** Of one row, as UTF-8. */
  bytes: number;
  depth: number;
}

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;
/** Joined files have one at the start of each part. */
const BYTE_ORDER_MARK = [0xef, 0xbb, 0xbf];
const BEFORE_A_VALUE = [COLON, COMMA, OPEN_LIST];
const CUT_OFF = "the row is cut off, or has a quote or bracket that is never closed";

/** Offsets count from the start of the stream. */
interface Place {
  offset: number;
  line: number;
  /** The blanks that start the line, so far. */
  indent: number;
  /** Whether the line has only blanks so far. */
  blank: boolean;
}

interface Row {
  start: Place;
  /** It opens with no bracket, so a separator ends it. */
  bare: boolean;
  depth: number;
  inString: boolean;
  escaped: boolean;
  /** The latest byte outside a string that is not blank. */
  previous: number;
  /** The first later line that looks like the start of a row. If this row is broken, reading goes back to it. */
  restart?: Place;
  /** Once it is reported: a `refused` row is still followed to its end, and a `lost` one has no end to find. */
  fate?: "refused" | "lost";
}

/**
 * Splits UTF-8 into JSON rows: values one after another, or the items of a list, however they are laid out.
 * It holds one row at a time. After a broken row it goes on at the next line that is indented no deeper.
 */
export class RecordScanner {
  readonly #limits: RecordLimits;
  #buffer = Buffer.alloc(0);
  /** The offsets of the bytes that the buffer holds. */
  #from = 0;
  #to = 0;
  #place: Place = { offset: 0, line: 1, indent: 0, blank: true };
  #afterCr = false;
  #row: Row | undefined;
  /** The open list. Its `]` may be passed over along with a broken row. */
  #list: { offset: number; line: number; damaged: boolean } | undefined;

  constructor(limits: RecordLimits) {
    this.#limits = limits;
  }

  *push(chunk: Uint8Array): Generator<FileRecord> {
    this.#append(chunk);
    yield* this.#drain();
  }

  *end(): Generator<FileRecord> {
    while (this.#row && !this.#row.fate) {
      yield this.#row.bare ? this.#finish(this.#row) : this.#lose(this.#row);
      yield* this.#drain();
    }
    if (this.#list && !this.#list.damaged) {
      yield { line: this.#list.line, fault: "the list that opens here is never closed, so the file may be cut off" };
    }
  }

  #append(chunk: Uint8Array): void {
    if (this.#to - this.#from + chunk.length > this.#buffer.length) {
      const from = this.#row && !this.#row.fate ? this.#row.start.offset : this.#to;
      const kept = this.#buffer.subarray(from - this.#from, this.#to - this.#from);
      const needed = 2 * (kept.length + chunk.length);
      if (needed > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(needed);
      kept.copy(this.#buffer);
      this.#from = from;
    }
    this.#buffer.set(chunk, this.#to - this.#from);
    this.#to += chunk.length;
  }

  *#drain(): Generator<FileRecord> {
    while (this.#place.offset < this.#to) {
      const byte = this.#buffer[this.#place.offset - this.#from] ?? 0;
      const record = this.#row ? (this.#inside(this.#row, byte) ?? this.#checkLimits()) : this.#between(byte);
      if (record) yield record;
    }
  }

  #between(byte: number): undefined {
    if (byte === OPEN_LIST && !this.#list) this.#list = { ...this.#place, damaged: false };
    else if (byte === CLOSE_LIST && this.#list) this.#list = undefined;
    else if (byte > SPACE && byte !== COMMA && !BYTE_ORDER_MARK.includes(byte)) {
      const bare = byte !== OPEN_OBJECT && byte !== OPEN_LIST;
      this.#row = { start: { ...this.#place }, bare, depth: 0, inString: false, escaped: false, previous: byte };
      return;
    }
    this.#advance(byte);
  }

  #inside(row: Row, byte: number): FileRecord | undefined {
    const endsLine = byte === LF || byte === CR;
    const endsItem = this.#list && !row.inString && (byte === COMMA || byte === CLOSE_LIST);
    if (row.bare && (endsLine || endsItem)) return row.fate ? this.#leave() : this.#finish(row);
    if (row.inString && !endsLine) return this.#crossString(row);
    if (row.inString) return row.fate ? this.#abandon(row) : this.#lose(row);

    if (this.#mayStartNextRow(row, byte)) {
      if (row.fate) return this.#leave();
      row.restart ??= { ...this.#place };
      if (byte === OPEN_OBJECT && !BEFORE_A_VALUE.includes(row.previous)) return this.#lose(row);
    }
    this.#advance(byte);
    if (byte <= SPACE || row.fate === "lost") return undefined;
    row.previous = byte;
    if (byte === QUOTE) row.inString = true;
    else if (byte === OPEN_OBJECT || byte === OPEN_LIST) row.depth += 1;
    else if ((byte === CLOSE_OBJECT || byte === CLOSE_LIST) && --row.depth === 0 && !row.bare) {
      return row.fate ? this.#leave() : this.#finish(row);
    }
    return undefined;
  }

  /** Moves past the string's closing quote, or up to the end of the line or of the buffer. Most bytes pass here. */
  #crossString(row: Row): undefined {
    const buffer = this.#buffer;
    const end = this.#to - this.#from;
    let index = this.#place.offset - this.#from;
    let { escaped } = row;
    while (index < end) {
      const byte = buffer[index];
      if (byte === LF || byte === CR) break;
      index += 1;
      if (byte === QUOTE && !escaped) {
        row.inString = false;
        break;
      }
      escaped = !escaped && byte === BACKSLASH;
    }
    row.escaped = escaped;
    this.#place.offset = index + this.#from;
  }

  #advance(byte: number): void {
    const place = this.#place;
    place.offset += 1;
    if (byte === LF || byte === CR) {
      if (byte === CR || !this.#afterCr) place.line += 1;
      place.indent = 0;
      place.blank = true;
    } else if (place.blank && byte <= SPACE) place.indent += 1;
    else if (!BYTE_ORDER_MARK.includes(byte)) place.blank = false;
    this.#afterCr = byte === CR;
  }

  #mayStartNextRow({ start }: Row, byte: number): boolean {
    const { blank, line, indent } = this.#place;
    // A row that shares its line with the list's `[` stands one column further in.
    if (!blank || line === start.line || indent > start.indent + (start.blank ? 0 : 1)) return false;
    return this.#list ? byte === OPEN_OBJECT : byte > SPACE && byte !== CLOSE_OBJECT && byte !== CLOSE_LIST;
  }

  #checkLimits(): FileRecord | undefined {
    const row = this.#row;
    if (!row || row.fate) return undefined;
    const fault = this.#excess(row);
    if (fault === undefined) return undefined;
    // A row that was cut off swallows the rows after it, and only seems too large.
    if (row.restart) return this.#lose(row);
    row.fate = "refused";
    return { line: row.start.line, fault };
  }

  #excess({ start, depth }: Row): string | undefined {
    const limits = this.#limits;
    if (this.#place.offset - start.offset > limits.bytes) return `the row is over the limit of ${limits.bytes} bytes`;
    return depth > limits.depth ? `the row is nested deeper than the limit of ${limits.depth} levels` : undefined;
  }

  #finish(row: Row): FileRecord {
    const { offset, line, blank } = row.start;
    const fault = this.#excess(row);
    const bytes = this.#buffer.subarray(offset - this.#from, this.#place.offset - this.#from);
    const record = fault === undefined ? parseRecord(bytes, line) : { line, fault };
    // The brackets of a broken row may balance too early, so the layout is the better guide where there is one.
    if (record.fault !== undefined && !row.bare && (blank || row.restart)) this.#abandon(row);
    else this.#leave();
    return this.#list && record.fault === undefined ? { ...record, list: this.#list.offset } : record;
  }

  #lose(row: Row): FileRecord {
    this.#abandon(row);
    const rest = row.start.blank ? "" : ". The rest of its line is skipped";
    return { line: row.start.line, fault: `${CUT_OFF}${rest}` };
  }

  #abandon(row: Row): undefined {
    if (this.#list) this.#list.damaged = true;
    row.fate = "lost";
    row.inString = false;
    if (!row.restart) return;
    this.#place = row.restart;
    this.#afterCr = false;
    this.#leave();
  }

  #leave(): undefined {
    this.#row = undefined;
  }
}
