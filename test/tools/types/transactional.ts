import { defineTool } from "countersign";
import { transactional } from "countersign/postgres";
import type pg from "pg";
import { z } from "zod";

declare const pool: pg.Pool;
const input = z.object({ account: z.string(), amount: z.number() });

defineTool({
  name: "credit",
  input,
  ...transactional(pool, async (args, { client }) => {
    await (client satisfies pg.PoolClient).query("SELECT $1", [args.amount]);
    // @ts-expect-error: the client is typed.
    void client.qeury;
    return { id: 1 };
  }),
  undo: (args, result) => args.amount.toFixed() + result.id.toFixed(),
});

// @ts-expect-error: the type that the work declares is checked against the schema.
defineTool({ name: "credit", input, ...transactional(pool, (args: { amount: string }) => args.amount) });
