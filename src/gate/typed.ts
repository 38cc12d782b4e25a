import type { StandardSchemaV1 } from "@standard-schema/spec";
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
 * Once `status` is `executed` or `duplicate`, `result` is the tool's. With the code `result_truncated` it is a stub
 * instead, and only an `output` schema checks one that came from `reconcile`, `settle` or `resolve`.
 */
export type TypedOutcome<Result> =
  | (Omit<Outcome, "status" | "result"> & { status: "executed" | "duplicate"; result?: Exclude<Result, undefined> })
  | (Omit<Outcome, "status"> & { status: Exclude<Outcome["status"], "executed" | "duplicate"> });

/** It leaves out a tool whose name is not a literal. */
export type ResultsOf<Tools extends readonly AnyTool[]> = {
  [Each in Tools[number] as string extends Each["name"] ? never : Each["name"]]: AsJson<OutputOf<Each["output"]>>;
};

type OutputOf<Schema> = [Extract<Schema, StandardSchemaV1>] extends [never]
  ? unknown
  : StandardSchemaV1.InferOutput<Extract<Schema, StandardSchemaV1>>;
