import type { ActionRecord, Repeat } from "../../core/action.js";
import { standInPreview } from "../../core/basis.js";
import { identityOf, keysToSearch } from "../../core/identity.js";
import { createMasker, restoreMasked } from "../../core/sensitive.js";
import { checkEditor } from "../../core/steps/decide-plan.js";
import { edit, editRefused, type Revision } from "../../core/steps/edit.js";
import { type Ballot, notPending } from "../../core/steps/vote.js";
import { EDIT_READERS } from "../../tools/arguments/edits.js";
import { type Arguments, type BadArguments, decodeArguments, describeProblems } from "../../tools/arguments/read.js";
import type { Context } from "../context.js";
import { isObstacle } from "../execute/tool-calls.js";
import { readerFor } from "../propose/admit.js";
import { readPlanSteps } from "../query/earlier.js";
import { changePlan } from "../query/plan.js";
import { toolFor } from "../tools.js";
import { policyFor, storedContract } from "./contract.js";
import { candidateFor, revise } from "./revise.js";

/** Replaces a held action's arguments, or throws `edit_refused` and leaves it as it was. */
export async function applyEdit(
  context: Context,
  action: ActionRecord,
  ballot: Ballot,
  form: "args" | "input",
  raw: unknown,
): Promise<ActionRecord> {
  const { state, content } = action;
  if (!state.hold) throw notPending(state);
  if (state.plan && state.awaitsPlan) await changePlan(context, state.plan.id, checkEditor(ballot));
  const tool = await toolFor(context, action);
  const rulebook = await policyFor(context, state, tool !== undefined);
  const { reader, repeat } = tool
    ? { reader: readerFor(context, tool, state.tenant), repeat: tool.settings.repeat }
    : await storedContract(context, state, rulebook);
  if (isObstacle(reader)) throw editRefused(reader.detail);

  const refuse = ({ problems, args }: BadArguments): Error =>
    editRefused(createMasker(state.sensitive, [args, content.args]).quoted(describeProblems(problems)));
  if (typeof raw === "string" && raw.trim() === "") throw editRefused("The new arguments are empty.");
  const decoded = decodeArguments(raw, reader);
  if (decoded.problems) throw refuse(decoded);
  const given = restoreMasked(decoded.args, content[form] ?? content.args, state.sensitive);
  if (!given) throw editRefused("It is not clear which value a mask stands for. Give the masked values in full.");
  const read = await EDIT_READERS[form][tool ? "withTool" : "blindly"](given, content, reader);
  if (read.problems) throw refuse(read);

  const revision = tool
    ? await revise(action, tool, read, { preview: true, context: true })
    : reviseWithoutTool(action, read, repeat);
  if (isObstacle(revision))
    throw editRefused([revision.detail, revision.explanation?.contextError ?? []].flat().join(" "));
  const { asGiven } = read;
  const steps = await readPlanSteps(context, state);
  const step = edit(
    ballot,
    { ...revision, basedOn: state.digest, checked: tool !== undefined, asGiven, steps },
    rulebook,
  );
  return context.ledger.run(state, step, { identities: keysToSearch(revision.candidate.keys), rulebook });
}

// Without the tool, the key and the preview cannot be worked out. The old key and basis stand until a gate can.
function reviseWithoutTool({ state, content }: ActionRecord, { args, input }: Arguments, repeat: Repeat): Revision {
  const identity = { ...identityOf({ ...state, args }, {}), key: state.identity?.key };
  const preview = content.preview ? standInPreview(content.preview) : null;
  return { candidate: candidateFor(state, identity, repeat), content: { args, input, preview } };
}
