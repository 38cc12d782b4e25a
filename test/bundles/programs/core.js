// Uses the parts of the package that need no framework. Each bundler is given this same file.
import { once } from "node:events";
import { createServer } from "node:http";
import { createGate, defineTool } from "countersign";
import { runAgent } from "countersign/agent";
import { connect } from "countersign/client";
import { createHandler, createToken } from "countersign/server";

const mail = defineTool({
  name: "mail",
  tier: 2,
  input: { type: "object", properties: { to: { type: "string", format: "email" } }, required: ["to"] },
  execute: () => "sent",
});
const policy = {
  rules: [{ name: "outsiders", tool: "mail", when: "!args.to.matches('@shop[.]test$')", then: "deny" }],
};

const send = async (gate, to) => (await gate.propose({ session: "chat", tool: "mail", args: { to } })).status;

export async function withGate(options, work) {
  const gate = await createGate({ tools: [mail], ...options });
  try {
    return await work(gate);
  } finally {
    await gate.close();
  }
}

export const core = (store) =>
  withGate({ policy, store }, async (gate) => ({
    statuses: [await send(gate, "ann@shop.test"), await send(gate, "ann@else.test"), await send(gate, "ann")],
    afterRequest: await throwAfterRequest(store),
    server: await server(gate),
    agent: await runAgent({
      gate,
      model: "anthropic:any",
      apiKey: "none",
      baseUrl: "http://127.0.0.1:9",
      task: "Hello",
    }).catch(({ message }) => message),
    verified: (await gate.verify()).ok,
    loadedSqlite: process.report.getReport().sharedObjects.some((path) => /sqlite.*\.node$/.test(path)),
  }));

export const defaultPolicy = (store) => withGate({ store }, (gate) => send(gate, "ann@else.test"));

export const defaultLedger = () => withGate({ policy: {} }, (gate) => send(gate, "ann@else.test"));

/** Only the watch on a tool's requests can know that this write may have happened. Next.js replaces `fetch`. */
async function throwAfterRequest(store) {
  const bank = createServer((_request, response) => response.end()).listen(0, "127.0.0.1");
  await once(bank, "listening");
  async function execute() {
    await fetch(`http://127.0.0.1:${bank.address().port}`, { method: "POST" });
    throw new Error("A bug.");
  }
  const options = { tools: [{ ...mail, execute }], policy: {}, store };
  return withGate(options, (gate) => send(gate, "bank@shop.test")).finally(() => bank.close());
}

async function server(gate) {
  const handler = await createHandler(gate);
  const { token } = await createToken(gate, { id: "lee", kind: "admin" });
  const fetch = (...given) => handler.fetch(new Request(...given));
  const get = (path) => fetch(new URL(path, "http://localhost"), { headers: { authorization: `Bearer ${token}` } });
  const page = await (await get("/")).text();
  const files = [];
  for (const [, path] of page.matchAll(/(?:src|href)="(.*?)"/g)) {
    const response = await get(path);
    files.push(`${response.status} ${response.headers.get("content-type").split(";")[0]}`);
  }
  const client = await connect({ url: "http://localhost", token, fetch });
  const seen = {
    files: files.sort(),
    denied: (await client.list({ status: "denied" })).actions.length,
    metrics: (await (await get("/metrics")).text()).includes("countersign_http_requests_total"),
    openapi: (await get("/openapi.json")).status,
  };
  await handler.close();
  return seen;
}
