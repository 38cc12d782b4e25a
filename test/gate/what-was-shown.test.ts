import { describe, expect, test } from "vitest";
import { editorSawBasis, standInPreview } from "../../src/core/basis.js";
import { loseAnswer, site } from "../recovery/support.js";
import { pay } from "../support/calls.js";

const LEAD = { by: "lead" };

async function held(preview, proposal = pay(), policy = {}) {
  const { open } = site({ rules: [], ...policy });
  const { gate, effects } = await open({ preview });
  const { actionId: id, digest } = await gate.propose(proposal);
  return { gate, effects, id, digest, open };
}

describe.each([
  ["a basis", (price) => ({ summary: `Buy for ${price}`, basis: price })],
  ["only text", (price) => `Buy for ${price}`],
  ["only details", (price) => ({ summary: "Buy", details: { price } })],
])("a preview with %s that has changed", (_, previewAt) => {
  test("needs a vote that names the new version", async () => {
    let price = 40;
    const { gate, effects, id, digest } = await held(() => previewAt(price));
    price = 4000;
    const reopened = await gate.approve(id, LEAD);
    expect(reopened).toMatchObject({ status: "pending", code: "basis_changed" });
    await expect(gate.approve(id, LEAD)).rejects.toMatchObject({ code: "digest_required" });
    await expect(gate.approve(id, { ...LEAD, digest })).rejects.toMatchObject({ code: "stale_digest" });
    expect(effects).toEqual([]);
    expect((await gate.approve(id, { ...LEAD, digest: reopened.digest })).status).toBe("executed");
  });

  test.each(["with the tool", "without it"])("does not take an edit %s for a vote", async (where) => {
    let price = 40;
    const { gate, effects, id, open } = await held(() => previewAt(price));
    price = 4000;
    const editor = where === "with the tool" ? gate : (await open(null)).gate;
    await editor.approve(id, { ...LEAD, args: pay(11).args });
    await gate.recover();
    const { status, digest, preview, votes } = await gate.get(id);
    expect([status, votes, effects, JSON.stringify(preview)]).toEqual([
      "pending",
      [],
      [],
      expect.stringContaining("4000"),
    ]);
    expect((await gate.approve(id, { ...LEAD, digest })).status).toBe("executed");
  });
});

test.each(["with the tool", "without it"])(
  "an edit %s is a vote where its preview shows only what was typed",
  async (where) => {
    const { gate, effects, id, open } = await held(({ to, amount }) => `Pay $${amount.toLocaleString("en")} to ${to}`);
    const editor = where === "with the tool" ? gate : (await open(null)).gate;
    await editor.approve(id, { ...LEAD, args: pay(1240.5).args });
    await gate.recover();
    expect(effects).toEqual([pay(1240.5).args]);
  },
);

test.each([
  ["Refund 40.00 to Ann", "Refund 1,200.50 to Ann", [40, 1200.5], true],
  ["退款给张三 40 元", "退款给李四 40 元", ["张三", "李四"], true],
  ["Mail ann@example.test", "Mail bo@example.test", ["ann@example.test", "bo@example.test"], true],
  ["Buy 1 for 40", "Buy 100 for 4000", [1, 100], false],
  ["Buy 4 for 40", "Buy 5 for 50", [4, 5], false],
  ["Pay Ann", "Pay Mallory", ["A-6", "A-7"], false],
  ["Refund $400 for order 7", "Refund £400 for order 8", [7, 8], false],
  ["Order 7 is not yet refunded", "Order 8 is refunded", [7, 8], false],
  ["Payee 7 is verified", "Payee 8 is not verified", [7, 8], false],
])("after %j, the preview %j and the edit %j have all been seen: %s", (shown, fresh, [before, after], expected) => {
  const edited = { preview: { summary: fresh }, args: { value: after } };
  for (const preview of [{ summary: shown }, standInPreview(standInPreview({ summary: shown }))]) {
    expect(editorSawBasis({ preview, args: { value: before } }, edited)).toBe(expected);
  }
});

test("a preview that never stays the same is denied after a second approval, and the mend is named", async () => {
  let looks = 0;
  const { gate, effects, id } = await held(() => `Look number ${++looks}`);
  const { digest } = await gate.approve(id, LEAD);
  const message = expect.stringContaining("Give the tool's preview a basis");
  expect([await gate.approve(id, { ...LEAD, digest }), effects]).toMatchObject([{ status: "denied", message }, []]);
});

test("a basis frees the rest of its preview to change", async () => {
  let looks = 0;
  const { gate, id } = await held(() => ({ summary: `Look number ${++looks}`, basis: null }));
  expect((await gate.approve(id, LEAD)).status).toBe("executed");
});

describe.each(["Kim@Example.test", " kim@example.test ", "ｋｉｍ@example.test"])(
  "%j is kim@example.test, who",
  (by) => {
    const kim = "kim@example.test";

    test("cannot approve or resolve their own proposal", async () => {
      const { gate } = await site({ rules: [] }).open({ execute: loseAnswer });
      const { actionId } = await gate.propose(pay(10, { principal: { id: kim } }));
      await expect(gate.approve(actionId, { by })).rejects.toMatchObject({ code: "self_approval" });
      await gate.approve(actionId, LEAD);
      await expect(gate.resolve(actionId, { by, executed: true })).rejects.toMatchObject({ code: "self_approval" });
    });

    test("is one voter", async () => {
      const { gate, id } = await held(undefined, pay(), { rules: [{ then: "ask", approvers: { quorum: 2 } }] });
      await gate.approve(id, { by: kim });
      expect([(await gate.approve(id, { by })).status, (await gate.get(id)).votes.length]).toEqual(["pending", 1]);
    });
  },
);
