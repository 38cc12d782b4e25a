import type { Gate } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { maskUrls } from "../store/url.js";
import type { Tool } from "../tools/define.js";
import { CountersignError } from "../util/errors.js";
import type { Context } from "./context.js";
import { divertConsole, note } from "./output/print.js";
import { addFileTools, workspaceOf } from "./workspace.js";

type Borrower<T> = (gate: Gate, setting: LoadedPolicy & { location: string }) => Promise<T>;

interface Equipment {
  loaded: LoadedPolicy;
  tools?: Tool[];
}

/**
 * Lends `use` a gate on the ledger. It has no tools, so it runs nothing. A missing ledger is not created: there is a
 * note on stderr, and the result is undefined.
 */
export function withLedger<T>(context: Context, use: Borrower<T>): Promise<T | undefined> {
  return lend(context, use, (location) => void note(`There is no ledger at ${location} yet.`));
}

/** For a command about one action, which a missing ledger cannot hold. */
export function withLedgerOf<T>(id: string, context: Context, use: Borrower<T>): Promise<T> {
  return lend(context, use, (location) => {
    throw new CountersignError("not_found", `There is no action ${id}: there is no ledger at ${location} yet.`);
  });
}

/** For a command that would seem to have worked, and have done nothing, if it were run in the wrong folder. */
export function withExistingLedger<T>(context: Context, use: Borrower<T>): Promise<T> {
  return lend(context, use, refuseMissing);
}

/**
 * Lends a gate that has the tools of the policy's module. With `folders`, it has that workspace and the ready file
 * tools, as under `run --workspace`. It runs only what `use` asks for.
 */
export function withModuleTools<T>(context: Context, folders: string[] | undefined, use: Borrower<T>): Promise<T> {
  const workspace = workspaceOf(folders);
  const borrow: Borrower<T> = async (gate, setting) => {
    if (workspace) await addFileTools(gate);
    return use(gate, setting);
  };
  return lend(context, borrow, refuseMissing, (loaded) => equip(loaded, workspace));
}

async function lend<T, Missing>(
  context: Context,
  use: Borrower<T>,
  missing: (location: string) => Missing,
  equipped?: (loaded: LoadedPolicy) => Promise<Equipment>,
): Promise<T | Missing> {
  // The bundle starts sooner, but cannot serve a command that loads tools. See opening.ts.
  const opening = equipped ? "./opening.js" : "./bundle/opening.js";
  const { chooseLedger, isAbsent, loadPolicyOrDefault, openGate }: typeof import("./opening.js") = await import(
    opening
  );
  const written = await loadPolicyOrDefault(context.config);
  const location = await chooseLedger(written, context.store);
  if (await isAbsent(location)) return missing(maskUrls(location));
  const { loaded, tools } = (await equipped?.(written)) ?? { loaded: written };
  // A command with no tools can run nothing, so it may have the default ledger under NODE_ENV=test too.
  const store = equipped ? context.store : location;
  // With full upkeep, a command would start approved actions that it then abandons, and reading would change the ledger.
  const gate = await openGate(loaded, { store, tools, onWarning: note }, { upkeep: "leases" });
  try {
    return await use(gate, { ...loaded, location });
  } finally {
    await gate.close();
  }
}

function refuseMissing(location: string): never {
  const mend = "Name it with --store, or its policy with --config.";
  throw new CountersignError("store_unavailable", `There is no ledger at ${location}. ${mend}`);
}

async function equip(written: LoadedPolicy, workspace: string[] | undefined): Promise<Equipment> {
  if (written.policy.data.module === undefined && !workspace) {
    const mend = "Name the file that exports them in the policy, as in: module: ./tools.ts";
    const other = "(or give --workspace, for the ready file tools)";
    throw new CountersignError("invalid_usage", `This command runs your tools. ${mend} ${other}`);
  }
  const { withOverrides } = await import("../policy/load.js");
  const { loadModuleTools } = await import("../policy/module.js");
  divertConsole();
  const loaded = withOverrides(written, workspace && { workspace });
  return { loaded, tools: await loadModuleTools(loaded) };
}
