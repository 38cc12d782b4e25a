import { createPatch } from "diff";
import type { VNode } from "preact";
import { useMemo, useState } from "preact/hooks";
import { formatPath, type Json, type Path } from "../../../src/util/json.js";
import { Diff } from "../parts/diff.js";
import { Code, More } from "../parts/text.js";
import { Value } from "../parts/value.js";
import { type Change, changesBetween } from "./differences.js";

export function Changes({ before, after }: { before: Json; after: Json }): VNode {
  return <ChangeList changes={changesBetween(before, after)} />;
}

export function ChangeList({ changes }: { changes: Change[] }): VNode {
  const [shown, setShown] = useState(30);
  return (
    <div class="changes">
      {changes.length === 0 && <p class="quiet">No value differs.</p>}
      {changes.slice(0, shown).map((change, index) => (
        <OneChange key={index} {...change} />
      ))}
      <More left={changes.length - shown} of="changes" onClick={() => setShown(shown * 10)} />
    </div>
  );
}

/** Items are counted from 1, as in the form. */
function nameOf(path: Path): string {
  return path.map((part) => (typeof part === "number" ? `item ${part + 1}` : formatPath([part]))).join(" › ");
}

function OneChange({ path, before, after }: Change): VNode {
  const diff = useMemo(() => {
    if (typeof before !== "string" || typeof after !== "string" || !(before.trim() + after.trim()).includes("\n"))
      return undefined;
    // With a line ending after each, the patch has no remarks about the end of a file.
    const end = before.includes("\r\n") ? "\r\n" : "\n";
    return createPatch("", before + end, after + end, undefined, undefined, { context: 2, timeout: 500 });
  }, [before, after]);
  if (diff) return <Diff diff={diff} path={nameOf(path)} />;
  if (typeof path.at(-1) === "number" && (before === undefined || after === undefined)) {
    return (
      <div class="change">
        <Code>{nameOf(path)}</Code>
        <div class="sides">
          <strong class={after === undefined ? "bad" : "good"}>{after === undefined ? "removed" : "added"}</strong>
          {after === undefined ? <Side value={before} look="before" /> : <Side value={after} look="after" />}
        </div>
      </div>
    );
  }
  return (
    <div class="change">
      <Code>{nameOf(path)}</Code>
      <div class="sides">
        <span class="unseen">was</span>
        <Side value={before} look="before" />
        <span aria-hidden="true">→</span>
        <span class="unseen">becomes</span>
        <Side value={after} look="after" />
      </div>
    </div>
  );
}

function Side({ value, look }: { value: Json | undefined; look: string }): VNode {
  if (value === undefined) return <span class="quiet">not set</span>;
  return (
    <div class={look}>
      <Value value={value} />
    </div>
  );
}
