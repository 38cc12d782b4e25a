import { clearTimeout, setTimeout } from "node:timers";
import { types } from "node:util";
import type { ActionContent, ActionState, Explanation, OutcomeCode, Preview } from "../../core/action.js";
import { maskPreview } from "../../core/sensitive.js";
import type { Deferral } from "../../core/steps/settle.js";
import { iso } from "../../core/views.js";
import { ownFilesOf } from "../../tools/arguments/confine.js";
import { readContext } from "../../tools/context.js";
import { DEFERRED, readDeferral } from "../../tools/defer.js";
import type { ToolApproval, ToolContext } from "../../tools/define.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { previewLimit, readPreview } from "../../tools/results/read.js";
import { formatDuration } from "../../util/duration.js";
import { environmentHider, maskedError, maskedMessageOf } from "../../util/environment.js";
import type { JsonObject } from "../../util/json.js";
import { isPlainObject } from "../../util/strict-json.js";
import { clip, sentence } from "../../util/text.js";

/** The action that a tool's function is called for. It may not be stored yet. */
export interface Caller {
  state: Pick<ActionState, "id" | "session" | "principal" | "votes" | "confidence">;
  content: Pick<ActionContent, "args" | "proposedArgs" | "reason">;
}

/** Why the gate will not go on with a call. */
export interface Obstacle {
  code: OutcomeCode;
  detail: string;
  explanation?: Explanation;
}

export type Answer =
  /** With a `deferral`, the value means nothing. */
  | { kind: "returned"; value: unknown; deferral?: Deferral }
  | { kind: "threw"; error: unknown }
  /** `late` may still resolve, and never rejects. */
  | { kind: "timed_out"; error: Error; late: Promise<Answer> };

const SOURCES = Symbol("sources");

type Sources = { [SOURCES]: { caller: Caller; controller: AbortController } };

// Both are costly to make, and many tools never look at them. They are a context's own fields, so that a spread copies
// them. Their getters are shared, since an object with getters of its own is slow to build.
const ON_DEMAND: PropertyDescriptorMap & ThisType<Sources> = {
  approval: {
    enumerable: true,
    configurable: true,
    get() {
      return approvalOf(this[SOURCES].caller);
    },
  },
  signal: {
    enumerable: true,
    configurable: true,
    get() {
      return this[SOURCES].controller.signal;
    },
  },
};

/** Calls one of a tool's functions under its timeout. Never rejects, and no error quotes the environment's secrets. */
export function callTool(
  tool: GatedTool,
  caller: Caller,
  call: (context: ToolContext) => unknown,
  timeLeftMs = Infinity,
): Promise<Answer> {
  const { id, session, principal } = caller.state;
  const { timeoutMs } = tool.settings;
  const controller = new AbortController();
  let ownFiles: ReturnType<typeof ownFilesOf> | undefined;
  let deferral: Deferral | undefined;
  const fields: Omit<ToolContext, "approval" | "signal"> = {
    actionId: id,
    idempotencyKey: id,
    session,
    principal: { id: principal.id, tenant: principal.tenant, roles: [...principal.roles] },
    isProtected(path) {
      ownFiles ??= ownFilesOf(tool.confinement);
      return ownFiles.includes(path);
    },
    // The call itself counts. A framework may reshape what its tool returns, and a `return` is easily forgotten.
    defer(options) {
      deferral = readDeferral(options);
      return DEFERRED;
    },
  };
  Object.defineProperty(fields, SOURCES, { value: { caller, controller } });
  const context = Object.defineProperties(fields, ON_DEMAND) as ToolContext;
  return new Promise((resolve) => {
    const timer = setTimeout(
      () => {
        const error = new DOMException(
          `It gave no answer within ${formatDuration(Math.ceil(timeoutMs))}.`,
          "TimeoutError",
        );
        resolve(
          deferral ? { kind: "returned", value: undefined, deferral } : { kind: "timed_out", error, late: answer },
        );
        controller.abort(error);
      },
      Math.min(timeoutMs, timeLeftMs),
    );
    const answer = (async (): Promise<Answer> => {
      let given: Answer;
      try {
        const value = await call(context);
        if (types.isGeneratorObject(value)) throw new Error("It returned a generator, which the gate does not run.");
        given = { kind: "returned", value, deferral };
      } catch (error) {
        given = deferral
          ? { kind: "returned", value: undefined, deferral }
          : { kind: "threw", error: maskedError(error) };
      }
      clearTimeout(timer);
      resolve(given);
      return given;
    })();
  });
}

