import { existsSync } from "node:fs";
import { rm } from "node:fs/promises";
import { dirname, resolve } from "node:path";
import { parseDocument } from "yaml";
import { readClientFile } from "../mcp/config/client-file.js";
import { clientFileOf } from "../mcp/config/switches.js";
import { type Adoption, changedMeanwhile, movedFileOf, planAdoption } from "../mcp/setup/adopt.js";
import { ignoreInGit, replaceFile } from "../mcp/setup/files.js";
import { CountersignError } from "../util/errors.js";
import { readText } from "../util/files/encoding.js";
import { fileIdentity, withCompanions } from "../util/files/paths.js";
import { count } from "../util/text.js";
import { writeNewFile } from "./new-file.js";
import { note, print, printJson } from "./output/print.js";
import { formatTable } from "./output/table.js";

export interface Adopting {
  clientFile: string;
  policyFile: string;
  /** The ledger's file, if it is not the default, whose folder ignores itself in git. */
  ledgerFile: string | undefined;
  /** Whether the client's file is changed. */
  install: boolean;
  json: boolean;
  writePolicy(text: string): Promise<void>;
}

const COLUMNS = [
  { title: "SERVER" },
  { title: "TOOL", most: 128 },
  { title: "TIER" },
  { title: "CALLS" },
  { title: "PATHS" },
];

/** A new policy would leave out the servers that have been moved. */
export function refuseAdopted(clientFile: string): void {
  const moved = movedFileOf(clientFile);
  if (!existsSync(moved)) return;
  throw new CountersignError(
    "invalid_file",
    `${moved} holds this client's servers, and is not replaced. To add a server, move its entry there, run ` +
      '"countersign pin", and restart the client. To start afresh, move the servers back and delete that file.',
  );
}

/** A client whose gateway reads this policy would lose its servers, or be given another client's. */
export async function refusePolicyInUse(policyFile: string, clientFile: string | undefined): Promise<void> {
  // A policy with mistakes in it still says whose it is.
  const named = parseDocument(await readText(policyFile, Infinity, "invalid_policy").catch(() => "")).get("mcpServers");
  const servers = typeof named === "string" && resolve(dirname(policyFile), named);
  if (!servers || !existsSync(servers)) return;
  const wereMoved = clientFileOf(servers) !== servers;
  if (!wereMoved && (clientFile === undefined || fileIdentity(clientFile) === fileIdentity(servers))) return;
  throw new CountersignError(
    "invalid_file",
    `${policyFile} gates the servers of ${servers}, and is not replaced. Give another client a policy of its own, ` +
      "with --config, and set a different name in it. To start afresh, delete this one.",
  );
}

/** `init --from`. */
export async function adoptClient({
  clientFile,
  policyFile,
  ledgerFile,
  install,
  json,
  writePolicy,
}: Adopting): Promise<void> {
  const movedTo = install ? resolve(movedFileOf(clientFile)) : undefined;
  if (!json) note(`Starting the servers of ${clientFile} to list their tools.`);
  const adoption = await planAdoption({ clientFile, policyFile, moves: install }, note);
  const { policy, tools, failed, snippet, move, clientText } = adoption;

  await ignoreInGit([...(movedTo ? [movedTo] : []), ...(ledgerFile ? withCompanions(ledgerFile) : [])]);
  // The client's file changes last, so a fault on the way loses no server.
  if (movedTo) await writeNewFile(movedTo, move.servers, 0o600);
  try {
    await writePolicy(policy);
    if (movedTo && (await readClientFile(clientFile)).text !== clientText) throw changedMeanwhile(clientFile);
    if (movedTo) await replaceFile(clientFile, move.client);
  } catch (error) {
    if (movedTo) await rm(movedTo, { force: true });
    throw error;
  }

  for (const { fault } of failed) note(`${fault} It is left out, and is not behind the gate.`);
  if (json) return printJson({ file: resolve(policyFile), movedTo, tools, failed, entry: snippet });
  const rows = tools.map(({ server, name, tier, paths, checksPaths }) => [
    server,
    name,
    tier,
    tier < 3 ? "run" : "held",
    checksPaths ? paths.join(", ") : "",
  ]);
  await print([
    ...formatTable(COLUMNS, rows),
    "",
    `Wrote ${policyFile}, with ${count(tools.length, "tool")} pinned.`,
    ...nextSteps(clientFile, movedTo, adoption),
    "Restart the client. When a call is held, decide it with: countersign review",
  ]);
}

function nextSteps(clientFile: string, movedTo: string | undefined, { snippetText }: Adoption): string[] {
  if (movedTo) {
    return [
      `Moved the servers to ${movedTo}, which git is told to ignore.`,
      `${clientFile} now starts the gateway in their place.`,
    ];
  }
  return [
    `Paste this entry into ${clientFile}:`,
    "",
    ...snippetText.split("\n"),
    "",
    "A server that stays in the client's file can still be called past the gate. Move the others to a file of their own,",
    "and name that under mcpServers in the policy. To have both steps done, run this again with: --force --install",
  ];
}
