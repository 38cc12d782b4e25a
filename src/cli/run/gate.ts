import { readRun } from "../../agent/run-store.js";
import { type Gate, openGate, servicesOf } from "../../gate/index.js";
import type { McpServers } from "../../mcp/servers.js";
import { withOverrides } from "../../policy/load.js";
import { loadModuleTools } from "../../policy/module.js";
import type { PolicyData } from "../../policy/schema.js";
import { SECOND } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { merge } from "../../util/json.js";
import { type Context, policyOf } from "../context.js";
import { divertConsole, note } from "../output/print.js";
import { addFileTools, workspaceOf } from "../workspace.js";
import type { RunFlags } from "./flags.js";
import { withRun } from "./manage.js";

/** After a kill in the middle of a tool, a resume must wait this long before it can mark the action unknown. */
const LEASE_MS = 10 * SECOND;

/** Calls `use` with a gate that has the run's policy and tools. */
export async function withRunGate(
  context: Context,
  flags: RunFlags,
  signal: AbortSignal,
  use: (gate: Gate) => Promise<void>,
): Promise<void> {
  const overrides = await overridesOf(context, flags);
  const loaded = withOverrides(await policyOf(context), overrides);
  divertConsole();
  const tools = await loadModuleTools(loaded);
  // It runs only this run's approved actions. Another's were not proposed under these flags.
  const options = { tools, store: context.store, leaseMs: LEASE_MS, onWarning: note };
  const gate = await openGate(loaded, options, { upkeep: "leases" });
  let servers: McpServers | undefined;
  try {
    if (loaded.policy.data.mcpServers) {
      const { connectMcpServers } = await import("../../mcp/servers.js");
      servers = await connectMcpServers(gate, { signal, onLog: (server, line) => note(`[${server}] ${line}`) });
    }
    if (overrides?.workspace !== undefined) await addFileTools(gate);
    if (servicesOf(gate).tools.isEmpty)
      note("The model has no tools. Add --workspace, or a module or mcpServers to the policy.");
    await use(gate);
  } finally {
    await gate.close().finally(() => servers?.close());
  }
}

/** The flags that replace keys of the policy. A resume takes the run's own, and is refused if it names others. */
async function overridesOf(context: Context, { resume, mode, workspace }: RunFlags): Promise<PolicyData | undefined> {
  const given = merge<PolicyData>({}, { mode, workspace: workspaceOf(workspace) });
  if (resume === undefined) return Object.keys(given).length > 0 ? given : undefined;

  const { setup } = await withRun(context, resume, (gate) => readRun(servicesOf(gate).entries, resume));
  for (const [key, value] of Object.entries(given)) {
    if (setup && JSON.stringify(value) !== JSON.stringify(setup.overrides?.[key])) {
      throw new CountersignError("invalid_usage", `--${key} is fixed for the whole run, so --resume cannot change it.`);
    }
  }
  return setup?.overrides;
}
