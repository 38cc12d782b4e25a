import { tool } from "ai";
import { ToolError } from "countersign";
import { currentAction, type WrapSettings } from "countersign/ai-sdk";
import { z } from "zod";
import { pool } from "./db";

/** The model chooses the order, so the customer comes from the sign-in. */
async function orderOf(customer: string, id: string) {
  const { rows } = await pool.query("SELECT item, total FROM orders WHERE id = $1 AND customer = $2", [id, customer]);
  if (!rows[0]) throw new ToolError(`You have no order ${id}.`);
  return rows[0] as { item: string; total: string };
}

export const tools = {
  refund: tool({
    description: "Refund one of the customer's orders in full",
    inputSchema: z.object({ orderId: z.string().max(20) }),
    async execute({ orderId }) {
      const { principal, idempotencyKey } = currentAction();
      await orderOf(principal.id, orderId);
      // A real shop calls its payment provider here, with the same key.
      const sql = "INSERT INTO refunds VALUES ($1, $2) ON CONFLICT DO NOTHING";
      const { rowCount } = await pool.query(sql, [idempotencyKey, orderId]);
      if (!rowCount) throw new ToolError(`Order ${orderId} is already refunded.`);
      return { refunded: orderId };
    },
  }),
};

export const settings: { refund: WrapSettings<{ orderId: string }> } = {
  refund: {
    async preview({ orderId }, { principal }) {
      const { item, total } = await orderOf(principal.id, orderId);
      return `Refund $${total} for order ${orderId}: ${item}`;
    },
    // Asked after a crash, when the gate cannot know whether `execute` got through.
    async reconcile({ orderId }, { idempotencyKey }) {
      const { rowCount } = await pool.query("SELECT FROM refunds WHERE idempotency_key = $1", [idempotencyKey]);
      return rowCount ? { status: "executed", result: { refunded: orderId } } : { status: "not_executed" };
    },
  },
};
