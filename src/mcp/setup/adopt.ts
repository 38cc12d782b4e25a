import { dirname, isAbsolute, join, parse, relative, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { sameJson } from "../../util/digest.js";
import { MINUTE } from "../../util/duration.js";
import { CountersignError } from "../../util/errors.js";
import { toJson } from "../../util/escape.js";
import { isWithin } from "../../util/files/paths.js";
import { isObject, type Json, type Path } from "../../util/json.js";
import { builtFile } from "../../util/package.js";
import { isToml, valueAt } from "../config/client-file.js";
import type { GatewayLaunch } from "../config/dialects.js";
import { OWN_ENTRY, readServerFile, type ServerFile } from "../config/server-list.js";
import { isSameName, type NameList } from "../config/switches.js";
import { settingsOf } from "../settings.js";
import { type DraftTool, draftOf } from "./draft.js";
import { withJsonValue } from "./files.js";
import { refuseNamesakes } from "./namesakes.js";
import { type Survey, survey } from "./survey.js";
import { withTomlTable } from "./toml.js";

/** All that it takes to put a client's servers behind the gate. Nothing has been written. */
export interface Adoption {
  policy: string;
  tools: DraftTool[];
  failed: Survey["failed"];
  /** What starts the gateway, in the client's own format. */
  snippet: Record<string, Record<string, object>>;
  /** The same, as text to paste. */
  snippetText: string;
  /** The texts that move the servers out of the client's file, and put the gateway in their place, if `moves`. */
  move: { servers: string; client: string };
  /** The text of the client's file that `move` was made from. */
  clientText: string;
}

/** Where a client's servers are moved to. It is in the same folder, so their paths and variables mean the same. */
export function movedFileOf(clientFile: string): string {
  const { dir, name, ext } = parse(clientFile);
  return join(dir, `${name}.countersign${/^\.(toml|jsonc)$/i.test(ext) ? ext : ".json"}`);
}

/** Whether Claude Code lists it for one project, and not for all. */
function isUnderProject({ place }: { place: Path }): boolean {
  return place[0] === "projects";
}

/** `moves` says whether the policy is to name the moved servers, or the client's file itself. */
export async function planAdoption(
  { clientFile, policyFile, moves }: { clientFile: string; policyFile: string; moves: boolean },
  warn: (message: string) => void,
): Promise<Adoption> {
  const folder = dirname(resolve(policyFile));
  const surveyed = await readServerFile(clientFile, folder);
  const settings = settingsOf({ data: {} });
  const { reached, failed } = await survey(surveyed.servers, settings, warn);
  // Starting the servers takes seconds, and a running client saves its file at any time.
  const serverList = moves ? await readServerFile(clientFile, folder) : surveyed;
  const { text, data, servers, shadowed } = serverList;
  if (!isDeepStrictEqual(entriesOf(serverList), entriesOf(surveyed))) throw changedMeanwhile(clientFile);
  const reachedNames = reached.map(({ spec }) => spec.name);
  if (moves) await refuseNamesakes(clientFile, folder, reachedNames);
  // A shadowed server moves too, or the client would start it in place of the one that has gone.
  const adopted = [...servers, ...shadowed].filter(({ name }) => reachedNames.includes(name));
  // Among the global servers, the gateway would offer one project's servers to every other.
  const { place, dialect } = adopted.find(isUnderProject) ?? adopted[0] ?? {};
  if (!place || !dialect) {
    const none = `${clientFile} has no server to put behind the gate. Disabled ones and the gateway's own do not count.`;
    throw new CountersignError("invalid_policy", failed.map(({ fault }) => fault).join("\n") || none);
  }

  if (adopted.some(isUnderProject)) {
    warn(`The gateway's entry belongs under this project in ${clientFile}. Other projects get none of its servers.`);
  }

  const key = String(place.at(-1));
  const written = dialect.write(gatewayLaunch(policyFile, reached, settings.holdMs));
  const entry = { ...(key === "servers" && { type: "stdio" }), ...JSON.parse(JSON.stringify(written)) };
  const existing = valueAt(data, [...place, OWN_ENTRY]);
  if (moves && existing !== undefined && !sameJson(existing as Json, entry)) {
    const message = `${clientFile} has another entry named "${OWN_ENTRY}", which is not replaced. Rename or remove it.`;
    throw new CountersignError("invalid_file", message);
  }
  const snippet = { [key]: { [OWN_ENTRY]: entry } };
  const [withValue, empty] = isToml(clientFile) ? [withTomlTable, ""] : [withJsonValue, "{}\n"];
  const snippetText = isToml(clientFile) ? withTomlTable("", [key, OWN_ENTRY], entry).trimEnd() : toJson(snippet, 2);
  const move = { servers: empty, client: moves ? withValue(text, [...place, OWN_ENTRY], entry) : text };
  for (const server of moves ? adopted : []) {
    move.servers = withValue(move.servers, [...server.place, server.name], server.entry as object);
    move.client = withValue(move.client, [...server.place, server.name], undefined);
  }

  for (const { file, place: list, names, advice, notice } of listChanges(clientFile, serverList, adopted)) {
    const isMade = moves && file === resolve(clientFile);
    if (isMade) move.client = withJsonValue(move.client, list, names);
    const warning = isMade ? notice : advice;
    if (warning) warn(warning);
  }

  const serverFile = resolve(moves ? movedFileOf(clientFile) : clientFile);
  const named = isWithin(folder, serverFile) ? relative(folder, serverFile) : serverFile;
  const draft = draftOf(reached, isAbsolute(named) ? named : `./${named}`, moves ? [] : failed.map(({ name }) => name));
  return { ...draft, failed, snippet, snippetText, move, clientText: text };
}

function entriesOf({ servers }: ServerFile): unknown[] {
  return servers.map(({ place, name, entry }) => [place, name, entry]);
}

export function changedMeanwhile(clientFile: string): CountersignError {
  const message = `${clientFile} changed while init ran, and is left as it is. Close the client, and run this again.`;
  return new CountersignError("invalid_file", message);
}

function gatewayLaunch(policyFile: string, reached: Survey["reached"], holdMs: number): GatewayLaunch {
  const longestMs = Math.max(...reached.map(({ spec }) => spec.timeoutMs ?? 0));
  return {
    command: process.execPath,
    args: [builtFile("cli/main.js"), "mcp", "--config", resolve(policyFile)],
    // The client fills these in, as it did for the servers themselves.
    variables: Object.fromEntries(reached.flatMap(({ spec }) => [...spec.variables])),
    timeoutMs: longestMs > MINUTE ? longestMs + holdMs : undefined,
  };
}

/** A list of servers in the client's settings, as it should be. The user gets `notice` if it is changed, or else `advice`. */
type ListChange = Omit<NameList, "allows"> & { advice: string; notice?: string };

/** What makes the gateway be on where its servers were, and off where they were not. */
function listChanges(clientFile: string, { data, switches }: ServerFile, adopted: ServerFile["servers"]): ListChange[] {
  const turningOn = switches.blocking(OWN_ENTRY).map(({ file, place, names, allows }) => {
    const step = allows ? `Add "${OWN_ENTRY}" to` : `Remove "${OWN_ENTRY}" from`;
    return {
      file,
      place,
      names: allows ? [...names, OWN_ENTRY] : names.filter((name) => !isSameName(name, OWN_ENTRY)),
      advice: `${file} keeps the client from starting the gateway. ${step} ${place.join(".") || "that file"}.`,
    };
  });
  const projects = valueAt(data, ["projects"]);
  if (!isObject(projects) || adopted.some(isUnderProject)) return turningOn;

  // Claude Code's other projects may have one of these servers off, and would get it back through the gateway.
  const turningOff = Object.keys(projects).flatMap((project): ListChange[] => {
    const place = ["projects", project, "disabledMcpServers"];
    const names = valueAt(data, place);
    if (!Array.isArray(names) || names.includes(OWN_ENTRY) || !adopted.some(({ name }) => names.includes(name)))
      return [];
    const why = `The project ${project} turns off a server that the gateway offers.`;
    const [advice, notice] = [`${why} Turn the gateway off there too.`, `${why} So the gateway is off there too.`];
    return [{ file: resolve(clientFile), place, names: [...names, OWN_ENTRY], advice, notice }];
  });
  return [...turningOn, ...turningOff];
}
