import type { StandardSchemaV1 } from "@standard-schema/spec";
import type { OutcomeCode } from "../core/action.js";
import type { Outcome } from "../core/outcome.js";
import type { AnyTool } from "../tools/define.js";
import type { AsJson } from "../tools/results/types.js";
import type { Gate, Proposal } from "./types.js";

/** What `createGate` gives: a `Gate` that knows the result of each of its tools, by name. */
export interface TypedGate<Results> extends Gate {
  /** With the literal name of one of its tools, `result` has that tool's type. */
  propose<Name extends keyof Results & string>(
    proposal: Proposal & { tool: Name },
  ): Promise<TypedOutcome<Results[Name]>>;
  /** Any other name is accepted too, since it is the model's. */
  propose(proposal: Proposal): Promise<Outcome>;
}

/**
 * Once `status` is `executed` or `duplicate`, `result` is the tool's, or a stub if `code` is `result_truncated`. Only an
 * `output` schema checks one that came from `reconcile`, `settle` or `resolve`.
 */
export type TypedOutcome<Result> =
  | Executed<Exclude<OutcomeCode, "result_truncated">, Exclude<Result, undefined>>
  | (Executed<"result_truncated", Stub<Result>> & { code: "result_truncated" })
  | (Omit<Outcome, "status"> & { status: Exclude<Outcome["status"], "executed" | "duplicate"> });

type Executed<Code, Result> = Omit<Outcome, "status" | "code" | "result"> & {
  status: "executed" | "duplicate";
  code?: Code;
  result?: Result;
};

type StubFields = { truncated: true; bytes: number; sha256: string; start: string };

/** It lacks an object's fields, so `result?.field` can be read with no look at `code`. */
type Stub<Result> = StubFields & { [Field in Exclude<FieldsOf<Result>, keyof StubFields>]?: never };

type FieldsOf<Result> = Result extends readonly unknown[]
  ? never
  : Result extends object
    ? string extends keyof Result
      ? never
      : keyof Result
    : never;

/** It leaves out a tool whose name is not a literal. */
export type ResultsOf<Tools extends readonly AnyTool[]> = {
  [Each in Tools[number] as string extends Each["name"] ? never : Each["name"]]: AsJson<OutputOf<Each["output"]>>;
};

type OutputOf<Schema> = [Extract<Schema, StandardSchemaV1>] extends [never]
  ? unknown
  : StandardSchemaV1.InferOutput<Extract<Schema, StandardSchemaV1>>;
