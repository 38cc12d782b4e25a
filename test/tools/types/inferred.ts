import { type } from "arktype";
import { createGate, defineTool } from "countersign";
import * as v from "valibot";
import { z } from "zod";

// Unlike assignment, this tells `any` from the type that is wanted.
type Same<Left, Right> = (<T>() => T extends Left ? 1 : 2) extends <T>() => T extends Right ? 1 : 2 ? true : false;

const fromZod = defineTool({
  name: "zod",
  input: z.object({ size: z.string().transform(Number), unit: z.string().default("kg") }),
  execute: (args) => true satisfies Same<typeof args, { size: number; unit: string }>,
});

const fromValibot = defineTool({
  name: "valibot",
  input: v.object({ size: v.pipe(v.string(), v.transform(Number)), unit: v.optional(v.string(), "kg") }),
  execute: (args) => true satisfies Same<typeof args, { size: number; unit: string }>,
});

const fromArktype = defineTool({
  name: "arktype",
  input: type({ size: "string.numeric.parse", unit: "string = 'kg'" }),
  execute: (args) => true satisfies Same<typeof args, { size: number; unit: string }>,
});

const fromJsonSchema = defineTool<{ size: number }>({
  name: "json",
  input: { type: "object", properties: { size: { type: "number" } } },
  execute: (args) => true satisfies Same<typeof args, { size: number }>,
});

const untyped = defineTool({ name: "untyped", input: { type: "object" }, execute: (args) => args.anything });

declare const payments: {
  refund(
    order: { orderId: string; amount: number },
    options: { idempotencyKey: string; signal: AbortSignal },
  ): Promise<string>;
};

const refund = defineTool({
  name: "refund",
  description: "Refund an order",
  input: z.object({ orderId: z.string(), amount: z.number().positive() }),
  tier: 4,
  key: (args) => args.orderId,
  preview: (args) => `Refund ${args.amount} on order ${args.orderId}`,
  execute: (args, { idempotencyKey, signal }) => payments.refund(args, { idempotencyKey, signal }),
});

const gate = await createGate({ tools: [refund] });
const outcome = await gate.propose({ session: "chat-17", tool: "refund", args: { orderId: "A1", amount: 40 } });
if (outcome.status === "pending") await gate.approve(outcome.actionId, { by: "finance-lead" });

gate.addTools([fromZod, fromValibot, fromArktype, fromJsonSchema, untyped]);
gate.declarations("openai")[0]?.function.name satisfies string | undefined;

const later = defineTool({
  name: "later",
  input: z.object({ order: z.string() }),
  execute: ({ order }, context) => (order ? context.defer({ within: "3d" }) : { receipt: order }),
  reconcile: (_, context) => context.defer({ within: "1d" }),
  undo: (_, result) => result.receipt satisfies string,
});
const elsewhere = defineTool({
  name: "elsewhere",
  external: true,
  input: z.object({ order: z.string() }),
  key: (args) => args.order satisfies string,
});
void createGate({ tools: [later, elsewhere] });
// @ts-expect-error: only an external tool may lack `execute`
defineTool({ name: "idle", input: z.object({}) });
