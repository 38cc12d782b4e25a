import { formatPatch, structuredPatch } from "diff";
import type { Preview } from "../core/action.js";
import { type FileState, hashOf } from "./disk.js";
import { asText } from "./text.js";

const MOST_DIFF_CHARACTERS = 200_000;
const MOST_DIFF_LINES = 3000;
// Where lines repeat, a diff costs the lines of the file times those that differ.
const MOST_DIFF_STEPS = 30_000_000;

/** What an approver is shown of a change to a file. Undefined stands for no file. */
export function previewOf(path: string, state: FileState | undefined, after: Buffer | undefined): Preview {
  const before = state?.bytes;
  const verb = after ? (before ? "Change" : "Create") : "Delete";
  const basis = hashOf(before);
  if (state?.isLink) return { summary: `${verb} the link ${path}, and not ${before}`, details: { path }, basis };
  const [old, fresh] = [before, after].map((bytes) => (bytes ? asText(bytes) : ""));
  const maxEditLength = Math.min(MOST_DIFF_LINES, Math.ceil(MOST_DIFF_STEPS / (old ?? "").split("\n").length));
  const patch =
    old === undefined || fresh === undefined
      ? undefined
      : structuredPatch(path, path, old, fresh, undefined, undefined, { context: 3, maxEditLength });
  const diff = patch && formatPatch(patch).replace(/^(Index: .*\n)?=+\n/, "");
  if (!patch || !diff || diff.length > MOST_DIFF_CHARACTERS) {
    const sizes = `${before?.length ?? 0} bytes become ${after?.length ?? 0}`;
    return {
      summary: `${verb} ${path} (${sizes}; not text, or too large to show as a diff)`,
      details: { path },
      basis,
    };
  }
  const count = (sign: string): number =>
    patch.hunks.flatMap(({ lines }) => lines).filter((line) => line[0] === sign).length;
  return { summary: `${verb} ${path} (+${count("+")} -${count("-")})`, details: { path, diff }, basis };
}
