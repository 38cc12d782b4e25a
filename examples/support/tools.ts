import { defineTool, ToolError } from "countersign";
import { z } from "zod";

/** The orders for an event that has been cancelled. */
export const tickets = Array.from({ length: 40 }, (_, index) => `T${101 + index}`);

const orders = new Map<string, { item: string; paid: number }>([
  ["A1", { item: "desk lamp", paid: 140 }],
  ["A2", { item: "light bulb", paid: 6 }],
  ...tickets.map((orderId) => [orderId, { item: "concert ticket", paid: 45 }] as const),
]);

/** Stands in for the payment provider. */
export const payments: { orderId: string; amount: number }[] = [];

const getOrder = defineTool({
  name: "get_order",
  description: "Look up an order",
  input: z.object({ orderId: z.string().max(20) }),
  tier: 1,
  execute({ orderId }) {
    const order = orders.get(orderId);
    if (!order) throw new ToolError(`There is no order ${orderId}.`);
    return order;
  },
});

const refund = defineTool({
  name: "refund",
  description: "Refund an order",
  input: z.object({ orderId: z.string().max(20), amount: z.number().positive() }),
  tier: 3,
  key: ({ orderId }) => orderId,
  preview: ({ orderId, amount }) =>
    `Refund ${amount} of the ${orders.get(orderId)?.paid ?? 0} paid for order ${orderId}`,
  execute: (args) => ({ receipt: `R-${payments.push(args)}` }),
});

const deleteCustomer = defineTool({
  name: "delete_customer",
  description: "Delete a customer and their orders",
  input: z.object({ customerId: z.string().max(20) }),
  execute: () => orders.clear(),
});

export default [getOrder, refund, deleteCustomer];
