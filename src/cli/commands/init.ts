import { existsSync } from "node:fs";
import { mkdir, writeFile } from "node:fs/promises";
import { dirname, isAbsolute, relative, resolve, sep } from "node:path";
import { findProject, POLICY_FILE } from "../../policy/project.js";
import { maskUrl } from "../../store/url.js";
import { CountersignError } from "../../util/errors.js";
import { unwritableFile } from "../../util/files/encoding.js";
import { fileIdentity, resolveFrom } from "../../util/files/paths.js";
import { isFileStore, isUrl, variableIn } from "../../util/location.js";
import { builtFile } from "../../util/package.js";
import { type Context, withContext } from "../context.js";
import { abandonWritesOnSignal } from "../exit.js";
import type { Program } from "../help.js";
import { print, printJson } from "../output/print.js";

const STARTER = `# Countersign's policy. Every key is optional. After a change, run: countersign check

# The file whose default export is your list of tools, for commands such as \`check\` and \`undo\`.
# module: ./tools.ts

# Tools that are not listed here are denied. Without a list, every tool that the gate has may be proposed.
# allowlist: ["get_*", refund]

# A held action that nobody decides in this time expires.
approval: { expires: 24h }

# A write whose answer was lost runs again only if its tool is retrySafe, or its reconcile finds that it did not happen.
# recovery: { attempts: 3, backoff: 200ms, within: 23h }

# Tier 1 reads. Tier 2 makes a local, reversible write. Tier 3 reaches the outside world, and is held for a person
# unless an allow rule matches. Tier 4, the default, is irreversible and always held.
tools:
  # "get_*": { tier: 1 }
  # refund: { tier: 3, sensitive: [card] }

# Conditions are CEL. Order is irrelevant: deny beats ask, and ask beats allow.
rules:
  # - { name: small-refund, tool: refund, when: args.amount <= 100, then: allow }
  # - { name: large-refund, tool: refund, when: args.amount > 1000, then: ask, approvers: { role: finance } }

# A limit counts calls, or adds up an argument, per session, principal, tenant or global.
limits:
  - { name: runaway-loop, tool: "*", max: 600, per: session, window: 1m }
  # - { name: daily-refunds, tool: refund, sum: args.amount, max: 5000, per: tenant, window: 24h }
`;

interface InitFlags {
  from?: string;
  install?: boolean;
  force?: boolean;
}

export function addInit(program: Program): void {
  program
    .command("init")
    .description("write a commented policy to start from")
    .option("--from <file>", "an MCP client's configuration, whose servers go behind the gate")
    .option("--install", "with --from: put the gateway in the client's file, and move the servers to one beside it")
    .option("--force", "replace the policy if it exists, unless a client would lose its servers")
    .notes(
      "It writes countersign.yaml in the project's folder, or else here, with --store in it if that is given. " +
        "To start a project inside another, pass `--config countersign.yaml`.",
      "With --from, it starts each server to list its tools. Without --install it leaves the client's file " +
        "alone, and prints the entry to paste there.",
    )
    .hook("preAction", abandonWritesOnSignal)
    .action(withContext(init));
}

async function init(context: Context, { from, install = false, force = false }: InitFlags): Promise<void> {
  const { config: file = defaultFile(), store, json } = context;
  const storeLine = store === undefined ? "" : `\n# The ledger.\nstore: ${JSON.stringify(fromPolicy(file, store))}\n`;
  const writePolicy = (text: string): Promise<void> => write(file, schemaLine(file) + text + storeLine, force);
  if (/\.jsonc?$/i.test(file)) {
    throw new CountersignError("invalid_usage", "init writes YAML. Give --config a name that ends in .yaml.");
  }
  if (store !== undefined && holdsPassword(store)) {
    throw new CountersignError(
      "invalid_usage",
      `--store has a password, which would be committed with ${file}. Leave it out and set PGPASSWORD, or give ` +
        `--store '\${DATABASE_URL}'.`,
    );
  }
  if (from === undefined) {
    if (install) throw new CountersignError("invalid_usage", "--install needs --from.");
    if (existsSync(file)) await (await import("../adopt-client.js")).refusePolicyInUse(file, from);
    await writePolicy(STARTER);
    const check = `countersign check${context.config === undefined ? "" : ` --config ${file}`}`;
    return json ? printJson({ file: resolve(file) }) : print(`Wrote ${file}. Edit it, then run: ${check}`);
  }
  if (existsSync(file) && fileIdentity(file) === fileIdentity(from)) {
    throw new CountersignError("invalid_usage", "--from names the client's file, and --config the policy to write.");
  }
  const { adoptClient, refuseAdopted, refusePolicyInUse } = await import("../adopt-client.js");
  refuseAdopted(from);
  await refusePolicyInUse(file, from);
  if (!force && existsSync(file)) throw exists(file);
  const isLedgerFile = store !== undefined && isFileStore(store) && variableIn(store) === undefined;
  const ledgerFile = isLedgerFile ? resolveFrom(".", store) : undefined;
  return adoptClient({ clientFile: from, policyFile: file, ledgerFile, install, json, writePolicy });
}

/** A variable in a password's place is none. A mistyped address counts, though it would pass for a path. */
function holdsPassword(store: string): boolean {
  const literal = store.replace(/(:|password=)\$\{\w+\}/gi, "");
  return (isUrl(literal) || /^postgres|password=/i.test(literal)) && maskUrl(literal) !== literal;
}

/** A policy in a subfolder would start a second project, with a ledger that knows nothing of the first. */
function defaultFile(): string {
  const project = findProject();
  if (project?.policyFile !== undefined && project.way.length > 1) {
    throw new CountersignError(
      "invalid_file",
      `This folder belongs to the project whose policy is ${project.policyFile}. Edit that. To start another ` +
        `project here, with a ledger of its own, add: --config ${POLICY_FILE}`,
    );
  }
  return relative("", resolve(project?.folder ?? "", POLICY_FILE));
}

async function write(file: string, text: string, force: boolean): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true });
    await writeFile(file, text, { flag: force ? "w" : "wx" });
  } catch (error) {
    const { code, syscall } = error as NodeJS.ErrnoException;
    if (code === "EEXIST" && syscall === "open") throw exists(file);
    throw unwritableFile(file, error);
  }
}

function exists(file: string): CountersignError {
  return new CountersignError("invalid_file", `${file} exists. Use --force to replace it.`);
}

/** Lets an editor complete and check the policy's keys. */
function schemaLine(file: string): string {
  const schema = builtFile("policy.schema.json");
  return `# yaml-language-server: $schema=${relative(dirname(file), schema).replaceAll(sep, "/")}\n`;
}

/** A path on the command line starts at the working folder, and one in a policy at the policy's. */
function fromPolicy(file: string, store: string): string {
  return isFileStore(store) && !isAbsolute(store) && !store.startsWith("~") && variableIn(store) === undefined
    ? relative(dirname(file), store)
    : store;
}
