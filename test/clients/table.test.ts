// The table that decides how a write that threw ends, row by row.
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { judgeFailure, NO_TRAFFIC } from "../../src/core/doubt.js";
import { OutcomeUnknownError, ToolError } from "../../src/index.js";
import { pay } from "../support/calls.js";
import { frozenTime, MINUTE } from "../support/time.js";
import { gateFor } from "./support.js";

const PLAIN = { tier: 2, isDeclaredTier4: false, hasKey: false, canRecover: false };
const errorWith = (fields) => Object.assign(new Error("No."), fields);
const sent = (reply, method = "POST") => ({ method, host: "api.test", path: "/", reply });

function judged(error, own = [], stakes = {}) {
  const { status, partlyDone } = judgeFailure(error, { ...NO_TRAFFIC, own }, { ...PLAIN, ...stakes });
  return partlyDone ? "partly done" : status;
}

describe.each([2, 3, 4])("at tier %i", (tier) => {
  test.each([
    ["no request", [], "failed"],
    ["a last 2xx", [sent(200, "GET"), sent(429), sent(204)], "failed"],
    ["two of them", [sent(200), sent(200)], "unknown"],
    ["a 2xx that is not the last", [sent(200), sent(400)], "unknown"],
    ["a last 303", [sent(303)], "unknown"],
    ["a last 500", [sent(500)], "unknown"],
    ["no answer", [sent(undefined)], "unknown"],
  ])("row 1: a ToolError after %s", (_, own, status) => {
    expect(judged(new ToolError("Declined."), own, { tier })).toBe(status);
  });

  test("row 2: a request that may have taken effect outweighs a refusal", () => {
    const after = (request) => judged(errorWith({ status: 400 }), [request, sent(400)], { tier });
    for (const method of ["POST", "PUT", "PATCH", "DELETE", "PURGE"]) {
      for (const reply of [undefined, 200, 303, 307, 408, 409, 500, 503])
        expect(after(sent(reply, method))).toBe("unknown");
      for (const reply of ["no_connection", 400, 402, 429, 499]) expect(after(sent(reply, method))).toBe("failed");
    }
    for (const method of ["GET", "HEAD", "OPTIONS"]) expect(after(sent(undefined, method))).toBe("failed");
  });

  test.each([
    ["a timeout", new DOMException("Late.", "TimeoutError")],
    ["an abort", new DOMException("Stopped.", "AbortError")],
    ["a lost connection", new Error("No.", { cause: errorWith({ code: "ECONNRESET" }) })],
    ["a lost connection, in words", new Error("Connection terminated unexpectedly")],
    ["a 408", errorWith({ status: 408 })],
    ["a 409", errorWith({ response: { status: 409 } })],
    ["a 504", errorWith({ $metadata: { httpStatusCode: 504 } })],
    ["OutcomeUnknownError", new OutcomeUnknownError("Lost.")],
    ["a reset among refusals", new AggregateError([errorWith({ code: "EPIPE" }), errorWith({ status: 400 })])],
  ])("row 2: %s", (_, error) => {
    expect(judged(error, [], { tier })).toBe("unknown");
  });

  test.each([
    ["its own status", errorWith({ statusCode: 402 })],
    ["a status under response", errorWith({ response: { status: 400 } })],
    ["a status under $metadata", errorWith({ $metadata: { httpStatusCode: 400 } })],
    ["a closed port", new TypeError("fetch failed", { cause: errorWith({ code: "ECONNREFUSED" }) })],
    ["a name that is not found", errorWith({ detail: errorWith({ code: "ENOTFOUND" }) })],
  ])("row 3: a refusal, by %s", (_, error) => {
    expect(judged(error, [], { tier, hasKey: true, canRecover: true })).toBe("failed");
  });
});

describe("any other error", () => {
  const throwing = ({ to }) => (to === "a" ? Promise.reject(new TypeError("No such field.")) : "done");

  test.each([
    ["tier 3", 3, {}],
    ["a key", 2, { key: ({ to }) => to }],
    ["reconcile", 2, { reconcile: () => ({ status: "unknown" }) }],
    ["retrySafe", 2, { retrySafe: true, policy: { recovery: { attempts: 1 } } }],
  ])("row 4: is doubt with %s", async (_, tier, fields) => {
    const { propose, calls } = await gateFor(tier, throwing, fields);
    expect([(await propose()).status, (await propose()).status, calls.length]).toEqual(["unknown", "unknown", 1]);
  });

  test("row 4: is doubt at tier 4, as is a 502 whose body quotes a 400", () => {
    expect(judged(new TypeError("No."), [], { tier: 4 })).toBe("unknown");
    expect(judged(errorWith({ status: 502, body: { status: 400 } }), [], { tier: 4 })).toBe("unknown");
  });

  test("row 5: fails at tier 2, the model is warned, and the identical call is held", async () => {
    const { propose, calls } = await gateFor(2, throwing);
    const { status, message } = await propose();
    expect([status, (await propose()).status, calls.length]).toEqual(["failed", "pending", 1]);
    expect(message).toMatch(/partly done.*No such field/s);
  });

  test.each([
    ["another write has executed", {}, ({ gate }) => gate.propose(pay(10, { to: "b", session: "session-a" }))],
    ["ten minutes have passed", {}, (_site, advance) => advance(10 * MINUTE)],
    ["its repeat is allow", { repeat: "allow" }, () => {}],
  ])("row 5: the identical call runs if %s", async (_, fields, between) => {
    const advance = frozenTime();
    const site = await gateFor(2, throwing, fields);
    await site.propose();
    await between(site, advance);
    await site.propose();
    expect(site.calls.filter(({ to }) => to === "a")).toHaveLength(2);
  });
});

test("watching only ever adds doubt", () => {
  const reply = fc.constantFrom(undefined, "no_connection", 200, 303, 400, 409, 429, 500);
  const request = fc.record({
    method: fc.constantFrom("GET", "POST"),
    host: fc.constantFrom("a.test", "b.test"),
    path: fc.constantFrom("/", "/token"),
    reply,
    isHarmless: fc.boolean(),
  });
  const requests = fc.array(request, { maxLength: 3 });
  const error = fc.oneof(
    fc.constantFrom(new ToolError("No."), new OutcomeUnknownError("Lost."), new TypeError("No."), undefined),
    fc.constantFrom("ECONNREFUSED", "ECONNRESET").map((code) => errorWith({ code })),
    reply.map((status) => errorWith({ response: { status } })),
  );
  const stakes = fc.record({ tier: fc.constantFrom(2, 3, 4), hasKey: fc.boolean(), canRecover: fc.boolean() });
  const traffic = fc.record({ own: requests, unmatched: requests, others: requests });
  let added = 0;
  const property = fc.property(error, traffic, stakes, (thrown, seen, atStake) => {
    const [blind, ownOnly, watched] = [NO_TRAFFIC, { ...NO_TRAFFIC, own: seen.own }, seen].map((each) =>
      judgeFailure(thrown, each, atStake),
    );
    if (ownOnly.status !== "unknown") expect(ownOnly).toEqual(blind);
    if (watched.status !== "unknown") expect(watched).toEqual(ownOnly);
    if (watched.status !== blind.status) added++;
  });
  fc.assert(property, { seed: 11, numRuns: 2000 });
  expect(added).toBeGreaterThan(100);
});
