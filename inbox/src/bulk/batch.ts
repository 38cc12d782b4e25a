// A bulk decision is a series of ordinary ones, each on the version of its action that was selected.
import { signal } from "@preact/signals";
import type { Action } from "../../../src/core/views.js";
import { messageOf } from "../../../src/util/errors.js";
import { decide, MISHAPS } from "../action/decide.js";
import { describeStanding, mayReject, whyNoVote } from "../action/standing.js";
import { actionPath, describeFailure, get, signedIn } from "../data/api.js";
import { announce } from "../data/live.js";

export type Verb = "approve" | "reject";

export interface Result {
  action: Action;
  /** `problem` covers a decision that was refused, and an approved action that then went wrong. */
  kind: "done" | "problem" | "left out" | "unsent";
  text: string;
}

export interface Batch {
  verb: Verb;
  /** The sign-in that made it. */
  handle?: string;
  results: Result[];
  isRunning: boolean;
}

/** The latest one. It goes on when its dialog is closed or the page is left. */
export const batch = signal<Batch | undefined>(undefined);

/** Why the action as it was selected is no longer the one that waits, if so. */
export function whyOutdated(selected: Action, latest: Action | undefined): string | undefined {
  if (latest?.status !== "pending") return "It is no longer waiting.";
  const isSame = latest.digest === selected.digest && latest.code === selected.code;
  return isSame ? undefined : "It changed after you selected it.";
}

export function whyLeftOut(verb: Verb, action: Action): string | undefined {
  if (action.plan) return "It is a step of a plan, so it is not decided in bulk.";
  if (action.repeats) return "It repeats an earlier action, so decide it on its own.";
  return verb === "reject" && mayReject(action) ? undefined : whyNoVote(action);
}

let isStopped = false;

/** The decision that is on its way still counts. */
export function stopBatch(): void {
  isStopped = true;
}

/** Sends the `unsent` ones in order, one at a time, since a later action may rest on an earlier one. */
export async function runBatch(verb: Verb, planned: Result[], note: string | undefined): Promise<Result[]> {
  const handle = signedIn.value?.handle;
  let results = planned;
  isStopped = false;
  for (const [index, { action, kind }] of planned.entries()) {
    if (isStopped || signedIn.value?.handle !== handle) break;
    if (kind !== "unsent") continue;
    batch.value = { verb, handle, results, isRunning: true };
    const result = await decideOne(verb, action, note, handle).catch(
      (error: unknown): Result => ({ action, kind: "problem", text: describeFailure(error) }),
    );
    results = results.with(index, result);
  }
  batch.value = { verb, handle, results, isRunning: false };
  announce();
  return results;
}

async function decideOne(verb: Verb, action: Action, note?: string, handle?: string): Promise<Result> {
  const problem = (text: string): Result => ({ action, kind: "problem", text });
  const latest = await get<Action>(actionPath(action.id)).catch(messageOf);
  if (typeof latest === "string") return problem(`Not sent. ${latest}`);
  if (signedIn.value?.handle !== handle) return problem("Not sent. The sign-in has changed.");
  if (latest.status !== "pending") return problem(`Not sent, as it was no longer waiting. ${describeStanding(latest)}`);
  const obstacle = whyOutdated(action, latest) ?? whyLeftOut(verb, latest);
  if (obstacle) return problem(`Not sent. ${obstacle}`);

  const { outcome, after } = await decide(action.id, verb, {
    [verb === "approve" ? "digest" : "ifDigest"]: action.digest,
    note,
  });
  const mishap = MISHAPS[outcome.status];
  if (mishap) return problem(`${mishap} ${after?.detail ?? ""}`.trim());
  if (outcome.status === "pending" && outcome.code) return problem("It has not run, and is held again. Look at it.");
  return { action, kind: "done", text: after ? describeStanding(after) : "Your decision is recorded." };
}
