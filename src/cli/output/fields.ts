import { escapeLines } from "../../util/escape.js";
import { wrapToWidth } from "./width.js";

/** A field with no text is left out. */
export type Field = readonly [label: string, text: string | undefined];

const LABEL_WIDTH = 12;
const MARGIN = LABEL_WIDTH + 3;

/**
 * Labels to the left of a bar, and whole texts to its right, so that no text can pass for a label. Given a terminal's
 * `columns`, long lines are wrapped here, behind a colon: the terminal would wrap them into the labels' side.
 */
export function formatFields(fields: readonly Field[], columns?: number): string[] {
  const room = columns ? Math.max(columns - MARGIN - 1, 10) : undefined;
  return fields.flatMap(([label, text]) =>
    (text ? escapeLines(text) : []).flatMap((line, row) =>
      (room ? [...wrapToWidth(line, room)] : [line]).map((part, wraps) => {
        const left = row === 0 && wraps === 0 ? label : "";
        return `${left.padEnd(LABEL_WIDTH)} ${wraps === 0 ? "|" : ":"} ${part}`;
      }),
    ),
  );
}
