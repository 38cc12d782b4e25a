import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";
import { WIRES } from "./wires.js";

export const PROVIDERS = Object.keys(WIRES);
export const KEY = "test-key";
const JSON_TYPE = { "content-type": "application/json" };

/**
 * A provider on loopback. `script` is a list of turns, or a function of the request's number, from 0, and its body.
 * A turn is text, or `{ text, calls: [{ tool, args, id }], stop }`, or one of the raw forms:
 * `{ status, headers, error }`, `{ native, stop, whole }` and `{ events }`. `next` is `reset`, `hang`,
 * `keep-alive` or a promise, and `cut` is how many events are left unsent until then. `check` throws to refuse a body.
 */
export async function mockProvider(provider, script, { key = KEY, check, reasoning } = {}) {
  const wire = WIRES[provider]({ reasoning });
  const mock = { requests: [], headers: [], refusals: [], issued: [] };

  async function serve(request, response) {
    const body = JSON.parse(Buffer.concat(await request.toArray()).toString());
    mock.headers.push(request.headers);
    const fail = (status, error, headers) => {
      response.writeHead(status, { ...JSON_TYPE, ...headers });
      response.end(JSON.stringify({ error: { code: status, ...error } }));
    };
    if (!wire.path.test(request.url)) return fail(404, { message: `No route ${request.url}` });
    if (key && wire.keyOf(request.headers) !== key) return fail(401, { message: "Bad key" });
    try {
      wire.check(body);
      check?.(body);
    } catch (error) {
      mock.refusals.push(error.message);
      return fail(400, { type: "invalid_request_error", message: error.message });
    }
    const number = mock.requests.push(body) - 1;
    const line = typeof script === "function" ? await script(number, body) : script[number];
    const turn = typeof line === "string" ? { text: line } : (line ?? { status: 400, error: { message: "No turn" } });
    if (turn.status) return fail(turn.status, turn.error ?? { message: "Try later" }, turn.headers);

    const calls = (turn.calls ?? []).map(({ args = {}, ...call }, n) => ({
      id: `call_${number}_${n}`,
      ...call,
      args: typeof args === "string" ? args : JSON.stringify(args),
    }));
    const native = turn.native ?? wire.compose({ text: turn.text, calls, number }, body);
    const stop = "stop" in turn ? turn.stop : wire.stopOf(calls.length > 0);
    mock.issued.push(native);
    if (turn.whole)
      return response.writeHead(200, turn.headers ?? JSON_TYPE).end(JSON.stringify(wire.whole(native, stop)));
    const events = turn.events ?? wire.stream(native, stop, calls, body);
    const send = (event) =>
      response.write(
        event.comment
          ? `: ${event.comment}\n\n`
          : `${event.type ? `event: ${event.type}\n` : ""}data: ${event.raw ?? JSON.stringify(event)}\n\n`,
      );
    response.writeHead(200, { "content-type": "text/event-stream" });
    const held = events.splice(events.length - (turn.cut ?? 0));
    events.forEach(send);
    if (turn.next === "reset") return response.write("", () => response.destroy());
    if (turn.next === "keep-alive") {
      const timer = setInterval(() => send({ comment: "keep-alive" }), 20);
      return response.on("close", () => clearInterval(timer));
    }
    if (turn.next === "hang") return;
    await turn.next;
    held.forEach(send);
    response.end();
  }

  const server = createServer((request, response) => serve(request, response).catch(() => response.destroy()));
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  const baseUrl = `http://127.0.0.1:${server.address().port}${wire.base}`;
  return Object.assign(mock, {
    baseUrl,
    options: { model: `${provider}:test-model`, baseUrl, apiKey: KEY },
    flags: ["--model", `${provider}:test-model`, "--base-url", baseUrl],
    /** The assistant's turns in a request. */
    turnsIn: (body = mock.requests.at(-1)) => wire.turnsIn(body),
    /** The texts of the results in a request. */
    resultsIn: (body = mock.requests.at(-1)) => wire.resultsIn(body),
  });
}
