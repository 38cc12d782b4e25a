import { expect, test } from "vitest";
import { pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { codesIn, history, keyPair } from "./support.js";

const { privateKey, publicKey } = keyPair();

test("an empty ledger verifies, and can be sealed", async () => {
  const gate = await openGate({ store: ledgerPath() });
  const seal = await gate.seal({ privateKey });
  expect(await gate.verify({ seal, publicKey })).toEqual({
    ok: true,
    problems: [],
    problemCount: 0,
    events: 0,
    actions: 0,
  });
});

test("a ledger verifies while other gates write to it", async () => {
  const { gate, open } = await history();
  const { gate: auditor } = await open(null);
  let writing = true;
  const writer = (async () => {
    for (let round = 0; writing; round++) {
      await Promise.all(
        Array.from({ length: 40 }, (_, n) => gate.propose(pay(n, { session: `r${round % 5}-${n}`, to: `${round}` }))),
      );
    }
  })();
  try {
    for (let events = 0; events < 1500; ) {
      const verification = await auditor.verify();
      expect(verification.problems).toEqual([]);
      events = verification.events;
      await gate.propose(pay());
    }
  } finally {
    writing = false;
    await writer;
  }
});

test("names of any kind keep their chains apart", async () => {
  const gate = await openGate({ tools: [recordingTool({ tier: 2 }).tool], store: ledgerPath() });
  const names = ["a", "A", "a ", "1", "01", "é", "e\u0301", "\uffff", "😀", "__proto__"];
  await Promise.all(
    names.flatMap((session) =>
      names.map((tenant) => gate.propose(pay(1, { session, principal: { id: "x", tenant } }))),
    ),
  );
  const seal = await gate.seal({ privateKey });
  expect([seal.heads.length, (await gate.verify({ seal, publicKey })).problems]).toEqual([100, []]);
});

test("a seal survives a file, later events, a pause and a prune", async () => {
  const { gate, held } = await history();
  await gate.pause({ by: "ops", tool: "other" });
  const seal = JSON.parse(JSON.stringify(await gate.seal({ privateKey })));
  await gate.approve(held, { by: "lead" });
  await gate.resume({ by: "ops", tool: "other" });
  await gate.prune({ by: "ops", session: "s1" });
  expect([seal.heads.length, (await gate.verify({ seal, publicKey })).problems]).toEqual([4, []]);
});

test.each([
  ["a head dropped", (seal) => ({ ...seal, heads: seal.heads.slice(1) })],
  ["another time", (seal) => ({ ...seal, at: "2020-01-01T00:00:00.000Z" })],
  ["no signature", (seal) => ({ ...seal, signature: "" })],
])("a seal with %s is not believed", async (_, change) => {
  const { gate } = await history();
  expect(codesIn(await gate.verify({ seal: change(await gate.seal({ privateKey })), publicKey }))).toEqual([
    "bad_seal",
  ]);
});

test("a seal made with another key is caught, and no seal is checked against its own key", async () => {
  const { gate } = await history();
  const seal = await gate.seal({ privateKey: keyPair().privateKey });
  await expect(gate.verify({ seal })).rejects.toThrow("needs publicKey");
  expect(codesIn(await gate.verify({ seal, publicKey }))).toEqual(["bad_seal"]);
});

test("another ledger's seal does not fit", async () => {
  const [{ gate }, { gate: other }] = [await history(), await history()];
  expect(codesIn(await gate.verify({ seal: await other.seal({ privateKey }), publicKey }))).toEqual(["not_as_sealed"]);
});

test("keys saved with a byte-order mark and CRLF work, and other things are refused by name", async () => {
  const { gate } = await history();
  const saved = (pem) => `\ufeff${pem.replaceAll("\n", "\r\n")}`;
  const seal = await gate.seal({ privateKey: saved(privateKey) });
  expect((await gate.verify({ seal, publicKey: saved(publicKey) })).ok).toBe(true);
  for (const wrong of ["", publicKey, keyPair("ec", { namedCurve: "P-256" }).privateKey]) {
    await expect(gate.seal({ privateKey: wrong })).rejects.toThrow("Ed25519 private key");
  }
  for (const wrong of [null, {}, "text", { ...seal, format: "countersign.seal.2" }]) {
    await expect(gate.verify({ seal: wrong })).rejects.toMatchObject({ code: "invalid_file" });
  }
  await expect(gate.verify({ publicKey })).rejects.toMatchObject({ code: "invalid_usage" });
});
