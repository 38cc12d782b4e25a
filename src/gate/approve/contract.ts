import type { ActionState, Repeat } from "../../core/action.js";
import type { Document } from "../../core/step.js";
import type { Policy } from "../../policy/compile.js";
import { policyFromData } from "../../policy/load.js";
import { compileSchema } from "../../schema/compile.js";
import type { Reader } from "../../tools/arguments/read.js";
import type { GatedTool } from "../../tools/gated-tool.js";
import { sha256 } from "../../util/digest.js";
import { CountersignError } from "../../util/errors.js";
import type { JsonObject } from "../../util/json.js";
import type { Context } from "../context.js";

/** What a process without the tool needs in order to check an edit. */
interface Contract extends Pick<Reader, "coerce" | "extraArgs" | "pathRules"> {
  schema: JsonObject;
  repeat: Repeat;
}

export function contractOf({ schema, coerce, extraArgs, pathRules }: Reader, { settings }: GatedTool): Document {
  const contract: Contract = { schema: schema.json, coerce, extraArgs, pathRules, repeat: settings.repeat };
  const text = JSON.stringify(contract);
  return { digest: sha256(text), text };
}

export async function storedContract(
  context: Context,
  { hold }: ActionState,
  { bounds }: Policy,
): Promise<{ reader: Reader; repeat: Repeat }> {
  const { schema, coerce, extraArgs, pathRules, repeat }: Contract = JSON.parse(
    await documentText(context, hold?.contract ?? ""),
  );
  return { reader: { schema: compileSchema(schema, "input"), coerce, extraArgs, pathRules, bounds }, repeat };
}

/** The JSON Schema that a held action's arguments were read by. Undefined if it was never held. */
export async function heldSchema(context: Context, id: string): Promise<JsonObject | undefined> {
  const { hold } = (await context.ledger.find(id)).state;
  return hold && (JSON.parse(await documentText(context, hold.contract)) as Contract).schema;
}

/** This gate's policy if it is the action's own; else the one that held the action, so that no rule is skipped. */
export async function policyFor(context: Context, state: ActionState, hasTool: boolean): Promise<Policy> {
  const { policy, source } = context;
  if (hasTool || (source.given && policy.name === state.gate)) return policy;
  return policyFromData(JSON.parse(await documentText(context, state.policy)));
}

async function documentText({ ledger }: Context, digest: string): Promise<string> {
  const text = await ledger.store.document(digest);
  if (text !== undefined && sha256(text) === digest) return text;
  throw new CountersignError("store_failed", `The ledger's document ${digest} is missing or was altered.`);
}
