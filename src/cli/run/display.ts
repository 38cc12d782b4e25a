import type { RunEvent } from "../../agent/types.js";
import { SECOND } from "../../util/duration.js";
import { escapeText } from "../../util/escape.js";
import { note } from "../output/print.js";
import { formatCell } from "../output/table.js";

/** The start of an emoji that the next piece may complete. Escaped by itself, it would be garbled. */
const UNFINISHED = /(?:[\p{Extended_Pictographic}\p{Cs}\p{Emoji_Modifier}\u{e0020}-\u{e007f}\r]|\u200d|\ufe0f){1,16}$/u;

/** Shows a run as it goes: the model's text on the given stream, and the rest on stderr. */
export class RunDisplay {
  /** Whether any of the model's text has been shown. */
  hasShownText = false;
  readonly #stream: NodeJS.WriteStream;
  #withheld = "";
  #midLine = false;

  constructor(stream: NodeJS.WriteStream) {
    this.#stream = stream;
  }

  show(event: RunEvent): void {
    if (event.type === "text") {
      const text = this.#withheld + event.text;
      this.#withheld = UNFINISHED.exec(text)?.[0] ?? "";
      this.#write(text.slice(0, text.length - this.#withheld.length));
      return;
    }
    this.endLine();
    for (const line of linesOf(event)) note(line);
  }

  endLine(): void {
    this.#write(this.#withheld);
    this.#withheld = "";
    if (this.#midLine) this.#write("\n");
  }

  #write(text: string): void {
    if (text === "") return;
    this.#stream.write(text.replaceAll("\r\n", "\n").replace(/[^\n\t]+/g, escapeText));
    this.#midLine = !text.endsWith("\n");
    this.hasShownText = true;
  }
}

function linesOf(event: Exclude<RunEvent, { type: "text" }>): string[] {
  switch (event.type) {
    case "start":
      return [`Run ${event.runId}`];
    case "waiting":
      return ["Another process has this run, or was stopped a moment ago. Waiting for it."];
    case "call":
      return [`→ ${formatCell(event.tool, 64)}`];
    case "retry":
      return [`${event.reason} Trying again in ${(event.delayMs / SECOND).toFixed(1)}s.`];
    case "result": {
      const { tool, args, status, actionId, message } = event;
      const line = `← ${formatCell(tool, 64)} ${formatCell(JSON.stringify(args), 100)}: ${status}`;
      if (status === "pending") return [`${line} (${actionId})`];
      return ["invalid", "denied", "failed", "unknown", "partial"].includes(status)
        ? [line, `  ${formatCell(message, 300)}`]
        : [line];
    }
  }
}
