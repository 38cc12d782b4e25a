// The guides' programs that need a second party. test/docs runs all the others, with the curl commands.
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Reader } from "../docs/reader.js";
import { runCli, startProcess } from "../support/cli.js";
import { codeBlocks, pageText } from "../support/markdown.js";
import { skipWithout } from "../support/shared.js";
import { callerOf, startServe, until } from "./support.js";

test("the server guide's Python agent waits for an approval", async (context) => {
  skipWithout(context, "python3", spawnSync("python3", ["--version"]).status === 0);
  const cwd = new Reader().folder;
  const [[policy], [tools], [agent]] = ["yaml", "js", "python"].map((language) =>
    codeBlocks("docs/guides/server.md", language),
  );
  writeFileSync(join(cwd, "countersign.yaml"), policy);
  writeFileSync(join(cwd, "tools.js"), tools);
  const { url, adminToken } = await startServe(cwd);
  const { stdout: token } = await runCli(["token", "create", "--id", "support-bot", "--kind", "agent"], { cwd });

  const env = { URL: url, AGENT: token.trim(), no_proxy: "127.0.0.1" };
  const { done } = startProcess("python3", ["-c", agent], { cwd, env });
  const admin = callerOf(url, adminToken);
  const { id, digest } = await until(async () => {
    const { actions } = (await admin.get("/v1/actions?status=pending")).body;
    expect(actions).toHaveLength(1);
    return actions[0];
  });
  await admin.post(`/v1/actions/${id}/approve`, { digest });

  const { stdout, stderr } = await done;
  expect(stdout, stderr).toContain(/# → (.*)/.exec(agent)[1]);
});

const SENDER = `
import { once } from "node:events";
import { serve as listen } from "@hono/node-server";
import { createGate } from "countersign";
import { serve } from "countersign/server";
import { receive } from "./receiver.js";

const fetch = (request) => receive(request).finally(() => receiver.emit("message"));
const receiver = listen({ fetch, hostname: "127.0.0.1", port: 0 });
await once(receiver, "listening");
const url = "http://127.0.0.1:" + receiver.address().port;
const gate = await createGate({
  tools: [{ name: "refund", input: { type: "object" }, execute: () => "paid" }],
  policy: { webhooks: [{ name: "on-call", url, secretEnv: "ON_CALL_SECRET" }] },
});
const server = await serve(gate, { port: 0, url: "https://gate.example.com" });
await Promise.all([once(receiver, "message"), gate.propose({ session: "chat-17", tool: "refund" })]);
// → action.held refund https://gate.example.com/#/actions/act_
await server.close();
await gate.close();
receiver.close();
`;

test("the webhook guide's receiver verifies a real message", () =>
  new Reader().follow(`${pageText("docs/guides/webhooks.md")}\n\`\`\`js${SENDER}\`\`\`\n`));
