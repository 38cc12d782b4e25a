import { once } from "node:events";
import { createServer } from "node:http";
import { onTestFinished } from "vitest";

/**
 * A payment provider on loopback. `/flaky` pays and resets the connection, then answers 429. `/declined` answers 402,
 * `/broken` 502, and any other path 200.
 */
export async function httpBank() {
  const bank = { paid: 0, post, payWithRetry };
  const server = createServer((request, response) => {
    if (request.url === "/flaky" && bank.paid === 0) {
      bank.paid += 1;
      return void request.socket.resetAndDestroy();
    }
    response.writeHead({ "/flaky": 429, "/declined": 402, "/broken": 502 }[request.url] ?? 200).end("{}");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());

  function post(path) {
    return fetch(`http://127.0.0.1:${server.address().port}${path}`, { method: "POST" });
  }
  /** As an SDK does: it retries by itself, and throws only the last answer. */
  async function payWithRetry() {
    const { status } = await post("/flaky").catch(() => post("/flaky"));
    throw Object.assign(new Error("Too many requests."), { status });
  }
  return bank;
}
