import { expect, onTestFinished } from "vitest";
import { OutcomeUnknownError } from "../../src/index.js";
import { connect, loadDriver } from "../../src/store/sqlite/driver.js";
import { ALLOW, pay } from "../support/calls.js";
import { ledgerPath, openGate, recordingTool } from "../support/gates.js";
import { deferred } from "../support/time.js";

await loadDriver();

export const LEASE = 30_000;
export const TIMEOUT = 60_000;

/** For a condition that another process or a timer brings about. */
export function eventually(read) {
  return expect.poll(read, { timeout: 60_000, interval: 20 });
}

export function loseAnswer() {
  throw new OutcomeUnknownError("The answer was lost.");
}

export async function historyOf(gate, actionId) {
  return (await gate.events({ actionId })).map(({ type }) => type);
}

/** A connection to the SQLite file that goes round the gate. */
export function outsider(path) {
  const database = connect(path);
  database.pragma("busy_timeout = 30000");
  onTestFinished(() => database.close());
  return database;
}

/** One ledger, and a clock that its gates share and only the test moves. */
export function site(sitePolicy = {}) {
  const store = ledgerPath();
  const warnings = [];
  let now = Date.UTC(2030, 0, 1);
  const clock = { now: () => now };

  /** A gate with a tier 3 `pay` tool of its own, or with no tool if `fields` is null. */
  async function open(fields = {}, policy = {}) {
    const { tool, effects } = recordingTool({ tier: 3, ...fields });
    const gate = await openGate({
      tools: fields ? [tool] : [],
      policy: { ...ALLOW, recovery: { backoff: "1ms" }, ...sitePolicy, ...policy },
      store,
      clock,
      onWarning: (warning) => warnings.push(warning),
    });
    return { gate, effects };
  }

  /** Leaves an action `running`, with no gate to renew its lease. Returns its id. */
  async function orphan(fields = {}, proposal = pay()) {
    const called = deferred();
    const execute = (_args, { actionId }) => {
      called.resolve(actionId);
      return new Promise(() => {});
    };
    const { gate } = await open({ ...fields, execute });
    void gate
      .propose(proposal)
      .then(({ status, actionId }) => status === "pending" && gate.approve(actionId, { by: "lead" }))
      .catch(called.reject);
    const id = await called.promise;
    await gate.close({ timeoutMs: 0 });
    return id;
  }

  return { store, warnings, open, orphan, now: clock.now, advance: (ms) => (now += ms) };
}
