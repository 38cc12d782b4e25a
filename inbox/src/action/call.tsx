import type { VNode } from "preact";
import { isUnderWay } from "../../../src/core/lifecycle.js";
import type { Action } from "../../../src/core/views.js";
import { isObject, type Json } from "../../../src/util/json.js";
import { linkTo } from "../data/place.js";
import { Changes } from "../edit/changes.js";
import { Diff } from "../parts/diff.js";
import { Code, Passage } from "../parts/text.js";
import { Value, ValueBox } from "../parts/value.js";
import { formatPercent } from "../words.js";
import { isHash } from "./difference.js";

/** The call itself, and what its tool says that it does. */
export function Call({ action }: { action: Action }): VNode {
  const { status, tool, args, rawArgs, preview, edited, proposedArgs, erased, undoes, context } = action;
  return (
    <section class="call">
      <h2>{isUnderWay(status) ? "What will happen" : "The call"}</h2>
      {undoes && (
        <p>
          It undoes <a href={linkTo("history", undoes)}>an earlier action</a>.
        </p>
      )}
      {preview?.details !== undefined && <Details details={preview.details} />}
      <div class="box">
        <p class="caption">
          <Code>{tool}</Code>
          {edited && <span class="badge waiting">Edited</span>}
        </p>
        {erased ? (
          <p class="quiet">Its arguments and result were erased.</p>
        ) : rawArgs !== undefined ? (
          <Passage>{rawArgs}</Passage>
        ) : Object.keys(args).length === 0 ? (
          <p class="quiet">No arguments</p>
        ) : (
          <Value value={args} />
        )}
      </div>
      {edited && !erased && (
        <>
          <h3>How it differs from the model's version</h3>
          <Changes before={proposedArgs} after={args} />
        </>
      )}
      {context && Object.keys(context).length > 0 && (
        <>
          <h3>What the application knows</h3>
          <ValueBox value={context} />
        </>
      )}
      {preview?.basis !== undefined && preview.basis !== null && (
        <>
          <h3>What an approval relies on</h3>
          <div class="box">
            {isHash(preview.basis) ? (
              <p>The state that this preview was made from. If that changes before it runs, you are asked again.</p>
            ) : (
              <Value value={preview.basis} />
            )}
          </div>
        </>
      )}
    </section>
  );
}

function Details({ details }: { details: Json }): VNode {
  if (!isObject(details) || typeof details.diff !== "string") {
    return <ValueBox value={details} />;
  }
  const path = typeof details.path === "string" ? details.path : undefined;
  const rest = Object.entries(details).filter(([key]) => key !== "diff" && (key !== "path" || path === undefined));
  return (
    <>
      <Diff diff={details.diff} path={path} />
      {rest.length > 0 && <Details details={Object.fromEntries(rest)} />}
    </>
  );
}

export function Result({ action: { result } }: { action: Action }): VNode | null {
  if (result === undefined || result === null) return null;
  return (
    <section class="call">
      <h2>Result</h2>
      <ValueBox value={result} />
    </section>
  );
}

export function ModelsWord({ action: { reason, confidence } }: { action: Action }): VNode | null {
  if (!reason && confidence === undefined) return null;
  return (
    <section class="models-word">
      <h2>
        The model says <span class="aside">in its own words, unverified</span>
      </h2>
      <blockquote>
        {reason && <Passage most={600}>{reason}</Passage>}
        {confidence !== undefined && <p class="hint">It puts its own confidence at {formatPercent(confidence)}.</p>}
      </blockquote>
    </section>
  );
}
