import { expect, test } from "vitest";
import { runCli } from "../support/cli.js";
import { chat, folderWith, replay } from "./support.js";

const input = { type: "object", properties: { boxes: { type: "integer" } }, required: ["boxes"] };
const FILES = {
  "countersign.yaml": { tools: { ship: { external: true, tier: 2, input }, get_order: { tier: 1 } } },
  "log.jsonl": chat("a", [["get_order"], ["ship", { boxes: 1 }], ["ship", { boxes: "many" }]]),
  "tools.json": [{ name: "get_order" }],
};

test.each([[[]], [["--tools", "tools.json"]]])(
  "replay %j knows a tool that the policy declares, beside the application's own",
  async (flags) => {
    expect((await replay(FILES, ["log.jsonl", ...flags])).verdicts).toEqual(["allowed", "allowed", "invalid"]);
  },
);

test("the module's tools are not taken for all where the policy has MCP servers too", async () => {
  const policy = { ...FILES["countersign.yaml"], module: "tools.mjs", mcpServers: { shop: { command: "unused" } } };
  const { verdicts } = await replay({ ...FILES, "countersign.yaml": policy, "tools.mjs": "export default [];" });
  expect(verdicts).toEqual(["allowed", "allowed", "invalid"]);
});

test("learn does not take the policy's declared tools for all that exist", async () => {
  const { stdout } = await runCli(["learn", "log.jsonl", "--json"], { cwd: folderWith(FILES) });
  expect(JSON.parse(stdout)).toMatchObject({ calls: 2, leftOut: 1 });
});
