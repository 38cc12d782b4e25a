import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { CountersignError } from "../../util/errors.js";
import { isObject, type Path } from "../../util/json.js";
import { readClientJson, valueAt } from "./client-json.js";

/** What a client's settings turn off, apart from each server's own entry. */
export interface Switches {
  isOn(server: string): boolean;
  deniedTools(server: string): string[];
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
  return resolve(file).replace(/\.countersign\.json$/, ".json");
}

/** `data` is what `file` holds. The client's other settings for this project and this user count too. */
export async function readSwitches(file: string, data: unknown, project: string): Promise<Switches> {
  const others = settingsFilesFor(clientFileOf(file), project).filter(
    (each) => each !== resolve(file) && existsSync(each),
  );
  const sources = [
    { file: resolve(file), data },
    ...(await Promise.all(others.map(async (each) => ({ file: each, data: (await readClientJson(each)).data })))),
  ];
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
  const deniedTools = (server: string): string[] => {
    const start = `mcp__${server.replace(/[^\w-]/g, "_")}__`;
    return denied.flatMap((rule) => (`${rule}__`.startsWith(start) ? rule.slice(start.length) || "*" : []));
  };
  return { blocking, deniedTools, isOn: (server) => blocking(server).length === 0 };
}

/** As Gemini CLI compares them. */
export function isSameName(left: string, right: string): boolean {
  return left.trim().toLowerCase() === right.trim().toLowerCase();
}

function settingsFilesFor(clientFile: string, project: string): string[] {
  const home = homedir();
  const files = [clientFile];
  if (basename(dirname(clientFile)) === ".gemini") {
    files.push(...[home, project].map((folder) => join(folder, ".gemini/settings.json")));
    files.push(join(home, ".gemini", GEMINI_ENABLEMENT));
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
