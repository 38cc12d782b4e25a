import { expect, onTestFinished, test } from "vitest";
import { z } from "zod";
import { createToken, serve } from "../../src/server/index.js";
import { openGate, recordingTool } from "../support/gates.js";
import { callerOf } from "./support.js";

test("an agent's token is shown no withheld result and no preview that is for people, and an admin's is", async () => {
  const { tool } = recordingTool({
    input: z.object({}),
    output: z.number(),
    execute: () => "secret-result",
    preview: () => ({ summary: "secret-diff", forModel: "A change" }),
  });
  const gate = await openGate({ tools: [tool] });
  const server = await serve(gate, { port: 0 });
  onTestFinished(() => server.close());
  const { actionId } = await gate.propose({ session: "s1", tool: tool.name, args: {}, principal: { id: "agent" } });
  await gate.approve(actionId, { by: "lead" });
  for (const [kind, secrets] of [
    ["agent", null],
    ["admin", ["secret-diff", "secret-result"]],
  ]) {
    const { token } = await createToken(gate, { kind, id: kind });
    const { status, text } = await callerOf(server.url, token).get(`/v1/actions/${actionId}`);
    expect([status, text.match(/secret-\w+/g)]).toEqual([200, secrets]);
  }
});
