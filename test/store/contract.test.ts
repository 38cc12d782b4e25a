import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { openStore } from "../../src/store/open.js";
import { maskUrl } from "../../src/store/url.js";
import { seededRandom } from "../simulation/random.js";
import { ALLOW, pay } from "../support/calls.js";
import { entriesUnder, ledgerPath, openGate, recordingTool } from "../support/gates.js";

async function newStore() {
  const store = await openStore(ledgerPath());
  onTestFinished(() => store.close());
  return store;
}

const put = (store, key, text) => store.transact({ entries: [key] }, () => ({ writes: { entries: [{ key, text }] } }));
const get = (store, key) => store.transact({ entries: [key] }, ({ entries }) => ({ value: entries.get(key) }));

async function keysUnder(store, prefix) {
  const keys = [];
  for await (const { key } of entriesUnder(store, prefix)) keys.push(key);
  return keys;
}

/** Four bytes a character, in no pattern that would compress. */
function wide(length, seed) {
  const random = seededRandom(seed);
  return Array.from({ length }, () => String.fromCodePoint(0x20000 + random.below(40_000))).join("");
}

const AWKWARD = ["a\0b", "\u00010000", "$$); --", "\\", "\\u0000", "'\"", "\\$$", "😀\r\n", ""];

test("awkward text comes back whole", async () => {
  const store = await newStore();
  await Promise.all(AWKWARD.map((text, index) => put(store, `k/${index}`, text)));
  expect(await Promise.all(AWKWARD.map((_, index) => get(store, `k/${index}`)))).toEqual(AWKWARD);
  expect((await store.entries({ prefix: "k/", limit: 20 })).map(({ text }) => text)).toEqual(AWKWARD);
  for (const text of AWKWARD)
    expect([await store.action(text), await store.document(text)]).toEqual([undefined, undefined]);

  const { tool } = recordingTool({ tier: 2, input: z.object({ texts: z.array(z.string()) }), execute: (args) => args });
  const gate = await openGate({ tools: [tool] });
  const { actionId } = await gate.propose({ session: "\\$$'", tool: "pay", args: { texts: AWKWARD } });
  expect(await gate.get(actionId)).toMatchObject({ args: { texts: AWKWARD }, result: { texts: AWKWARD } });
  for (const name of ["pa\0y", "pa\ud800y"]) {
    expect(await gate.propose({ session: "s", tool: name, args: {} })).toMatchObject({ code: "unknown_tool" });
  }
  expect((await gate.verify()).problems).toEqual([]);
});

test("keys sort by their bytes, however long they are", async () => {
  const store = await newStore();
  const long = `k/${wide(2000, 1)}/`;
  const keys = [
    "k/\u0001",
    "k/\u0002",
    "k/B",
    "k/_",
    "k/a",
    "k/é",
    "k/\uffff",
    "k/😀",
    ...[..."0123456"].map((n) => long + n),
  ];
  await Promise.all([...keys.toReversed(), "k0", "k"].map((key) => put(store, key, key)));
  expect(await keysUnder(store, "k/")).toEqual(keys);
  expect(await store.entries({ prefix: long, after: keys.at(-3), limit: 1 })).toEqual([
    { key: keys.at(-2), text: keys.at(-2) },
  ]);
  await store.transact({}, () => ({ writes: { dropEntries: [`${long}3`] } }));
  const loaded = await store.transact({ prefixes: [long] }, ({ entries }) => ({ value: [...entries.keys()] }));
  expect(loaded).toEqual([..."012456"].map((n) => long + n));
});

test("the longest names fit every index", async () => {
  const limits = [{ tool: "pay", max: 1, per: "session", window: "1h" }];
  const gate = await openGate({ tools: [recordingTool({ tier: 3 }).tool], policy: { ...ALLOW, limits } });
  const names = { session: wide(512, 1), principal: { id: wide(512, 2), tenant: wide(512, 3) } };
  expect((await gate.propose(pay(1, names))).status).toBe("executed");
  expect((await gate.propose(pay(2, names))).status).toBe("denied");
});

test("steps that wait together see each other's writes, and one that fails harms no other", async () => {
  const store = await newStore();
  const append = (letter, more) =>
    store.transact({ entries: ["word"] }, ({ entries }) => {
      const value = (entries.get("word") ?? "") + letter;
      return { value, writes: { entries: [{ key: "word", text: value }], ...more?.() } };
    });
  const results = await Promise.allSettled([
    append("a"),
    append("!", () => JSON.parse("{")),
    append("b"),
    append("?", () => ({ enqueue: [{ counter: "c", at: 1, actionId: "a", amount: null }] })),
    append("c"),
  ]);
  const shown = results.map(({ value, reason }) => value ?? reason.code ?? reason.name);
  expect([shown, await get(store, "word")]).toEqual([["a", "SyntaxError", "ab", "store_failed", "abc"], "abc"]);
});

test("large rows are written, and paged a few at a time", async () => {
  const store = await newStore();
  const keys = [..."abcde"].map((letter) => `k/${letter}`);
  await Promise.all(keys.map((key) => put(store, key, "x".repeat(400 * 1024))));
  expect(await store.entries({ prefix: "k/", limit: 500 })).toHaveLength(3);
  expect(await keysUnder(store, "k/")).toEqual(keys);
});

test("closing commits the steps that wait, and refuses later ones", async () => {
  const location = ledgerPath();
  const store = await openStore(location);
  await Promise.all([put(store, "k", "kept"), store.close()]);
  for (const late of [() => get(store, "k"), () => store.pauses()]) {
    await expect(late()).rejects.toMatchObject({ code: "gate_closed" });
  }
  const again = await openStore(location);
  onTestFinished(() => again.close());
  expect(await get(again, "k")).toBe("kept");
});

test.each([
  ["postgres://ann:secret@db:5432/app?sslmode=disable", "postgres://ann:***@db:5432/app?sslmode=disable"],
  ["postgres://ann:se@c/r?e#t@db/app", "postgres://ann:***@db/app"],
  ["postgres://ann@db:5432/app", "postgres://ann@db:5432/app"],
  ["postgres://db/app?password=se&cret", "postgres://db/app?password=***"],
  ["postgres://db:5432/app?password=se@cret", "postgres://db:***"],
  ["postgres://ann:secret@db/app?sslpassword=secret", "postgres://ann:***@db/app?sslpassword=***"],
  ["postgres://ann:secretpassword=1@db/app", "postgres://ann:***"],
  ["postgres://ann:secret/app", "postgres://ann:***"],
])("%s is shown as %s", (url, shown) => {
  expect(maskUrl(url)).toBe(shown);
});
