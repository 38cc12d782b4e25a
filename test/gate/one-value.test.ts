import { describe, expect, test } from "vitest";
import { z } from "zod";
import { defineTool } from "../../src/index.js";
import { eventually } from "../recovery/support.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";

test("rules see a list as the tool would get it, though its items hold a BigInt", async () => {
  const line = z.object({
    to: z.string().toLowerCase(),
    cents: z.number().transform(BigInt),
    fee: z.number().default(500),
  });
  const { tool, effects } = recordingTool({ tier: 2, input: z.object({ lines: z.array(line) }) });
  const policy = { rules: [{ when: "args.lines.exists(line, line.to == 'blocked')", then: "deny" }] };
  const gate = await openGate({ tools: [tool], policy });
  const payTo = (to) => gate.propose({ session: "s", tool: "pay", args: { lines: [{ to, cents: 7 }] } });
  expect(await payTo("Blocked")).toMatchObject({ status: "denied", code: "rule" });
  expect((await gate.get((await payTo("Ann")).actionId)).args).toEqual({ lines: [{ to: "ann", cents: 7, fee: 500 }] });
  expect(effects).toEqual([{ lines: [{ to: "ann", cents: 7n, fee: 500 }] }]);
});

test.each([
  ["a BigInt in another unit", z.number().transform((dollars) => BigInt(dollars * 100)), 5, 5],
  ["a BigInt from text", z.string().transform(BigInt), "12", "12"],
  ["a BigInt that came from nothing", z.number().transform((n) => [BigInt(n) ** 20n]), 10, ["100000000000000000000"]],
  ["a URL", z.string().transform((text) => new URL(text)), "HTTPS://Bank.Example/a/../b", "https://bank.example/b"],
  ["a Set", z.array(z.string().trim()).transform((items) => new Set(items)), [" a", "a "], ["a"]],
  [
    "a Map",
    z.record(z.string(), z.string().trim()).transform((o) => new Map(Object.entries(o))),
    { k: " v" },
    { k: "v" },
  ],
  ["bytes", z.string().transform((text) => Buffer.from(text, "base64")), "aGk=", "aGk="],
])("%s is recorded as its value, and its neighbours as theirs, through a hold", async (_, schema, given, recorded) => {
  const input = z.object({ to: z.string().toLowerCase(), value: schema });
  const { tool, effects } = recordingTool({ input });
  const gate = await openGate({ tools: [tool] });
  const args = { to: "Ann", value: given };
  const { actionId } = await gate.propose({ session: "s", tool: "pay", args });
  expect((await gate.get(actionId)).args).toEqual({ to: "ann", value: recorded });
  await gate.approve(actionId, { by: "lead" });
  expect(effects).toEqual([input.parse(args)]);
});

class Sealed {
  #text;
  kind = "sealed";
  constructor(text) {
    this.#text = text;
  }
  get length() {
    return this.#text.length;
  }
}

test.each([
  ["bytes", (content) => Buffer.from(content)],
  ["a function", (content) => () => content],
  ["an instance with a private field", (content) => new Sealed(content)],
  ["a list of such instances", (content) => [new Sealed(content)]],
])("two calls that differ only in what became %s, under another key, are two actions", async (_, convert) => {
  const input = z.object({ content: z.string() }).transform(({ content }) => ({ name: "a", body: convert(content) }));
  const { tool, effects } = recordingTool({ tier: 2, input });
  const gate = await openGate({ tools: [tool] });
  for (const content of ["one", "two"]) await gate.propose({ session: "s", tool: "pay", args: { content } });
  expect(effects).toHaveLength(2);
});

