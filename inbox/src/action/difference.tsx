import type { VNode } from "preact";
import type { Action } from "../../../src/core/views.js";
import { formatPath, isObject, type Json } from "../../../src/util/json.js";
import { ChangeList } from "../edit/changes.js";
import { type Change, changesBetween } from "../edit/differences.js";
import { Diff } from "../parts/diff.js";
import { Notice } from "../parts/states.js";
import { Code } from "../parts/text.js";

export function isHash(value: Json | undefined): boolean {
  return typeof value === "string" && /^(sha\d+[:-])?[0-9a-f]{32,}$/i.test(value);
}

function fileOf({ preview }: Action): { path?: string; diff?: string } {
  const { path, diff } = isObject(preview?.details) ? preview.details : {};
  return { path: typeof path === "string" ? path : undefined, diff: typeof diff === "string" ? diff : undefined };
}

/** What differs from the version that the person saw. Two hashes tell them nothing, so that change is put in words. */
export function Difference({ older, action }: { older: Action; action: Action }): VNode {
  const inArguments = changesBetween(older.args, action.args);
  const inBasis = changesBetween(older.preview?.basis, action.preview?.basis);
  const isOpaque = ({ before, after }: Change): boolean => isHash(before) || isHash(after);
  const [was, now] = [fileOf(older), fileOf(action)];
  const previewOf = (of: Action): Json => ({
    summary: of.preview?.summary ?? null,
    details: (was.diff ?? now.diff) === undefined ? (of.preview?.details ?? null) : null,
  });
  // A preview that only quotes changed arguments adds nothing to them.
  const inPreview = inArguments.length > 0 ? [] : changesBetween(previewOf(older), previewOf(action), ["preview"]);
  const legible = inBasis.filter((change) => !isOpaque(change));
  const changes = [
    ...inArguments,
    ...legible.map((change) => ({ ...change, path: ["basis", ...change.path] })),
    ...inPreview,
  ];
  return (
    <Notice tone="waiting">
      <h2>Changed since you first saw it</h2>
      {inBasis.filter(isOpaque).map(({ path }) => (
        <p key={formatPath(path)}>
          What it relies on has changed
          {(path.length > 0 || now.path) && (
            <>
              : <Code>{formatPath(path) || now.path || ""}</Code>
            </>
          )}
          . The preview below was made afresh.
        </p>
      ))}
      {(changes.length > 0 || inBasis.length === 0) && <ChangeList changes={changes} />}
      {was.diff !== undefined && was.diff !== now.diff && (
        <details>
          <summary>The change as you first saw it</summary>
          <Diff diff={was.diff} path={was.path} />
        </details>
      )}
    </Notice>
  );
}
