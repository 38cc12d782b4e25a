import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { type DiffLine, readDiff, withoutCrlf } from "./diff-lines.js";
import { Code, More, Passage, reveal } from "./text.js";

const LONG_LINE = 1000;
const SIGNS: Partial<Record<DiffLine["kind"], string>> = { added: "+", removed: "−" };

export function Diff({ diff, path }: { diff: string; path?: string }): VNode {
  const [shown, setShown] = useState(200);
  const { lines: all, isCrlf } = useMemo(() => withoutCrlf(readDiff(diff)), [diff]);
  const countOf = (kind: DiffLine["kind"]): number => all.filter((line) => line.kind === kind).length;
  // The caption stands in for the header of a diff that has only one file.
  const isOneFile = all.filter(({ kind, text }) => kind === "header" && text.startsWith("+++")).length <= 1;
  const lines = path !== undefined && isOneFile ? all.filter(({ kind }) => kind !== "header") : all;
  return (
    <figure class="diff">
      <figcaption>
        {path === undefined ? <span>Changes</span> : <Code>{path}</Code>}
        <span class="tally">
          {isCrlf && <span class="quiet">CRLF</span>}
          <span class="good">{countOf("added")} added</span> <span class="bad">{countOf("removed")} removed</span>
        </span>
      </figcaption>
      {lines.slice(0, shown).map(({ kind, text, number, isOddEnding }, index) =>
        kind === "hunk" ? (
          (index > 0 || Number(number) > 1) && (
            <p key={index} class="hunk">
              From line {number}
            </p>
          )
        ) : (
          <div key={index} class={`line ${kind}`}>
            <span class="number">{number}</span>
            <span class="sign">{SIGNS[kind]}</span>
            <span>
              {text.length > LONG_LINE ? <Passage most={LONG_LINE}>{text}</Passage> : reveal(text, "\t")}
              {isOddEnding && <mark title="This line ends in LF, and the others in CRLF">LF</mark>}
            </span>
          </div>
        ),
      )}
      <More left={lines.length - shown} of="lines" onClick={() => setShown(shown * 10)} />
    </figure>
  );
}
