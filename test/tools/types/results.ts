// Each line under `@ts-expect-error` must not compile.
import { type } from "arktype";
import {
  createGate,
  defineTool,
  fileTools,
  type Gate,
  type Outcome,
  type OutcomeCode,
  type Tool,
  type TypedGate,
} from "countersign";
import { gateTools } from "countersign/ai-sdk";
import { transactional } from "countersign/postgres";
import type pg from "pg";
import * as v from "valibot";
import { z } from "zod";

type Same<Left, Right> = (<T>() => T extends Left ? 1 : 2) extends <T>() => T extends Right ? 1 : 2 ? true : false;
type Json = Exclude<Outcome["result"], undefined>;
declare function resultOf<Given extends Outcome>(
  outcome: Promise<Given>,
): Exclude<(Exclude<Given, { code: "result_truncated" }> & { status: "executed" })["result"], undefined>;
declare function is<Wanted>(): <Got>(got: Got, ...same: Same<Got, Wanted> extends true ? [] : [never]) => void;

declare const pool: pg.Pool;
const input = z.object({ order: z.string() });
const session = "chat";

interface Tree {
  at: Date;
  children: Tree[];
}
declare class Receipt {
  id: string;
  at: Date;
  note: string | undefined;
  big: bigint;
  tags: Set<string>;
  totals: Map<string, number>;
  gaps: (number | undefined)[];
  pdf: Buffer;
  url: URL;
  print(): void;
}

const rich = defineTool({
  name: "rich",
  input,
  execute: async () => new Receipt(),
  undo(_, result) {
    is<string>()(result.id);
    is<Date | string>()(result.at);
    is<Buffer>()(result.pdf);
    // @ts-expect-error: the ledger keeps no methods
    result.print();
  },
});
const tree = defineTool({ name: "tree", input, execute: (): Tree => ({ at: new Date(), children: [] }) });
const nothing = defineTool({ name: "nothing", input, execute() {} });
const zod = defineTool({
  name: "zod",
  input,
  output: z.object({ state: z.enum(["paid", "due"]), cents: z.string().transform(Number) }),
  execute: async () => ({ state: "paid", cents: "5", card: "4242" }),
  undo: (_, result) => is<string>()(result.card),
});
const valibot = defineTool({
  name: "valibot",
  input: v.object({ order: v.string() }),
  output: v.object({ at: v.date(), state: v.literal("paid") }),
  execute: ({ order }, context) => (order ? context.defer({ within: "1d" }) : { at: new Date(), state: "paid" }),
});
const arktype = defineTool({
  name: "arktype",
  input: type({ order: "string" }),
  output: type({ cents: "string.numeric.parse", ids: "string[]" }),
  execute: ({ order }) => ({ cents: "5", ids: [order] as readonly string[] }),
});
const json = defineTool({
  name: "json",
  input: { type: "object" },
  output: { type: "object" },
  execute: (args: { order: string }) => ({ order: args.order }),
});
const explicit = defineTool<{ order: string }>({
  name: "explicit",
  input: { type: "object" },
  output: input,
  execute: () => 1,
});
const deferred = defineTool({ name: "deferred", input, execute: (_, context) => context.defer({ within: "1d" }) });
const settled = defineTool({
  name: "settled",
  input,
  output: input,
  execute: (_, context) => context.defer({ within: "1d" }),
});
const external = defineTool({ name: "external", external: true, input, output: input });
const bare = defineTool({ name: "bare", external: true, input });
const credit = defineTool({ name: "credit", input, ...transactional(pool, async () => ({ at: new Date() })) });

const tools = [rich, tree, nothing, zod, valibot, arktype, json, deferred, settled, external, bare, credit];
const gate = await createGate({ tools: [...fileTools(), explicit, ...tools] });
const call = <Name extends string>(tool: Name) => ({ session, tool });

