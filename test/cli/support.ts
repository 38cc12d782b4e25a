import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { runCli, startCli } from "../support/cli.js";
import { openGate, recordingTool, scratch } from "../support/gates.js";

/** A folder with the given files in it, and the command run from there. */
export function folderWith(files = {}) {
  const cwd = scratch();
  for (const [name, content] of Object.entries(files)) writeFileSync(join(cwd, name), content);
  return {
    cwd,
    cli: (args, options) => runCli(args, { cwd, ...options }),
    start: (args) => startCli(args, { cwd }),
    json: async (args) => JSON.parse((await runCli([...args, "--json"], { cwd })).stdout),
  };
}

/** The default ledger of the project in this folder. A test's own gate has to name it. */
export const ledgerIn = (folder) => join(folder, ".countersign/ledger.db");

/** A folder with a policy, and an open gate on its ledger that has one recording tool. */
export async function project({ policy = "", tool: fields, clock } = {}) {
  const folder = folderWith({ "countersign.yaml": policy });
  const { tool, effects } = recordingTool(fields);
  const gate = await openGate({
    tools: [tool],
    policy: join(folder.cwd, "countersign.yaml"),
    store: ledgerIn(folder.cwd),
    clock,
  });
  const propose = (args, more) => gate.propose({ session: "chat", tool: tool.name, args, ...more });
  return {
    ...folder,
    gate,
    effects,
    propose,
    hold: async (args = { to: "ann", amount: 40 }, more = {}) => (await propose(args, more)).actionId,
    statusOf: async (id) => (await gate.get(id)).status,
  };
}

export function jsonLines(text) {
  return text
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));
}
