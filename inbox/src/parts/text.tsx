import type { ComponentChildren, VNode } from "preact";
import { useState } from "preact/hooks";
import { escapeText } from "../../../src/util/escape.js";
import { clip } from "../../../src/util/text.js";
import { formatAmount } from "../words.js";

/** Text from outside, on one line. Its direction stays its own, and hidden characters are spelled out. */
export function Text({ children, most = 2000 }: { children: string; most?: number }): VNode {
  return <bdi>{reveal(clip(children, most))}</bdi>;
}

/** A name from outside: a tool, a rule, a session or an id. */
export function Code({ children }: { children: string }): VNode {
  return (
    <code>
      <Text>{children}</Text>
    </code>
  );
}

/** Text from outside, with its lines kept. Nothing is left out without saying so. */
export function Passage({ children, most = 1500 }: { children: string; most?: number }): VNode {
  // In text whose lines all end in CRLF, that is no hidden character.
  const isCrlf = children.trim().includes("\r\n") && !/(?<!\r)\n/.test(children);
  const text = isCrlf ? children.replaceAll("\r\n", "\n") : children;
  const [shown, setShown] = useState(most);
  const end = text.length <= shown ? text.length : shown - Number(!text.slice(shown - 1, shown).isWellFormed());
  return (
    <>
      <span class="passage" dir="auto">
        {reveal(text.slice(0, end), "\n\t")}
      </span>
      <More left={text.length - end} of="characters" onClick={() => setShown(shown * 20)} />
    </>
  );
}

export function More({ left, of, onClick }: { left: number; of: string; onClick(): void }): VNode | null {
  if (left <= 0) return null;
  return (
    <button type="button" class="more" onClick={onClick}>
      Show more ({formatAmount(left)} {of} not shown)
    </button>
  );
}

/** Marks what `escapeText` would escape, but for the characters in `kept`. A run of them gets one mark. */
export function reveal(text: string, kept = ""): ComponentChildren {
  const escaped = escapeText(text);
  if (escaped === text) return text;
  const runs: { isHidden: boolean; text: string }[] = [];
  let at = 0;
  for (const character of text) {
    const spelled = escaped.startsWith(character, at) ? character : escapeText(character);
    at += spelled.length;
    const isHidden = spelled !== character && !kept.includes(character);
    const last = runs.at(-1);
    if (last?.isHidden === isHidden) last.text += isHidden ? spelled : character;
    else runs.push({ isHidden, text: isHidden ? spelled : character });
  }
  return runs.map((run, index) =>
    run.isHidden ? (
      <mark key={index} dir="ltr" title="A hidden character">
        {run.text}
      </mark>
    ) : (
      run.text
    ),
  );
}
