import { homedir } from "node:os";
import { basename, dirname, resolve } from "node:path";
import type { LoadedPolicy } from "../../policy/load.js";
import { CountersignError } from "../../util/errors.js";
import { isObject, type Path } from "../../util/json.js";
import { settingsOf } from "../settings.js";
import { isToml, readClientFile, valueAt } from "./client-file.js";
import { DIALECTS, type Dialect, isOpencodeMap } from "./dialects.js";
import { clientFileOf, isUserOpencode, readSwitches, type Switches } from "./switches.js";

/** The name of the gateway's own entry in a client's file. */
export const OWN_ENTRY = "countersign";

/** One server, as it is written. */
export interface ListedServer {
  name: string;
  entry: unknown;
  /** Where relative paths start, and what `${workspaceFolder}` stands for. */
  folder: string;
  /** The folder of the file that lists it. */
  fileFolder: string;
  dialect: Dialect;
  /** Whether the client's settings, outside the entry, turn this tool off. */
  turnsOff?(tool: string): boolean;
}

export interface ServerFile {
  text: string;
  data: unknown;
  switches: Switches;
  /** Each with the place of its map in the file. Disabled servers and the gateway's own entry are left out. */
  servers: (ListedServer & { place: Path })[];
  /** Those that a later map overrides with a server of the same name. */
  shadowed: ServerFile["servers"];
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
      : serversIn(mcpServers ?? {}, { folder, fileFolder: folder, dialect: DIALECTS.common });
  return listed.filter(({ name }) => !settingsOf(policy).skip.includes(name));
}

/** Reads any client's file. Of the projects in Claude Code's, `project` is the one whose servers count. */
export async function readServerFile(file: string, project: string): Promise<ServerFile> {
  const { text, data } = await readClientFile(file);
  const places: Path[] = [
    ["mcp"],
    ["mcp", "servers"],
    ["servers"],
    ["mcp_servers"],
    ["mcpServers"],
    ["projects", project, "mcpServers"],
  ];
  const maps = places.flatMap((place) => {
    const map = valueAt(data, place);
    return isObject(map) && (place.join() !== "mcp" || isOpencodeMap(map)) ? [{ place, map }] : [];
  });
  if (maps.length === 0) {
    const names = isToml(file) ? '"mcp_servers"' : '"mcpServers", "servers" or "mcp"';
    throw new CountersignError("invalid_policy", `${file} has no map named ${names} that lists servers.`);
  }

  const fileFolder = dirname(resolve(file));
  const switches = await readSwitches(file, data, project);
  const servers = maps.flatMap(({ place, map }) => {
    const folder = place[0] === "projects" ? project : startingFolder(file, project);
    const dialect = dialectOf(clientFileOf(file), place);
    return serversIn(map, { folder, fileFolder, dialect }).map((server) => ({ ...server, place }));
  });
  const byName = new Map(servers.map((server) => [server.name, server]));
  const shadowed = servers.filter((server) => byName.get(server.name) !== server);
  const switchedOn = [...byName.values()]
    .filter(({ name }) => switches.isOn(name))
    .map((server) => ({ ...server, turnsOff: (tool: string) => switches.turnsOff(server.name, tool) }));
  return { text, data, switches, servers: switchedOn, shadowed };
}

/** The user-wide file of Roo Code, Cline or Kilo Code. */
const EXTENSION_SETTINGS = /^(cline_)?mcp_settings\.json$/;

function dialectOf(clientFile: string, place: Path): Dialect {
  const [parent, name] = [basename(dirname(clientFile)), basename(clientFile)];
  if (place.join() === "mcp") return DIALECTS.opencode;
  if (place[0] === "mcp_servers") return DIALECTS.codex;
  if (parent === ".roo" || parent === ".kilocode" || EXTENSION_SETTINGS.test(name)) return DIALECTS.roo;
  const isGemini = parent === ".gemini" || (/^settings\b/.test(name) && place[0] === "mcpServers");
  return isGemini ? DIALECTS.gemini : DIALECTS.common;
}

/** A client starts the servers of its user-wide file in whichever project it has open. */
function startingFolder(file: string, project: string): string {
  const parent = dirname(resolve(file));
  const owner = parent.replace(/[\\/]\.(vscode|cursor|gemini|roo|kilocode|codex|opencode|kiro[\\/]settings)$/, "");
  const name = basename(clientFileOf(file));
  const isUserWide =
    name === ".claude.json" ||
    EXTENSION_SETTINGS.test(name) ||
    isUserOpencode(file) ||
    // Codex's home folder may have any name.
    (isToml(file) && owner === parent) ||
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
