import { statSync } from "node:fs";
import { resolve } from "node:path";
import { parseEnv } from "node:util";
import { z } from "zod";
import { LONGEST_TIMER_MS } from "../../util/duration.js";
import { CountersignError, messageOf } from "../../util/errors.js";
import { readText } from "../../util/files/encoding.js";
import { isObject } from "../../util/json.js";
import { oneOf, parseInput } from "../../util/problems.js";
import { aboutServer } from "../settings.js";
import type { ListedServer } from "./server-list.js";
import { Variables } from "./variables.js";

export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd: string;
}

export interface Address {
  url: URL;
  headers: Record<string, string>;
}

/** One server, ready to be reached. It holds secrets, so no part of it but the name goes into a message. */
export interface ServerSpec {
  name: string;
  target: Program | Address;
  timeoutMs: number | undefined;
  /** Whether the client's own file lets this tool through. */
  includes(tool: string): boolean;
  variables: Variables["used"];
}

const word = z.union([z.string(), z.number(), z.boolean()], "must be text").transform(String);
const values = z.record(z.string(), word.nullable()).nullish();
const names = z.array(z.string(), "must be a list of names").nullish();

// Clients add keys of their own, so unknown ones pass.
export const entrySchema = z.object(
  {
    type: oneOf(["stdio", "http", "streamable-http", "streamableHttp", "streamable_http", "sse", "ws"]).nullish(),
    command: z.string().nullish(),
    args: z.array(word, "must be a list").nullish(),
    env: values,
    envFile: z.string().nullish(),
    cwd: z.string().nullish(),
    url: z.string().nullish(),
    httpUrl: z.string().nullish(),
    serverUrl: z.string().nullish(),
    headers: values,
    timeout: z.coerce.number("must be a number of milliseconds").nullish(),
    includeTools: names,
    excludeTools: names,
    enabledTools: names,
    disabledTools: names,
  },
  "it must be an object with a command or a url",
);

type Entry = z.infer<typeof entrySchema>;

/**
 * Checks an entry and fills in its variables. Throws `invalid_policy`, naming the server. `variables` learns of the
 * entry's files even then.
 */
export async function specOf(
  server: ListedServer,
  environment = process.env,
  variables = new Variables(server, environment),
): Promise<ServerSpec> {
  const { name, folder, dialect, entry: written } = server;
  const parse = <T>(schema: z.ZodType<T>, given = written): T =>
    parseInput(schema, given, aboutServer(name), "invalid_policy");
  const namedFile = isObject(written) && typeof written.envFile === "string" && written.envFile;
  const envFile = namedFile ? resolve(folder, variables.inWord(namedFile)) : undefined;
  if (envFile) variables.files.push(envFile);
  const entry = parse(entrySchema, isObject(written) ? dialect.read(written, parse, variables) : written);
  try {
    if (entry.type === "sse" || entry.type === "ws") {
      throw new Error(`uses "${entry.type}". The gateway speaks stdio and Streamable HTTP.`);
    }
    const target = entry.command
      ? await programOf({ ...entry, envFile }, folder, variables)
      : addressOf(entry, variables);
    const { timeout, includeTools, enabledTools, excludeTools, disabledTools } = entry;
    const off = [excludeTools, disabledTools].flatMap((list) => list ?? []);
    return {
      name,
      target,
      timeoutMs: timeout && timeout > 0 ? Math.min(timeout, LONGEST_TIMER_MS) : undefined,
      includes: (tool) =>
        !server.turnsOff?.(tool) &&
        [includeTools, enabledTools].every((list) => list?.includes(tool) ?? true) &&
        !off.some((name) => (name.endsWith("*") ? tool.startsWith(name.slice(0, -1)) : name === tool)),
      variables: variables.used,
    };
  } catch (error) {
    const joint = error instanceof CountersignError ? ": " : " ";
    throw new CountersignError("invalid_policy", aboutServer(name) + joint + messageOf(error));
  }
}

async function programOf(entry: Entry, folder: string, variables: Variables): Promise<Program> {
  const command = variables.inWord(entry.command ?? "");
  const args = (entry.args ?? []).map((arg) => variables.inWord(arg));
  const env = expandAll(entry.env, variables);
  const cwd = resolve(folder, variables.inWord(entry.cwd ?? "."));
  const { envFile } = entry;
  requireSet(variables);
  if ([command, ...args, ...Object.entries(env).flat()].some((text) => text.includes("\0"))) {
    throw new Error("has a NUL character in its command, args or env.");
  }
  if (!statSync(cwd, { throwIfNoEntry: false })?.isDirectory()) throw new Error(`has a cwd that is no folder: ${cwd}.`);
  const fromFile = envFile ? parseEnv(await readText(envFile, 1024 * 1024, "invalid_policy")) : {};
  return { command, args, cwd, env: { ...(fromFile as Program["env"]), ...env } };
}

function addressOf(entry: Entry, variables: Variables): Address {
  const written = entry.httpUrl ?? entry.url ?? entry.serverUrl;
  if (!written) throw new Error('needs a "command" or a "url".');
  const text = variables.inWord(written);
  const headers = expandAll(entry.headers, variables);
  requireSet(variables);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error("has a url that does not start with http:// or https://.");
  if (url.username || url.password) throw new Error("has a password in its url. Use an Authorization header.");
  for (const header of Object.entries(headers)) {
    try {
      new Headers([header]);
    } catch {
      throw new Error(`has a header, "${header[0]}", with a character that HTTP does not allow.`);
    }
  }
  return { url, headers };
}

function expandAll(given: Entry["env"], variables: Variables): Record<string, string> {
  return Object.fromEntries(
    Object.entries(given ?? {}).flatMap(([key, value]) => (value === null ? [] : [[key, variables.inValue(value)]])),
  );
}

function requireSet({ unset, used }: Variables): void {
  if (unset.size === 0) return;
  const [noun, verb] = unset.size === 1 ? ["variable", "is"] : ["variables", "are"];
  const prompts = [...unset].filter((name) => used.get(name)?.startsWith("${input:"));
  const why = prompts.map((name) => ` Outside the client, ${name} answers ${used.get(name)}.`).join("");
  throw new Error(`needs the environment ${noun} ${[...unset].join(", ")}, which ${verb} not set.${why}`);
}