/** A copy, so that a tool cannot change the action in hand. */
function approvalOf({ state: { votes = [], confidence }, content }: Caller): ToolApproval {
  return {
    votes: votes.map(({ by, roles, at, grant }) => ({
      by,
      roles: [...roles],
      at: iso(at),
      ...(grant && { grant: grant.id }),
    })),
    proposedArgs: structuredClone(content.proposedArgs ?? content.args),
    confidence,
    reason: content.reason,
  };
}

export function describeError(error: unknown): string {
  return sentence(clip(maskedMessageOf(error), 2000));
}

/** Null if the tool gives none. `shown` is the preview that a stored action has now. */
export async function previewOf(
  tool: GatedTool,
  caller: Caller,
  value: unknown,
  { readable, shown }: { readable?: ToolContext["readable"]; shown?: Preview | null },
): Promise<Preview | null | Obstacle> {
  const { definition } = tool;
  if (!definition.preview) return null;
  const mostBytes = previewLimit(tool.bounds.previewBytes, shown);
  const answer = await callTool(tool, caller, async (context) =>
    readPreview(await definition.preview?.(copyOf(value), Object.assign(context, { readable })), mostBytes),
  );
  if (answer.kind === "returned") {
    const hider = environmentHider();
    return maskPreview(answer.value as Preview, { quoted: (part) => hider.hide(part) });
  }
  return { code: "preview_failed", detail: `Its preview failed: ${describeError(answer.error)}` };
}

type ContextParts = Pick<ActionContent, "context" | "callerContext">;

/** The tool's context for these arguments, laid over the proposal's own. Empty if the tool has none. */
export async function contextOf(
  tool: GatedTool,
  caller: Caller & { content: ContextParts },
  value: unknown,
): Promise<ContextParts | Obstacle> {
  const { definition } = tool;
  if (!definition.context) return {};
  const answer = await callTool(tool, caller, async (context) =>
    readContext(await definition.context?.(copyOf(value), context), tool.bounds),
  );
  if (answer.kind === "returned") {
    const { context, callerContext = context ?? {} } = caller.content;
    return { context: { ...callerContext, ...(answer.value as JsonObject) }, callerContext };
  }
  // The error may quote what the model must not see.
  const explanation = { rules: [], limits: [], contextError: describeError(answer.error) };
  const how = answer.kind === "timed_out" ? "was not read in time" : "could not be read";
  return { code: "context_failed", detail: `Its context ${how}, so it cannot be judged.`, explanation };
}

/** The tool's business key for these arguments. A key that cannot be had closes the gate: it guards against repeats. */
export function keyOf(
  { definition, policyKey }: GatedTool,
  value: unknown,
  args: JsonObject,
): string | undefined | Obstacle {
  try {
    const key: unknown = policyKey ? policyKey(args) : definition.key ? definition.key(copyOf(value)) : null;
    if (key === null) return undefined;
    if (key === undefined) throw new Error("it returned undefined, as a misspelt field does. Return null for no key");
    if (typeof key === "string" || typeof key === "bigint" || Number.isFinite(key)) return String(key);
    if (key instanceof Promise) key.catch(() => {});
    throw new Error("it must return text or a number, and cannot be async");
  } catch (error) {
    return {
      code: "key_failed",
      detail: `Its key${policyKey ? ", in the policy," : " function"} failed: ${describeError(error)}`,
    };
  }
}

// `key`, `context` and `preview` get a copy, so that sorting a list in place cannot change what runs.
function copyOf(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(copyOf);
  return isPlainObject(value)
    ? Object.fromEntries(Object.entries(value).map(([key, item]) => [key, copyOf(item)]))
    : value;
}

export function isObstacle(value: unknown): value is Obstacle {
  return typeof value === "object" && value !== null && "code" in value;
}
