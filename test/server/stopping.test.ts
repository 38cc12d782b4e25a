import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { createToken } from "../../src/server/index.js";
import { ledgerPath, openGate, scratch } from "../support/gates.js";
import { callerOf, openServer, startServe, until } from "./support.js";

const TOOLS = `
import { existsSync, writeFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
const input = { type: "object" };
async function slow() {
  console.log("slow has begun");
  while (!existsSync("go")) await sleep(20);
}
export default [
  { name: "pay", input, execute: () => writeFileSync("paid", "") },
  { name: "jot", tier: 2, input, execute: () => writeFileSync("paid", "") },
  { name: "slow", tier: 2, input, execute: slow },
];`;

/** A connection that has sent this text, and no more. */
async function socketTo(url, text = "") {
  const socket = connect(Number(new URL(url).port), "127.0.0.1").setEncoding("utf8");
  onTestFinished(() => void socket.destroy());
  let heard = "";
  socket.on("error", () => {}).on("data", (chunk) => (heard += chunk));
  await once(socket, "connect");
  socket.write(text);
  return { socket, heard: () => heard, closed: new Promise((resolve) => socket.on("close", resolve)) };
}

test("after SIGTERM it claims nothing: no action approved elsewhere, and none that a slow request proposes or approves", async () => {
  const [cwd, store] = [scratch(), ledgerPath()];
  writeFileSync(join(cwd, "tools.js"), TOOLS);
  writeFileSync(join(cwd, "countersign.yaml"), `module: tools.js\nstore: ${JSON.stringify(store)}\n`);
  const node = await startServe(cwd);
  const elsewhere = await openGate({ store });
  const agent = callerOf(node.url, (await createToken(elsewhere, { id: "bot", kind: "agent" })).token);
  const held = [await agent.propose("pay", { n: 1 }), await agent.propose("pay", { n: 2 })];
  const running = agent.propose("slow");
  await node.shown("slow has begun");

  /** A request that the server has taken, and whose body is sent when the test says so. */
  async function slowPost(path, token, fields) {
    const body = JSON.stringify(fields);
    const headers = [`Host: ${new URL(node.url).host}`, `Authorization: Bearer ${token}`, "Expect: 100-continue"];
    const head = [`POST ${path} HTTP/1.1`, ...headers, `Content-Length: ${body.length}`, "\r\n"].join("\r\n");
    const { socket, heard, closed } = await socketTo(node.url, head);
    await until(() => expect(heard()).toContain("100 Continue"));
    return () => socket.write(body) && closed.then(heard);
  }
  const propose = await slowPost("/v1/actions", agent.token, { session: "s", tool: "jot" });
  const approve = await slowPost(`/v1/actions/${held[1].actionId}/approve`, node.adminToken, {
    digest: held[1].digest,
  });

  node.child.kill("SIGTERM");
  await node.shown('"stopping"');
  await elsewhere.approve(held[0].actionId, { by: "lead" });
  expect(await propose()).toMatch(/ 503 .*gate_closed/s);
  expect(await approve()).toMatch(/ 200 .*"status":"approved"/s);
  expect((await elsewhere.wait(held[0].actionId, { timeoutMs: 600 })).status).toBe("approved");

  writeFileSync(join(cwd, "go"), "");
  expect([(await running).status, (await node.done).code]).toEqual(["executed", 0]);
  expect(existsSync(join(cwd, "paid"))).toBe(false);
  expect((await elsewhere.list()).actions.map(({ status }) => status)).toEqual(["approved", "approved", "executed"]);
});

test("closing does not wait for a connection that is silent, idle or halfway through its headers", async () => {
  const { server, url } = await openServer();
  const request = `GET /healthz HTTP/1.1\r\nHost: ${new URL(url).host}\r\n`;
  const connections = [await socketTo(url), await socketTo(url, request), await socketTo(url, `${request}\r\n`)];
  await until(() => expect(connections[2].heard()).toContain("200 OK"));
  await server.close({ timeoutMs: Infinity });
  await Promise.all(connections.map(({ closed }) => closed));
  expect(connections.map(({ heard }) => heard().match(/HTTP\/1\.1 \d+/g))).toEqual([null, null, ["HTTP/1.1 200"]]);
});
