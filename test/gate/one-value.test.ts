import { expect, test } from "vitest";
import { z } from "zod";
import { openGate, recordingTool } from "../support/gates.js";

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
