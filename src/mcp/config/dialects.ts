import { z } from "zod";
import { SECOND } from "../../util/duration.js";
import { isObject } from "../../util/json.js";
import type { Variables } from "./variables.js";

/** What starts the gateway. */
export interface GatewayLaunch {
  command: string;
  args: string[];
  /** The variables that its servers ask for, each as the client's own file spells it. */
  variables: Record<string, string>;
  /** Set if the client must wait longer for a call than it would by default. */
  timeoutMs: number | undefined;
}

/** One client's way of writing a server. */
export interface Dialect {
  /** How a value names an environment variable. */
  variables: "braced" | "bare" | "opencode" | "none";
  /** The entry under the keys that most clients use. `parse` checks it against a schema of the client's own keys. */
  read(entry: Record<string, unknown>, parse: <T>(schema: z.ZodType<T>) => T, variables: Variables): object;
  write(launch: GatewayLaunch): object;
}

const seconds = z.coerce.number("must be a number of seconds").nullish();
const texts = z.record(z.string(), z.string("must be text"), "must be a map").nullish();

const common: Dialect = {
  variables: "braced",
  // Some clients count `timeout` in seconds, so one that would be under a second is ignored.
  read: (entry) => (Number(entry.timeout) < SECOND ? { ...entry, timeout: null } : entry),
  write: ({ command, args, variables, timeoutMs }) => ({
    command,
    args,
    env: unlessEmpty(variables),
    timeout: timeoutMs,
  }),
};

const LONGEST_ROO_TIMEOUT_SECONDS = 3600;

/** Roo Code, Cline and Kilo Code. */
const roo: Dialect = {
  variables: "braced",
  read: (entry, parse) => ({ ...entry, timeout: (parse(z.object({ timeout: seconds })).timeout ?? 0) * SECOND }),
  write: (launch) => ({
    ...common.write(launch),
    timeout: launch.timeoutMs && Math.min(inSeconds(launch.timeoutMs), LONGEST_ROO_TIMEOUT_SECONDS),
  }),
};

const codexKeys = z.object({
  env: z.record(z.string(), z.unknown(), "must be a map").nullish(),
  env_vars: z.array(z.union([z.string(), z.object({ name: z.string() })]), "must be a list of names").nullish(),
  bearer_token_env_var: z.string().nullish(),
  http_headers: texts,
  env_http_headers: texts,
  tool_timeout_sec: seconds,
  enabled_tools: z.array(z.string(), "must be a list of names").nullish(),
  disabled_tools: z.array(z.string(), "must be a list of names").nullish(),
});

const codex: Dialect = {
  variables: "none",
  read({ command, args, cwd, url }, parse, variables) {
    const own = parse(codexKeys);
    const names = (own.env_vars ?? []).map((each) => (typeof each === "string" ? each : each.name));
    const fromVariables = (pairs: [string, string][]): object =>
      Object.fromEntries(pairs.map(([key, name]) => [key, variables.optional(name) ?? null]));
    const token = own.bearer_token_env_var;
    return {
      command,
      args,
      cwd,
      url,
      env: { ...fromVariables(names.map((name) => [name, name])), ...own.env },
      headers: {
        ...fromVariables(Object.entries(own.env_http_headers ?? {})),
        ...own.http_headers,
        ...(token && { Authorization: `Bearer ${variables.required(token)}` }),
      },
      timeout: (own.tool_timeout_sec ?? 0) * SECOND,
      includeTools: own.enabled_tools,
      excludeTools: own.disabled_tools,
    };
  },
  write: ({ command, args, variables, timeoutMs }) => ({
    command,
    args,
    env_vars: unlessEmpty(Object.keys(variables)),
    // By default Codex waits less than the gateway waits for its servers.
    startup_timeout_sec: 30,
    tool_timeout_sec: timeoutMs && inSeconds(timeoutMs),
  }),
};

const opencodeKeys = z.object({
  command: z.array(z.unknown(), "must be a list").nullish(),
  environment: z.record(z.string(), z.unknown(), "must be a map").nullish(),
  timeout: z.coerce.number("must be a number of milliseconds").nullish(),
});

const opencode: Dialect = {
  variables: "opencode",
  read({ cwd, url, headers }, parse) {
    const { command: words, environment, timeout } = parse(opencodeKeys);
    const [command, ...args] = words ?? [];
    // opencode documents `timeout` as the wait for the list of tools, so a short one must not cut calls short.
    return {
      command,
      args,
      cwd,
      url,
      headers,
      env: environment,
      timeout: Number(timeout) > 60 * SECOND ? timeout : null,
    };
  },
  write: ({ command, args, variables, timeoutMs }) => ({
    type: "local",
    command: [command, ...args],
    environment: unlessEmpty(variables),
    timeout: timeoutMs ?? 60 * SECOND,
  }),
};

export const DIALECTS = { common, gemini: { ...common, variables: "bare" } as Dialect, roo, codex, opencode };

/** Whether the map under `mcp` lists servers. Gemini CLI and VS Code keep other things there. */
export function isOpencodeMap(map: Record<string, unknown>): boolean {
  return Object.values(map).some(
    (entry) => isObject(entry) && (entry.type === "local" || entry.type === "remote" || Array.isArray(entry.command)),
  );
}

function unlessEmpty<T extends object>(value: T): T | undefined {
  return Object.keys(value).length > 0 ? value : undefined;
}

function inSeconds(milliseconds: number): number {
  return Math.ceil(milliseconds / SECOND);
}
