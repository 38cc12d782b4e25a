import { chooseLedger, type Gate, openGate } from "../gate/index.js";
import { type LoadedPolicy, withOverrides } from "../policy/load.js";
import { loadModuleTools } from "../policy/module.js";
import { isAbsent } from "../store/open.js";
import { maskUrls } from "../store/url.js";
import type { Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import { type Context, policyOf } from "./context.js";
import { abandonWritesOnSignal } from "./exit.js";
import { divertConsole, note } from "./output/print.js";
import { addFileTools, workspaceOf } from "./workspace.js";

const WHERE_TO_LOOK = "Run this in your agent's folder, or name its ledger with --store, or its policy with --config.";

type UseGate<T> = (gate: Gate, opened: LoadedPolicy & { location: string }) => Promise<T>;

/** With `read`, the ledger is left as it is: it is not migrated, and what is overdue is settled only in memory. */
type Access = "read" | "write";

interface Setup {
  loaded: LoadedPolicy;
  access: Access;
  tools?: Tool[];
}

/**
 * Calls `use` with a gate on the ledger. It has no tools, so it runs nothing. A missing ledger is not created: there is a
 * note on stderr, and the result is undefined.
 */
export function withLedger<T>(context: Context, access: Access, use: UseGate<T>): Promise<T | undefined> {
  return withGate(
    context,
    (loaded) => ({ loaded, access }),
    use,
    (location) => void note(`There is no ledger at ${location} yet. ${WHERE_TO_LOOK}`),
  );
}

/** For a command about one action, which a missing ledger cannot hold. */
export function withLedgerOf<T>(id: string, context: Context, access: Access, use: UseGate<T>): Promise<T> {
  return withGate(
    context,
    (loaded) => ({ loaded, access }),
    use,
    (location) => {
      const message = `There is no action ${id}: there is no ledger at ${location} yet. ${WHERE_TO_LOOK}`;
      throw new CountersignError("not_found", message);
    },
  );
}

/** For a command that would seem to have worked, and have done nothing, if it were run in the wrong folder. */
export function withExistingLedger<T>(context: Context, access: Access, use: UseGate<T>): Promise<T> {
  return withGate(context, (loaded) => ({ loaded, access }), use, refuseMissing);
}

/**
 * Calls `use` with a gate that has the tools of the policy's module. With `workspace`, it has that workspace and the ready file
 * tools, as under `run --workspace`. It runs only what `use` asks for. A dry run only reads.
 */
export function withModuleTools<T>(
  context: Context,
  { workspace: folders, dryRun }: { workspace?: string[]; dryRun?: boolean },
  use: UseGate<T>,
): Promise<T> {
  const workspace = workspaceOf(folders);
  const useWithFileTools: UseGate<T> = async (gate, opened) => {
    if (workspace) await addFileTools(gate);
    return use(gate, opened);
  };
  const setUp = async (loaded: LoadedPolicy): Promise<Setup> => ({
    ...(await loadToolsOf(loaded, workspace)),
    access: (dryRun ?? loaded.policy.dryRun) ? "read" : "write",
  });
  return withGate(context, setUp, useWithFileTools, refuseMissing);
}

async function withGate<T, Missing>(
  context: Context,
  setUp: (written: LoadedPolicy) => Setup | Promise<Setup>,
  use: UseGate<T>,
  onMissing: (location: string) => Missing,
): Promise<T | Missing> {
  const written = await policyOf(context);
  const location = await chooseLedger(written, context.store);
  if (await isAbsent(location)) return onMissing(maskUrls(location));
  const { loaded, access, tools } = await setUp(written);
  const readOnly = access === "read";
  // A file that cannot be written is read from a temporary copy.
  if (readOnly) abandonWritesOnSignal();
  // A command with no tools can run nothing, so it may have the default ledger under NODE_ENV=test too.
  const store = tools ? context.store : location;
  // With full upkeep, a command would start approved actions that it then abandons.
  const gate = await openGate(loaded, { store, tools, onWarning: note }, { upkeep: "leases", readOnly });
  try {
    return await use(gate, { ...loaded, location });
  } finally {
    await gate.close();
  }
}

function refuseMissing(location: string): never {
  throw new CountersignError("store_unavailable", `There is no ledger at ${location}. ${WHERE_TO_LOOK}`);
}

async function loadToolsOf(written: LoadedPolicy, workspace: string[] | undefined): Promise<Omit<Setup, "access">> {
  if (written.policy.data.module === undefined && !workspace) {
    const hint = "Name the file that exports them in the policy, as in: module: ./tools.ts";
    const other = "(or give --workspace, for the ready file tools)";
    throw new CountersignError("invalid_usage", `This command runs your tools. ${hint} ${other}`);
  }
  divertConsole();
  const loaded = withOverrides(written, workspace && { workspace });
  return { loaded, tools: await loadModuleTools(loaded) };
}
