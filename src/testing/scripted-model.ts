import type { Model, ModelRequest } from "../agent/model.js";
import type { TurnEnding } from "../agent/run.js";
import type { Json } from "../util/json.js";

/** Plain text is a final answer. */
export type ScriptedTurn =
  | string
  | {
      text?: string;
      /** `args` is an object, or raw JSON text. */
      calls?: readonly { tool: string; args?: Json; id?: string }[];
      /** The default is `complete`. */
      ending?: TurnEnding;
      tokens?: number;
    };

/** A function may look at the request, or throw as a provider would. */
type Scripted = (request: ModelRequest) => ScriptedTurn | Promise<ScriptedTurn>;

export interface ScriptedModel extends Model {
  /** Every request so far, as it stood when it was made. */
  readonly requests: ModelRequest[];
}

/** A model for `runAgent` that follows a script. It goes by the run's step, so a resumed run carries on where it was. */
export function scriptedModel(script: readonly (ScriptedTurn | Scripted)[] | Scripted): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    name: "scripted",
    requests,
    async respond(request) {
      requests.push({ ...request, history: [...request.history] });
      const line = typeof script === "function" ? script : script[request.step - 1];
      if (line === undefined) throw new Error(`The script has no turn ${request.step}.`);
      const turn = typeof line === "function" ? await line(request) : line;
      const {
        text = "",
        calls: given = [],
        ending = "complete",
        tokens,
      } = typeof turn === "string" ? { text: turn } : turn;
      const calls = given.map(({ args = {}, ...call }) => ({ ...call, args }));
      request.onText(text);
      for (const { tool } of calls) request.onCall(tool);
      return { native: { text, calls }, text, calls, ending, stopReason: ending, tokens };
    },
  };
}
