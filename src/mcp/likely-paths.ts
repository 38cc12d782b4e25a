import { statSync } from "node:fs";
import { basename } from "node:path";
import type { Tool as McpTool } from "@modelcontextprotocol/client";
import type { Policy } from "../policy/compile.js";
import { targetOf } from "../schema/references.js";
import { GUESSED_PLACES, type Hints } from "../tools/settings.js";
import { resolveFrom } from "../util/files/paths.js";
import { isObject, type JsonObject } from "../util/json.js";
import type { ServerSpec } from "./config/server-spec.js";

const PATH_NAME = /(^|_)(path|file|file_?name|filepath|dir|workdir|directory|directorie|folder|cwd)s?$/;
const OTHER_PATH = /(^|_)(json|x|url|api|key|field|cookie|request|remote|import)_(path|file|dir|folder)/;
/** These name a path only in a tool that speaks of files. */
const END_NAME = /^(source|destination|src|dest|dst|target)s?$/;
const WORKING_FOLDER = /^(cwd|workdir|(repo|repository|project|workspace|working)_(path|dir|directory|folder))$/;
/** Words in an argument's name or description that settle where it leads. The first kind wins. */
const SAYS_LOCAL = /\b(local|on disk|file ?system|absolute (file )?paths?)\b/i;
const SAYS_ELSEWHERE =
  /\b((url|uri|api|request|endpoint|route) path|path (part|portion) of|cookies?|selector|remote|vault|dropbox|onedrive|mailbox|(in|inside|within) the (bucket|container|sandbox))\b/i;
/** Arguments that, together, address a hosted repository or an HTTP request. */
const HOSTED_BY = [
  ["owner", "repo"],
  ["project_id", "ref"],
  ["project_id", "branch"],
  ["repo_slug"],
  ["method", "path"],
];
/** Programs whose server has another file system. */
const BRIDGE = /^(docker|podman|ssh|kubectl|wsl|mcp-remote|mcp-proxy|supergateway)(@.*|\.exe|\.cmd)?$/;
/** After one of these comes the server's own code or state, not a folder that it serves. */
const LAUNCHER_FLAG = /^--(directory|project|prefix|from|cwd|(user-data|cache|output)-dir)$/;
const DEEPEST = 4;

/** What the gate assumes of a tool's path arguments until the policy says otherwise. */
export function pathHints(spec: ServerSpec, tool: McpTool, policy: () => Pick<Policy, "data">): Hints {
  const paths = guessedPaths(spec, tool);
  if (paths.length === 0 || !("cwd" in spec.target)) return {};
  const served = servedFolders(spec);
  const ownFolders = served.length > 0 ? served : [spec.target.cwd];
  // A policy that says nothing of a workspace leaves a server the folders that it was given.
  const roots = (): string[] | undefined => {
    const { workspace, mode } = policy().data;
    return workspace === undefined && mode !== "workspace" ? ownFolders : undefined;
  };
  const hasWorkingFolder = paths.some((path) => WORKING_FOLDER.test(snakeCase(path)));
  return { paths, [GUESSED_PLACES]: { roots, hasWorkingFolder } };
}

/** The likely paths of a server that shares this machine's files. Any other has none. */
export function guessedPaths(spec: ServerSpec, tool: McpTool): string[] {
  const { target } = spec;
  if (!("command" in target)) return [];
  const isBridged = [target.command, ...target.args].some((word) => BRIDGE.test(basename(word)));
  return isBridged && servedFolders(spec).length === 0 ? [] : likelyPaths(tool);
}

/** The arguments whose names suggest file paths, as dotted paths, without those that plainly lead elsewhere. */
export function likelyPaths({ name, description = "", inputSchema }: McpTool): string[] {
  const isAboutFiles = /file|director|folder/i.test(`${name} ${description}`);
  const names = Object.keys(inputSchema.properties ?? {}).map(snakeCase);
  const isHosted = HOSTED_BY.some((group) => group.every((each) => names.includes(each)));
  const isLocalPath = (word: string, about: string): boolean => {
    const isNamedSo = (PATH_NAME.test(word) && !OTHER_PATH.test(word)) || (isAboutFiles && END_NAME.test(word));
    const saysLocal = SAYS_LOCAL.test(`${word.replaceAll("_", " ")} ${about}`);
    return isNamedSo && (saysLocal || !(isHosted || SAYS_ELSEWHERE.test(about)));
  };
  // `within` holds the schemas on the way here, since a reference may lead back to one.
  const walk = (schema: unknown, place: string[], said: string, within: unknown[]): string[] => {
    if (!isObject(schema) || place.length > DEEPEST || within.includes(schema)) return [];
    const about = `${said} ${schema.description ?? ""}`;
    const isText = [schema.type].flat().includes("string") && !schema.enum && schema.format !== "uri";
    if (isText && isLocalPath(snakeCase(place.at(-1) ?? ""), about)) return [place.join(".")];
    const referred =
      typeof schema.$ref === "string"
        ? targetOf(schema.$ref, schema as JsonObject, inputSchema as JsonObject)
        : undefined;
    const forms = [schema.items, schema.anyOf, schema.oneOf, schema.allOf, referred].flat();
    const fields = Object.entries(isObject(schema.properties) ? schema.properties : {});
    return [
      ...forms.flatMap((form) => walk(form, place, about, [...within, schema])),
      ...fields.flatMap(([key, field]) => walk(field, [...place, key], "", [...within, schema])),
    ];
  };
  return [...new Set(walk(inputSchema, [], "", []))];
}

function snakeCase(name: string): string {
  return name.replace(/(?<=[a-z])(?=[A-Z])|-/g, "_").toLowerCase();
}

/** The folders on a program's command line. */
export function servedFolders({ target }: ServerSpec): string[] {
  if (!("args" in target)) return [];
  return target.args.flatMap((arg, index) => {
    const [, flag = target.args[index - 1] ?? "", value = arg] = /^(--[\w-]+)=(.*)$/.exec(arg) ?? [];
    const path = resolveFrom(target.cwd, value);
    return value !== "" && !LAUNCHER_FLAG.test(flag) && isFolder(path) ? path : [];
  });
}

function isFolder(path: string): boolean {
  try {
    return statSync(path).isDirectory();
  } catch {
    return false;
  }
}