is<{
  id: string;
  at: string;
  note?: string;
  big: number | string;
  tags: string[];
  totals: Record<string, number>;
  gaps: (number | null)[];
  pdf: { $countersign: string; base64: string };
  url: string;
}>()(resultOf(gate.propose(call("rich"))));
is<string | undefined>()(resultOf(gate.propose(call("tree"))).children[0]?.children[0]?.at);
is<{ state: "paid" | "due"; cents: number }>()(resultOf(gate.propose(call("zod"))));
is<{ at: string; state: "paid" }>()(resultOf(gate.propose(call("valibot"))));
is<{ cents: number; ids: string[] }>()(resultOf(gate.propose(call("arktype"))));
is<{ order: string }>()(resultOf(gate.propose(call("json"))));
is<{ order: string }>()(resultOf(gate.propose(call("settled"))));
is<{ order: string }>()(resultOf(gate.propose(call("external"))));
is<{ at: string }>()(resultOf(gate.propose(call("credit"))));
resultOf(gate.propose(call("nothing"))) satisfies never;
is<Json>()(resultOf(gate.propose(call("deferred"))));
is<Json>()(resultOf(gate.propose(call("bare"))));
for (const tool of ["explicit", "read_file", "invented"]) is<Outcome>()(await gate.propose({ session, tool }));
is<Outcome>()(await gate.propose({ session, tool: "invented" }));

const outcome = await gate.propose({ session, tool: "zod", args: "any text of the model's" });
outcome satisfies Outcome;
is<OutcomeCode | undefined>()(outcome.code);
if (outcome.status === "executed") is<number | undefined>()(outcome.result?.cents);
if (outcome.status === "failed") is<Outcome["result"]>()(outcome.result);
// @ts-expect-error: `output` drops it
if (outcome.status === "duplicate") outcome.result?.card;
// @ts-expect-error: there is no such code
outcome.code === "limited";
// @ts-expect-error: a proposal has no such field
gate.propose({ session, tool: "zod", arguments: {} });
// @ts-expect-error: a gate has no such option
createGate({ tools, polcy: {} });

// @ts-expect-error: zod's output wants text
defineTool({ name: "a", input, output: input, execute: async () => ({ order: 1 }) });
// @ts-expect-error: valibot's output wants a field
defineTool({ name: "a", input, output: v.object({ id: v.string() }), execute: ({ order }) => ({ order }) });
// @ts-expect-error: arktype's output wants a list
defineTool({ name: "a", input, output: type({ ids: "string[]" }), execute: () => ({ ids: "A1" }) });
// @ts-expect-error: it returns nothing
defineTool({ name: "a", input: { type: "object" }, output: input, execute() {} });
// @ts-expect-error: the work's result is checked too
defineTool({ name: "a", input, output: input, ...transactional(pool, () => 1) });

defineTool({ name: "unchecked", input, output: input, execute: (): Promise<unknown> => new Response().json() });
defineTool({ name: "pair", input, output: z.tuple([z.literal(1), z.string()]), execute: () => [1, "a"] });

const plain: Gate = gate;
const narrower: TypedGate<{ json: { order: string } }> = gate;
gateTools(gate, { session });
plain.addTools([...tools, explicit]);
[rich, tree, zod, valibot, arktype, json, credit] satisfies Tool[];
is<Outcome>()(await (await createGate()).propose(call("zod")));
const inline = await createGate({ tools: [defineTool({ name: "inline", input, execute: ({ order }) => order })] });
is<string>()(resultOf(inline.propose(call("inline"))));
const text = await inline.propose(call("inline"));
// @ts-expect-error: it may be the stub of a result that was too large to keep
if (text.status === "duplicate") text.result?.trim();
if (text.status === "duplicate" && text.code !== "result_truncated") text.result?.trim();
if (text.status === "duplicate" && text.code === "result_truncated") is<string | undefined>()(text.result?.start);

// A library must be able to declare what it exports.
export { gate, narrower, outcome, rich, zod };
