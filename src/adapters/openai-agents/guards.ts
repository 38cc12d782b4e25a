import { isDeepStrictEqual } from "node:util";
import type { RunContext } from "@openai/agents";
import { messageOf, ToolError } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { type GateAnswer, inWords, reportOf } from "../report.js";
import type { AnyTool, Details } from "./errors.js";

type Guardrails = Pick<AnyTool, "inputGuardrails" | "outputGuardrails">;
type InputData = Parameters<NonNullable<AnyTool["inputGuardrails"]>[number]["run"]>[0];

/** The answer that each report stands for. */
const answers = new WeakMap<object, GateAnswer>();
/** The agent that a run's input guardrails were last given. A tool's `invoke` is not told. */
const agents = new WeakMap<RunContext, InputData["agent"]>();

/** What the model gets, or with `isFinal` the user. A picture or a file stays one, with the gate's report beside it. */
export function outputOf(answer: GateAnswer, { outputGuardrails = [] }: Guardrails, isFinal: boolean): unknown {
  const { outcome, output, isPlain } = answer;
  if (isPlain && output) return output.value;
  const bare = reportOf({ ...outcome, result: undefined });
  const parts = [output?.value].flat();
  const hasMedia = parts.every((part) => isPart(part)) && parts.some((part) => isPart(part) && part.type !== "text");
  // Guardrails could not find a result among words.
  if (isFinal && !hasMedia) return inWords(outcome, outputGuardrails.length === 0 ? outcome.result : undefined);
  // Guardrails cannot read the start of a result that was cut short, or what came with an error.
  const report = output || outputGuardrails.length === 0 ? reportOf(outcome) : bare;
  const shown = hasMedia ? [{ type: "text", text: JSON.stringify(bare) }, ...parts] : report;
  answers.set(shown, answer);
  return shown;
}

function isPart(part: unknown): part is { type: string } {
  return (
    isObject(part) &&
    typeof part.type === "string" &&
    ["text", "image", "file"].includes(part.type) &&
    part.type in part
  );
}

/** The tool's guardrails. Those of its output get a result in its own shape, and any other ending as text. */
export function guardrailsOf({ inputGuardrails, outputGuardrails }: Guardrails): Guardrails {
  return {
    inputGuardrails: inputGuardrails?.map((guardrail) => ({
      ...guardrail,
      run(data) {
        agents.set(data.context, data.agent);
        return guardrail.run(data);
      },
    })),
    outputGuardrails: outputGuardrails?.map((guardrail) => ({
      ...guardrail,
      async run(data) {
        const answer = answers.get(data.output as object);
        if (!answer) return guardrail.run(data);
        const { outcome, output } = answer;
        const verdict = await guardrail.run({ ...data, output: output ? output.value : outcome.message });
        if (verdict.behavior?.type !== "rejectContent") return verdict;
        // The model must still learn whether the call ran.
        const { message } = verdict.behavior;
        const report = reportOf({ ...outcome, ...(output ? { result: message } : { message, result: undefined }) });
        return { ...verdict, behavior: { type: "rejectContent", message: JSON.stringify(report) } };
      },
    })),
  };
}

/** Throws if an input guardrail stops arguments that it has not seen, such as those that an approver edited. */
export async function checkChangedInput(
  { inputGuardrails = [] }: Guardrails,
  context: RunContext,
  details: Details,
  input: string,
): Promise<void> {
  const [seen, agent] = [details?.toolCall, agents.get(context)];
  if (inputGuardrails.length === 0 || !seen || !agent) return;
  const toolCall = { ...seen, arguments: input };
  try {
    if (isDeepStrictEqual(JSON.parse(seen.arguments), JSON.parse(input))) return;
    for (const guardrail of inputGuardrails) {
      const { behavior } = await guardrail.run({ context, agent, toolCall });
      if (behavior?.type === "rejectContent") throw new Error(behavior.message);
      if (behavior?.type === "throwException") throw new Error(`${guardrail.name} tripped.`);
    }
  } catch (error) {
    throw new ToolError(`An input guardrail stopped it: ${messageOf(error)}`);
  }
}
