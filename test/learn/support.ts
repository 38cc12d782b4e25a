import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { learn } from "../../src/learn/learn.js";
import { loadPolicy } from "../../src/policy/load.js";
import { readConversation } from "../../src/replay/conversation.js";
import { conversationJudge } from "../../src/replay/conversation-judge.js";
import { ScratchGate } from "../../src/replay/scratch-gate.js";
import { readToolFiles } from "../../src/replay/tool-lists.js";
import { folderWith } from "../replay/support.js";

const warn = () => {};
const errorPattern = /^Error/;

export const times = (count, make) => Array.from({ length: count }, (_, index) => make(index));

/**
 * Learns from conversations, or from a ledger, and fails on anything that `check` finds. `judge` gives the verdicts of
 * the real gate on more conversations, under the policy that was learnt.
 */
export async function learnFrom(history, { policy = "", tools } = {}) {
  const folder = folderWith({ "countersign.yaml": policy, ...(Array.isArray(tools) && { "tools.json": tools }) });
  const file = join(folder, "countersign.yaml");
  const files = [Array.isArray(tools) ? join(folder, "tools.json") : (tools ?? [])].flat();
  async function* recordings() {
    for (const row of history) yield readConversation(row, "log");
  }
  const source = Array.isArray(history) ? recordings() : history;
  const learnt = await learn(await loadPolicy(file), source, { tools: files, errorPattern, warn });
  if (learnt.findings.length > 0) throw new Error(`${learnt.findings.join("\n")}\n${learnt.policy}`);
  writeFileSync(file, learnt.policy);
  const loaded = await loadPolicy(file);

  async function judge(rows) {
    const scratch = await ScratchGate.open(loaded, 0, warn);
    const known = { tools: await readToolFiles(files, warn), areAll: files.length > 0 };
    const judgeOne = conversationJudge(scratch, { known, errorPattern, warn });
    const all = [];
    for (const row of rows) {
      all.push([]);
      for await (const call of judgeOne(readConversation(row, "log"))) all.at(-1).push(call);
    }
    await scratch.close();
    return all;
  }
  return { ...learnt, file, data: loaded.policy.data, judge };
}
