import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { isMap, isNode, parseDocument, stringify } from "yaml";
import type { LoadedPolicy } from "../../policy/load.js";
import { resolveSettings } from "../../tools/settings.js";
import { CountersignError } from "../../util/errors.js";
import { didYouMean } from "../../util/text.js";
import { listServers } from "../config/server-list.js";
import { guessedPaths, likelyPaths } from "../likely-paths.js";
import { offeredName, settingsOf } from "../settings.js";
import { withJsonValue } from "./files.js";
import { type Survey, survey } from "./survey.js";

/** Each definition's digest, by server and tool. */
type Pins = Record<string, Record<string, string>>;

export interface PinChange {
  server: string;
  /** As it is offered. */
  tool: string;
  change: "new" | "changed" | "removed";
  definition?: McpTool;
  /** Arguments that look like paths, and that the policy does not check. */
  uncheckedPaths?: string[];
}

export interface Repinning {
  changes: PinChange[];
  /** The policy's pins with those changes. A server that was not reached keeps its own. */
  pins: Pins;
  failed: Survey["failed"];
}

/** Compares the servers' tools with the policy's pins. `only` names tools or servers, and is empty for all. */
export async function comparePins(
  loaded: LoadedPolicy,
  only: string[],
  warn: (message: string) => void,
): Promise<Repinning> {
  const { policy } = loaded;
  const settings = settingsOf(policy);
  const { reached, failed } = await survey(await listServers(loaded), settings, warn);
  const pinned = Object.entries(policy.data.mcp?.pins ?? {});
  const pins = new Map(pinned.map(([server, own]) => [server, new Map(Object.entries(own ?? {}))]));
  const known = failed.map(({ name }) => name);
  const changes: PinChange[] = [];
  for (const { spec, definitions } of reached) {
    const server = spec.name;
    const own = pins.get(server) ?? new Map<string, string>();
    pins.set(server, own);
    known.push(server);
    for (const name of new Set([...definitions.map(({ tool }) => tool.name), ...own.keys()])) {
      const tool = offeredName(server, name, settings);
      const now = definitions.find((each) => each.tool.name === name);
      known.push(tool);
      if (now?.digest === own.get(name) || (only.length > 0 && !only.includes(tool) && !only.includes(server)))
        continue;
      if (!now) {
        changes.push({ server, tool, change: "removed" });
        own.delete(name);
        continue;
      }
      const { paths } = resolveSettings({ hints: { paths: guessedPaths(spec, now.tool) } }, policy.settingsFor(tool));
      const uncheckedPaths = likelyPaths(now.tool).filter((path) => !paths?.includes(path));
      changes.push({ server, tool, change: own.has(name) ? "changed" : "new", definition: now.tool, uncheckedPaths });
      own.set(name, now.digest);
    }
  }
  const stray = only.find((name) => !known.includes(name));
  if (stray !== undefined && failed.length === 0) {
    throw new CountersignError("invalid_usage", `No server or tool is named "${stray}".${didYouMean(stray, known)}`);
  }
  return {
    changes,
    failed,
    pins: Object.fromEntries([...pins].map(([server, own]) => [server, Object.fromEntries(own)])),
  };
}

/** A policy's text with these pins. Its comments stay. */
export function withPins(text: string, { data }: LoadedPolicy["policy"], pins: Pins): string {
  if (/^\s*(\{\s*["}/]|\/)/.test(text)) {
    return data.mcp ? withJsonValue(text, ["mcp", "pins"], pins) : withJsonValue(text, ["mcp"], { pins });
  }
  const document = parseDocument(text);
  const section = document.get("mcp", true);
  const old = isMap(section) && !section.flow ? section.items.find(({ key }) => String(key) === "pins") : undefined;
  const [start, end] = [isNode(old?.key) && old.key.range?.[0], isNode(old?.value) && old.value.range?.[1]];
  if (start && end) {
    // Printing the whole document again would change the spacing of every other line.
    const indent = " ".repeat(start - text.lastIndexOf("\n", start) - 1);
    const block = stringify({ pins }, { lineWidth: 0 }).trimEnd().replaceAll("\n", `\n${indent}`);
    return text.slice(0, start) + block + text.slice(text.slice(0, end).trimEnd().length);
  }
  if (!isMap(section)) {
    const commentBefore = isNode(section) ? section.comment : undefined;
    document.set("mcp", Object.assign(document.createNode({ ...data.mcp }), { commentBefore }));
  }
  document.setIn(["mcp", "pins"], document.createNode(pins));
  return document.toString({ lineWidth: 0 });
}
