// Claude Code and Codex write one session to a file, a row for each event. Neither documents the format.
import { isObject, type Json } from "../util/json.js";

/** A row that is only a part of a conversation. */
export interface SessionRow {
  /** Absent in a row of bookkeeping. */
  message?: Json;
  /** Claude Code may write a row again. */
  rowId?: string;
  /** The id of the session that begins here. */
  opens?: string;
}

/** Claude Code's rows have one of these. */
const CLAUDE_CODE_KEYS = ["sessionId", "uuid", "leafUuid", "messageId"];

/** Nothing if the row is neither program's. */
export function readSessionRow(row: Json): SessionRow | undefined {
  if (!isObject(row) || typeof row.type !== "string" || row.messages !== undefined) return undefined;
  const { type, payload, message, uuid, parentUuid, sessionId } = row;
  if (isObject(payload) && row.timestamp !== undefined) {
    if (type === "session_meta") return { opens: textOf(payload.id) };
    // Codex's other rows repeat these for its screen.
    return type === "response_item" ? { message: payload } : {};
  }
  if (row.role !== undefined || !CLAUDE_CODE_KEYS.some((key) => key in row)) return undefined;
  return {
    message: isObject(message) ? message : undefined,
    rowId: textOf(uuid),
    // A resumed session changes its id in mid-file, but its rows still have parents.
    opens: parentUuid === null ? textOf(sessionId) : undefined,
  };
}

function textOf(value: Json | undefined): string | undefined {
  return typeof value === "string" ? value : undefined;
}
