import { asSchema, jsonSchema, type Schema, type Tool } from "ai";
import { isObject } from "../../util/json.js";
import { isPlainObject } from "../../util/strict-json.js";
import { noteCache } from "../notes.js";
import { type GateAnswer, type Report, reportOf } from "../report.js";

type ToModelOutput = NonNullable<Tool["toModelOutput"]>;
type ModelOutput = Awaited<ReturnType<ToModelOutput>>;

/** The key under which an output carries the gate's report. */
const REPORT = "countersign";
/** Beside it, the key of a result that is not a plain object. It is null where there is no result. */
const RESULT = "countersign.result";

/**
 * A wrapped tool's output, in its two forms. A chat's history is rebuilt from the application's form, perhaps by another
 * process and without the tools, so a report that the model must not lose travels inside that form.
 */
export class ToolOutput {
  /** The tool's `outputSchema`, which also accepts an output that carries a report. */
  readonly schema: Schema | undefined;
  readonly #tool: Tool;
  /** By call id, the reports that are not worth changing a result's type for. */
  readonly #reports = noteCache<Report>();

  constructor(tool: Tool) {
    this.#tool = tool;
    const own = tool.outputSchema && asSchema(tool.outputSchema);
    this.schema =
      own &&
      jsonSchema(() => own.jsonSchema, {
        validate: (value) => (carried(value) || !own.validate ? { success: true, value } : own.validate(value)),
      });
  }

  /** For an action that has executed. */
  forApplication({ outcome, output, isPlain, isEdited }: GateAnswer, callId: string): unknown {
    this.#reports.delete(callId);
    if (output && isPlain) return output.value;
    const report = reportOf({ ...outcome, result: undefined });
    if (output?.value === undefined) {
      // The start of a result that was cut short may hold what the tool's `toModelOutput` would hide.
      return { [REPORT]: this.#tool.toModelOutput ? report : reportOf(outcome), [RESULT]: null };
    }
    const { value } = output;
    if (isPlainObject(value) && (isEdited || outcome.status === "duplicate")) return { ...value, [REPORT]: report };
    if (isEdited) return { [REPORT]: report, [RESULT]: value };
    this.#reports.set(callId, report);
    return value;
  }

  /**
   * What the tool's own `toModelOutput` lets through, with any report beside it. `argumentFor` gives what that function
   * takes. This gives a promise only if that function does, since version 5 awaits none.
   */
  forModel(
    output: unknown,
    callId: string | undefined,
    argumentFor: (value: unknown) => unknown,
  ): ReturnType<ToModelOutput> {
    const { value, report } = carried(output) ?? { value: output, report: callId && this.#reports.get(callId) };
    const convert = (): ReturnType<ToModelOutput> => {
      if (this.#tool.toModelOutput) return this.#tool.toModelOutput(argumentFor(value) as Parameters<ToModelOutput>[0]);
      if (typeof value === "string") return { type: "text", value };
      return { type: "json", value: JSON.parse(JSON.stringify(value) ?? "null") };
    };
    if (!report) return convert();
    // A result from the ledger or from `reconcile` may not suit the function, and the action has still executed.
    const alone = (): ModelOutput => ({ type: "json", value: report });
    if (value === null) return alone();
    try {
      const shown = convert();
      return "then" in shown ? shown.then((each) => withReport(each, report), alone) : withReport(shown, report);
    } catch {
      return alone();
    }
  }
}

function carried(output: unknown): { value: unknown; report: Report } | undefined {
  if (!isObject(output) || !isObject(output[REPORT]) || typeof output[REPORT].actionId !== "string") return undefined;
  const { [REPORT]: report, ...rest } = output;
  return { value: RESULT in rest ? rest[RESULT] : rest, report: report as Report };
}

function withReport(shown: ModelOutput, report: Report): ModelOutput {
  if (shown.type === "content") {
    return { ...shown, value: [{ type: "text", text: JSON.stringify(report) }, ...shown.value] };
  }
  return { type: "json", value: { ...report, result: "value" in shown ? shown.value : undefined } };
}
