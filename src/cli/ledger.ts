import { chooseLedger, type Gate, openGate } from "../gate/index.js";
import { type LoadedPolicy, withOverrides } from "../policy/load.js";
import { loadModuleTools } from "../policy/module.js";
import { isAbsent } from "../store/open.js";
import { maskUrls } from "../store/url.js";
import type { Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import { type Context, policyOf } from "./context.js";
import { divertConsole, note } from "./output/print.js";
import { addFileTools, workspaceOf } from "./workspace.js";

const WHERE_TO_LOOK = "Run this in your agent's folder, or name its ledger with --store, or its policy with --config.";

type UseGate<T> = (gate: Gate, opened: LoadedPolicy & { location: string }) => Promise<T>;

interface PolicyAndTools {
  loaded: LoadedPolicy;
  tools?: Tool[];
}

/**
 * Calls `use` with a gate on the ledger. It has no tools, so it runs nothing. A missing ledger is not created: there is a
 * note on stderr, and the result is undefined.
 */
export function withLedger<T>(context: Context, use: UseGate<T>): Promise<T | undefined> {
  return withGate(context, use, (location) => void note(`There is no ledger at ${location} yet. ${WHERE_TO_LOOK}`));
}

/** For a command about one action, which a missing ledger cannot hold. */
export function withLedgerOf<T>(id: string, context: Context, use: UseGate<T>): Promise<T> {
  return withGate(context, use, (location) => {
    const message = `There is no action ${id}: there is no ledger at ${location} yet. ${WHERE_TO_LOOK}`;
    throw new CountersignError("not_found", message);
  });
}

/** For a command that would seem to have worked, and have done nothing, if it were run in the wrong folder. */
export function withExistingLedger<T>(context: Context, use: UseGate<T>): Promise<T> {
  return withGate(context, use, refuseMissing);
}

/**
 * Calls `use` with a gate that has the tools of the policy's module. With `folders`, it has that workspace and the ready file
 * tools, as under `run --workspace`. It runs only what `use` asks for.
 */
export function withModuleTools<T>(context: Context, folders: string[] | undefined, use: UseGate<T>): Promise<T> {
  const workspace = workspaceOf(folders);
  const useWithFileTools: UseGate<T> = async (gate, opened) => {
    if (workspace) await addFileTools(gate);
    return use(gate, opened);
  };
  return withGate(context, useWithFileTools, refuseMissing, (loaded) => loadToolsOf(loaded, workspace));
}

async function withGate<T, Missing>(
  context: Context,
  use: UseGate<T>,
  onMissing: (location: string) => Missing,
  loadTools?: (loaded: LoadedPolicy) => Promise<PolicyAndTools>,
): Promise<T | Missing> {
  const written = await policyOf(context);
  const location = await chooseLedger(written, context.store);
  if (await isAbsent(location)) return onMissing(maskUrls(location));
  const { loaded, tools } = (await loadTools?.(written)) ?? { loaded: written };
  // A command with no tools can run nothing, so it may have the default ledger under NODE_ENV=test too.
  const store = loadTools ? context.store : location;
  // With full upkeep, a command would start approved actions that it then abandons, and reading would change the ledger.
  const gate = await openGate(loaded, { store, tools, onWarning: note }, { upkeep: "leases" });
  try {
    return await use(gate, { ...loaded, location });
  } finally {
    await gate.close();
  }
}

function refuseMissing(location: string): never {
  throw new CountersignError("store_unavailable", `There is no ledger at ${location}. ${WHERE_TO_LOOK}`);
}

async function loadToolsOf(written: LoadedPolicy, workspace: string[] | undefined): Promise<PolicyAndTools> {
  if (written.policy.data.module === undefined && !workspace) {
    const hint = "Name the file that exports them in the policy, as in: module: ./tools.ts";
    const other = "(or give --workspace, for the ready file tools)";
    throw new CountersignError("invalid_usage", `This command runs your tools. ${hint} ${other}`);
  }
  divertConsole();
  const loaded = withOverrides(written, workspace && { workspace });
  return { loaded, tools: await loadModuleTools(loaded) };
}
