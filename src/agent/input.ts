import { messageOf } from "../util/errors.js";
import { clip, sentence } from "../util/text.js";
import type { InputOptions } from "./types.js";

// Joiners, direction marks and variation selectors are left alone: Persian, Hebrew and emoji are written with them.
const HIDDEN =
  /(?![\t\n\r])[\p{Cc}\p{Cs}\u200b\u202a-\u202e\u2060-\u2064\u2066-\u206f\ufeff\ufff9-\ufffb\u{e0000}-\u{e007f}]/u;

/** The flags of England, Scotland and Wales are the one everyday use of tag characters. */
const TAGGED_FLAG = /\u{1f3f4}\u{e0067}\u{e0062}[\u{e0061}-\u{e007a}]{3}\u{e007f}/gu;

const TAG = /<\/?[a-z][^<>]*/gi;
const SCRIPT_IN_TAG = /^<\/?(?:script|iframe)(?![\w-])|[\s/"']on[a-z]{3,30}\s{0,9}=|=[\s"']{0,9}javascript:/i;

/** Why the task is refused, if it is. These checks catch accidents and crude tricks, and not prompt injection. */
export async function refusalOf(task: string, options: InputOptions = {}): Promise<string | undefined> {
  const { maxLength = 100_000, allowMarkup, checks = [] } = options;
  if (task.length > maxLength && (task.length > 2 * maxLength || [...task].length > maxLength)) {
    return `The task is longer than the limit of ${maxLength} characters.`;
  }
  if (task.trim() === "") return "The task is empty.";

  const hidden = HIDDEN.exec(task.replace(TAGGED_FLAG, (flag) => " ".repeat(flag.length)));
  if (hidden) {
    const code = hidden[0].codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0");
    return `The task has a hidden control character, U+${code}, at ${placeIn(task, hidden.index)}.`;
  }
  for (const tag of allowMarkup ? [] : task.matchAll(TAG)) {
    if (SCRIPT_IN_TAG.test(tag[0])) return `The task has script markup at ${placeIn(task, tag.index)}.`;
  }
  for (const check of checks) {
    try {
      const cause: unknown = await check(task);
      if (typeof cause === "string" && cause !== "") return sentence(clip(cause, 1000));
      // `false` could mean either, so it must not pass for "no objection".
      if (cause !== undefined && cause !== null) throw new Error("it must return the cause as text, or nothing");
    } catch (error) {
      return `A check of the task failed: ${sentence(clip(messageOf(error), 1000))}`;
    }
  }
  return undefined;
}

function placeIn(text: string, index: number): string {
  const lines = text.slice(0, index).split("\n");
  return `line ${lines.length}, column ${[...(lines.at(-1) ?? "")].length + 1}`;
}
