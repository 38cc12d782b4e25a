import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { CountersignError } from "../../util/errors.js";
import { isObject, type Path } from "../../util/json.js";
import { isToml, readClientFile, valueAt } from "./client-file.js";

/** What a client's settings turn off, apart from each server's own entry. */
export interface Switches {
  isOn(server: string): boolean;
  turnsOff(server: string, tool: string): boolean;
  /** The lists that keep this server off. */
  blocking(server: string): NameList[];
}

export interface NameList {
  file: string;
  place: Path;
  names: string[];
  /** Whether it names the only servers that are on, or some that are off. */
  allows: boolean;
}

/** Gemini CLI's lists, each under its present and its former key. */
const ALLOWING: Path[] = [["mcp", "allowed"], ["allowMCPServers"]];
const EXCLUDING: Path[] = [["mcp", "excluded"], ["excludeMCPServers"]];
const GEMINI_ENABLEMENT = "mcp-server-enablement.json";

/** The client's own file, given that or the one that its servers were moved to. */
export function clientFileOf(file: string): string {
  return resolve(file).replace(/\.countersign(?=\.(jsonc?|toml)$)/i, "");
}

/** `data` is what `file` holds. The client's other settings for this project and this user count too. */
export async function readSwitches(file: string, data: unknown, project: string): Promise<Switches> {
  const others = settingsFilesFor(clientFileOf(file), project).filter(
    (each) => each !== resolve(file) && existsSync(each),
  );
  const sources = [
    { file: resolve(file), data },
    ...(await Promise.all(others.map(async (each) => ({ file: each, data: (await readClientFile(each)).data })))),
  ];
  if (isOpencodeFile(file)) return opencodeSwitches(sources);
  return isToml(file) ? codexSwitches(sources) : listSwitches(sources, file, project);
}

/** Gemini CLI and Claude Code keep lists of servers' names. */
function listSwitches(sources: Source[], file: string, project: string): Switches {
  const excluding = [...EXCLUDING, ["projects", project, "disabledMcpServers"]];
  if (basename(clientFileOf(file)) === ".mcp.json") {
    excluding.push(["disabledMcpjsonServers"], ["projects", project, "disabledMcpjsonServers"]);
  }
  const lists = sources.flatMap((source): NameList[] => {
    if (basename(source.file) === GEMINI_ENABLEMENT) return [disabledIn(source)];
    return [...ALLOWING, ...excluding]
      .map((place) => ({ file: source.file, place, names: namesAt(source, place), allows: ALLOWING.includes(place) }))
      .filter(({ names }) => names.length > 0);
  });
  const denied = sources.flatMap((source) => namesAt(source, ["permissions", "deny"]));
  const blocking = (server: string): NameList[] =>
    lists.filter(({ names, allows }) => names.some((name) => isSameName(name, server)) !== allows);
  // Claude Code's rules name a server's tools as mcp__server__tool, and would not match them behind the gateway.
  const turnsOff = (server: string, tool: string): boolean => {
    const own = `mcp__${server.replace(/[^\w-]/g, "_")}`;
    return denied.some((rule) => rule === own || (rule.startsWith(`${own}__`) && fits(rule, `${own}__${tool}`)));
  };
  return { blocking, turnsOff, isOn: (server) => blocking(server).length === 0 };
}

/** In Codex, a project's file can turn off a server of the user's, or some of its tools. */
function codexSwitches(sources: Source[]): Switches {
  return {
    blocking: () => [],
    isOn: (server) => sources.every(({ data }) => valueAt(data, ["mcp_servers", server, "enabled"]) !== false),
    turnsOff: (server, tool) =>
      sources.some(({ data }) => {
        const [on, off] = ["enabled_tools", "disabled_tools"].map((key) => valueAt(data, ["mcp_servers", server, key]));
        return (Array.isArray(on) && !on.includes(tool)) || (Array.isArray(off) && off.includes(tool));
      }),
  };
}

/** opencode's rules name a tool as server_tool. The last that fits decides, and the project's file comes after the user's. */
function opencodeSwitches(sources: Source[]): Switches {
  const inOrder = sources.toSorted(
    (left, right) => Number(isUserOpencode(right.file)) - Number(isUserOpencode(left.file)),
  );
  const rules = inOrder.flatMap(({ data }) =>
    [valueAt(data, ["tools"]), valueAt(data, ["permission"])].flatMap((map) =>
      isObject(map) ? Object.entries(map) : [],
    ),
  );
  return {
    blocking: () => [],
    isOn: (server) => inOrder.flatMap(({ data }) => valueAt(data, ["mcp", server, "enabled"]) ?? []).at(-1) !== false,
    turnsOff(server, tool) {
      const name = `${server}_${tool}`.replace(/[^\w-]/g, "_");
      const [, verdict] = rules.findLast(([pattern]) => fits(pattern, name)) ?? [];
      return verdict === false || (isObject(verdict) ? verdict["*"] : verdict) === "deny";
    },
  };
}

function fits(pattern: string, name: string): boolean {
  const source = pattern.replace(/\*+|\W/g, (sign) => (sign[0] === "*" ? ".*" : sign === "?" ? "." : `\\${sign}`));
  return new RegExp(`^${source}$`, "s").test(name);
}

function isOpencodeFile(file: string): boolean {
  return /^opencode\.jsonc?$/.test(basename(clientFileOf(file)));
}

export function isUserOpencode(file: string): boolean {
  return isOpencodeFile(file) && dirname(resolve(file)) === userOpencodeFolder();
}

function userOpencodeFolder(): string {
  return resolve(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "opencode");
}

/** Compares servers' names as Gemini CLI does. */
export function isSameName(left: string, right: string): boolean {
  return left.trim().toLowerCase() === right.trim().toLowerCase();
}

export function settingsFilesFor(clientFile: string, project: string): string[] {
  const home = homedir();
  const files = [clientFile];
  if (basename(dirname(clientFile)) === ".gemini") {
    files.push(...[home, project].map((folder) => join(folder, ".gemini/settings.json")));
    files.push(join(home, ".gemini", GEMINI_ENABLEMENT));
  } else if (isToml(clientFile)) {
    files.push(join(project, ".codex/config.toml"));
  } else if (isOpencodeFile(clientFile)) {
    const folders = [userOpencodeFolder(), project, join(project, ".opencode")];
    files.push(...folders.flatMap((folder) => [join(folder, "opencode.json"), join(folder, "opencode.jsonc")]));
  } else if ([".mcp.json", ".claude.json"].includes(basename(clientFile))) {
    files.push(...[home, project].map((folder) => join(folder, ".claude/settings.json")));
    files.push(join(project, ".claude/settings.local.json"), join(home, ".claude.json"));
  }
  return [...new Set(files)];
}

interface Source {
  file: string;
  data: unknown;
}

function namesAt({ file, data }: Source, place: Path): string[] {
  const names = valueAt(data, place) ?? [];
  if (Array.isArray(names) && names.every((name) => typeof name === "string")) return names;
  throw new CountersignError("invalid_policy", `${file}: ${place.join(".")} must be a list of names.`);
}

function disabledIn({ file, data }: Source): NameList {
  const names = Object.keys(isObject(data) ? data : {}).filter((name) => valueAt(data, [name, "enabled"]) === false);
  return { file, place: [], names, allows: false };
}
