import { setTimeout as sleep } from "node:timers/promises";
import { followUp } from "../elsewhere.js";
import { randomCall } from "../world.js";

const LANES = 12;
const TRIES = 3;
/** A call that repeats one of a killed server waits out its lease. The caller moves on instead. */
const PATIENCE_MS = 3000;
/** A decision that another has overtaken, and a ledger that is away. */
const EXPECTED_REFUSALS = [409, 503];

/** Makes calls of every kind at random servers until `stop`. A request with no answer goes to another server. */
export function startLoad({ setting, urls, tokens, random, note, act, onFault }) {
  const load = { answers: 0, stop };
  let stopped = false;

  async function post(kind, path, body) {
    for (let tries = 0; tries < TRIES && !stopped; tries++) {
      const answer = await fetch(urls[Math.floor(random() * urls.length)] + path, {
        method: "POST",
        headers: { authorization: `Bearer ${tokens[kind]}`, "content-type": "application/json" },
        body: JSON.stringify(body),
        signal: AbortSignal.timeout(PATIENCE_MS),
      })
        .then(async (response) => ({ code: response.status, outcome: await response.json() }))
        .catch(() => undefined);
      if (answer?.code === 200) {
        const { actionId: id, status, code } = answer.outcome;
        note({ step: "answered", id, status, code });
        load.answers += 1;
        return answer.outcome;
      }
      if (answer && !EXPECTED_REFUSALS.includes(answer.code)) onFault(`${path}: ${JSON.stringify(answer.outcome)}`);
      await sleep(10);
    }
    return {};
  }

  const route =
    (kind, name) =>
    (id, body = {}) =>
      post(kind, `/v1/actions/${id}/${name}`, body);
  const calls = {
    claim: route("agent", "claim"),
    renew: route("agent", "renew"),
    settle: route("agent", "settle"),
    notify: route("admin", "settle"),
  };

  async function lane() {
    while (!stopped) {
      const call = randomCall(setting, random);
      const { status, actionId, digest } = await post("agent", "/v1/actions", call);
      await followUp({ setting, random, act, calls }, call, { status, actionId });
      // A booking that was undone is held too. Approving it would rightly book again.
      if (call.tool === "wire" && status === "pending")
        await post("approver", `/v1/actions/${actionId}/approve`, { digest });
      if (call.tool === "book" && status === "executed" && random() < 0.5) {
        await post("admin", `/v1/actions/${actionId}/undo`, {});
      }
    }
  }
  const lanes = Promise.all(Array.from({ length: LANES }, lane));

  function stop() {
    stopped = true;
    return lanes;
  }
  return load;
}
