import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { LoadedPolicy } from "../../policy/load.js";
import { CountersignError } from "../../util/errors.js";
import { isObject, type Path } from "../../util/json.js";
import { settingsOf } from "../settings.js";
import { readClientJson, valueAt } from "./client-json.js";
import { clientFileOf, readSwitches, type Switches } from "./switches.js";

/** The name of the gateway's own entry in a client's file. */
export const OWN_ENTRY = "countersign";

/** One server, as it is written. */
export interface ListedServer {
  name: string;
  entry: unknown;
  /** Where relative paths start, and what `${workspaceFolder}` stands for. */
  folder: string;
  /** Whether `$NAME` is a variable wherever it stands, as it is for Gemini CLI. */
  bareVariables: boolean;
  /** Tools that the client's settings turn off, outside the entry. */
  deniedTools?: string[];
}

export interface ServerFile {
  text: string;
  data: unknown;
  switches: Switches;
  /** Each with the place of its map in the file. Disabled servers and the gateway's own entry are left out. */
  servers: (ListedServer & { place: Path })[];
}

/** The servers that the policy names, without those that it skips. */
export async function listServers({
  policy,
  folder,
}: Pick<LoadedPolicy, "policy" | "folder">): Promise<ListedServer[]> {
  const { mcpServers } = policy.data;
  const listed =
    typeof mcpServers === "string"
      ? (await readServerFile(resolve(folder, mcpServers), folder)).servers
      : serversIn(mcpServers ?? {}, { folder, bareVariables: false });
  return listed.filter(({ name }) => !settingsOf(policy).skip.includes(name));
}

/** Reads any client's file. Of the projects in Claude Code's, `project` is the one whose servers count. */
export async function readServerFile(file: string, project: string): Promise<ServerFile> {
  const { text, data } = await readClientJson(file);
  const places: Path[] = [["mcp", "servers"], ["servers"], ["mcpServers"], ["projects", project, "mcpServers"]];
  const maps = places.flatMap((place) => {
    const map = valueAt(data, place);
    return isObject(map) ? [{ place, map }] : [];
  });
  if (maps.length === 0)
    throw new CountersignError("invalid_policy", `${file} has no map named "mcpServers" or "servers".`);

  const parent = dirname(resolve(file));
  const switches = await readSwitches(file, data, project);
  const servers = maps.flatMap(({ place, map }) => {
    const isGemini =
      basename(parent) === ".gemini" || (/^settings\b/.test(basename(file)) && place[0] === "mcpServers");
    const folder = place[0] === "projects" ? project : startingFolder(file, project);
    return serversIn(map, { folder, bareVariables: isGemini }).map((server) => ({ ...server, place }));
  });
  const switchedOn = [...new Map(servers.map((server) => [server.name, server])).values()]
    .filter(({ name }) => switches.isOn(name))
    .map((server) => ({ ...server, deniedTools: switches.deniedTools(server.name) }));
  return { text, data, switches, servers: switchedOn };
}

/** A client starts the servers of its user-wide file in whichever project it has open. */
function startingFolder(file: string, project: string): string {
  const parent = dirname(resolve(file));
  const owner = parent.replace(/[\\/]\.(vscode|cursor|gemini|roo|kiro[\\/]settings)$/, "");
  const name = basename(clientFileOf(file));
  const isUserWide =
    name === ".claude.json" ||
    /[\\/]Code( - Insiders)?[\\/]User$/.test(parent) ||
    (owner === homedir() && (owner !== parent || name === ".mcp.json"));
  return isUserWide ? project : resolve(owner || "/");
}

function serversIn(map: Record<string, unknown>, common: Omit<ListedServer, "name" | "entry">): ListedServer[] {
  return Object.entries(map)
    .filter(([name, entry]) => !isOwnEntry(name, entry))
    .filter(([, entry]) => !(isObject(entry) && (entry.disabled === true || entry.enabled === false)))
    .map(([name, entry]) => ({ name, entry, ...common }));
}

function isOwnEntry(name: string, entry: unknown): boolean {
  const words = isObject(entry) ? [entry.command, entry.args].flat().map(String) : [];
  const program = /(^|[\\/])countersign(@[^\\/]*|\.cmd|\.yaml|[\\/]dist[\\/]cli[\\/]main\.js)?$/;
  return name === OWN_ENTRY || (words.includes("mcp") && words.some((word) => program.test(word)));
}