describe("an edit of the input", () => {
  const cents = z.number().transform((dollars) => dollars * 100);
  const input = z.object({ to: z.string(), amount: cents, fee: z.number().default(1).pipe(cents) });

  async function held(schema = input, args = { to: "ann", amount: 140 }) {
    const { tool, effects } = recordingTool({ input: schema });
    const store = ledgerPath();
    const gate = await openGate({ tools: [tool], store });
    const { actionId: id } = await gate.propose({ session: "s", tool: "pay", args });
    const edit = async (changes, door = gate) => {
      const shown = await door.get(id, { reveal: true });
      return door.approve(id, { by: "lead", digest: shown.digest, input: { ...shown.input, ...changes } });
    };
    return { gate, store, id, effects, edit };
  }

  test.each([99, 14000])("shows dollars and takes %d dollars, and the cents then need a vote", async (amount) => {
    const { gate, id, effects, edit } = await held();
    expect((await gate.get(id, { reveal: true })).input).toEqual({ to: "ann", amount: 140 });
    const { status, digest } = await edit({ amount });
    expect([status, effects]).toEqual(["pending", []]);
    expect((await gate.get(id, { reveal: true })).input).toEqual({ to: "ann", amount });
    await gate.approve(id, { by: "lead", digest });
    expect(effects).toEqual([{ to: "ann", amount: amount * 100, fee: 100 }]);
  });

  test("is a vote where no new value is converted, and keeps a generated default", async () => {
    let made = 0;
    const { effects, edit } = await held(
      z.object({ to: z.string(), amount: cents, ref: z.number().default(() => ++made) }),
    );
    const ref = made;
    expect((await edit({ to: "bob" })).status).toBe("executed");
    expect(effects).toEqual([{ to: "bob", amount: 14000, ref }]);
  });

  test("takes the names that the schema reads", async () => {
    const renaming = z.object({ dollars: z.number() }).transform(({ dollars }) => ({ cents: dollars * 100 }));
    const { gate, id, effects, edit } = await held(renaming, { dollars: 140 });
    await gate.approve(id, { by: "lead", digest: (await edit({ dollars: 99 })).digest });
    expect(effects).toEqual([{ cents: 9900 }]);
  });

  test("without the tool, runs nothing until the converted value has a vote", async () => {
    const { gate, store, id, effects, edit } = await held();
    const blind = await openGate({ store });
    await expect(edit({ amount: 14000 }, blind)).rejects.toMatchObject({ code: "edit_refused" });
    await edit({ amount: 99 }, blind);
    await gate.recover();
    await eventually(async () => (await gate.get(id)).code).toBe("edit_changed");
    const { digest, args } = await gate.get(id);
    expect([args, effects]).toEqual([{ to: "ann", amount: 9900, fee: 100 }, []]);
    expect((await gate.approve(id, { by: "lead", digest })).status).toBe("executed");
  });

  test("is only in an approver's view, and does not go with args", async () => {
    const { gate, id } = await held();
    expect(await gate.get(id)).not.toHaveProperty("input");
    await expect(gate.approve(id, { by: "lead", args: {}, input: {} })).rejects.toThrow("not both");
  });
});

test("a unit that a transform uses up stays beside the amount that stands for its BigInt", async () => {
  const input = z
    .object({ amount: z.number(), unit: z.enum(["dollars", "cents"]) })
    .transform(({ amount, unit }) => ({ amount: BigInt(amount) * (unit === "dollars" ? 100n : 1n) * 10n }));
  const { tool, effects } = recordingTool({ tier: 2, input });
  const gate = await openGate({ tools: [tool] });
  for (const unit of ["dollars", "cents"]) {
    const { actionId } = await gate.propose({ session: "s", tool: "pay", args: { amount: 9, unit } });
    expect((await gate.get(actionId)).args).toEqual({ amount: 9, unit });
  }
  expect(effects).toEqual([{ amount: 9000n }, { amount: 90n }]);
});

test("a BigInt's neighbours are recorded as the tool gets them, and a field that it drops makes no new call", async () => {
  const rows = z.array(z.object({ to: z.string(), test: z.boolean().optional() }));
  const input = z
    .object({ fee: z.number(), why: z.string(), rows })
    .transform(({ fee, rows }) => ({ fee: BigInt(fee * 100), rows: rows.filter(({ test }) => !test) }));
  const gate = await openGate({ tools: [recordingTool({ tier: 2, input }).tool] });
  const send = (why) =>
    gate.propose({ session: "s", tool: "pay", args: { fee: 1, why, rows: [{ to: "a", test: true }, { to: "b" }] } });
  expect((await gate.get((await send("Due")).actionId)).args.rows).toEqual([{ to: "b" }]);
  expect((await send("Due today")).status).toBe("duplicate");
});

test("a tool that is a class's instance keeps its methods", async () => {
  const paid = [];
  class Pay {
    #prefix = "invoice";
    name = "pay";
    tier = 2;
    input = { type: "object" };
    execute = (args) => void paid.push(args);
    key({ invoice }) {
      return `${this.#prefix} ${invoice}`;
    }
  }
  const gate = await openGate({ tools: [defineTool(new Pay())] });
  for (const session of ["a", "b"]) await gate.propose({ session, tool: "pay", args: { invoice: 7 } });
  expect(paid).toEqual([{ invoice: 7 }]);
});

test("a default that its own schema refuses is left out, and the others are still filled in", async () => {
  const properties = { dry: { type: "boolean", default: true }, tag: { type: "string", minLength: 1, default: "" } };
  const { tool, effects } = recordingTool({ tier: 2, input: { type: "object", properties } });
  await (await openGate({ tools: [tool] })).propose({ session: "s", tool: "pay", args: {} });
  expect(effects).toEqual([{ dry: true }]);
});

test("an action is undone with the arguments that it ran with, though its JSON Schema has gained a default", async () => {
  const [store, undone] = [ledgerPath(), []];
  const open = (properties) => {
    const fields = { tier: 2, input: { type: "object", properties }, undo: (args) => void undone.push(args) };
    return openGate({ store, tools: [recordingTool(fields).tool] });
  };
  const { actionId } = await (await open({ to: {} })).propose({ session: "s", tool: "pay", args: { to: "ann" } });
  await (await open({ to: {}, dry: { default: true } })).undo(actionId, { by: "ops" });
  expect(undone).toEqual([{ to: "ann" }]);
});
