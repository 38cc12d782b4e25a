import type { Json } from "../util/json.js";
import type { ToolOutline } from "./outlines.js";

export interface RecordedResult {
  value: Json;
  /** What `--error-pattern` is matched against. */
  text: string;
  isError: boolean;
  /** The error is that a person turned the call down. */
  isDenial?: true;
}

export interface RecordedCall {
  callId?: string;
  tool: string;
  /** An object, or the model's raw text. */
  args: Json | undefined;
  /** Absent where the recording ends before the tool answers. */
  result?: RecordedResult;
}

/** One session's calls, in order, whatever they were read from. */
export interface Recording {
  id: string | number;
  calls: RecordedCall[];
  /** The tools that it declares for itself. */
  tools?: ToolOutline[];
}

/** A row that is JSON, but not what the file should hold. */
export class BrokenRow extends Error {}
