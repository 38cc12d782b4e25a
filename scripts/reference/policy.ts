import { z } from "zod";
import { entrySchema } from "../../src/mcp/config/server-spec.js";
import { editorSchemaText } from "../../src/policy/editor-schema.js";
import { conditionBlocks } from "./conditions.js";
import { type Field, fieldsOf, listFields, type Schema, typeOf } from "./fields.js";
import { type Block, linkTo, page, paragraph } from "./markdown.js";

/** The policy's schema leaves a server's entry open, since the entry may as well be in a client's file. */
const SERVER_KEYS: Record<keyof typeof entrySchema.shape, string> = {
  type: "It may be left out. `sse` and `ws` are refused.",
  command: "A program that speaks MCP on stdio.",
  args: "Its arguments.",
  env: `Its environment variables. Of the gateway's own it gets \`PATH\`, \`HOME\` and those for proxies, certificates,
    locale, temporary folders and tool chains. Name any other here.`,
  envFile: "A file of more variables.",
  cwd: `Where it starts. Default: the folder of the client's file, or the one above \`.cursor\` and its like. For a
    user-wide file such as \`~/.claude.json\`, the policy's folder.`,
  url: "A server on Streamable HTTP.",
  httpUrl: "The same as `url`.",
  serverUrl: "The same as `url`.",
  headers: "Sent with each request to it.",
  timeout:
    "The default `timeout` of its tools, in milliseconds. Under 1000 it is ignored. Roo Code and Cline count seconds.",
  includeTools: "Only these of its tools exist.",
  excludeTools: "These of its tools do not exist.",
  enabledTools: "The same as `includeTools`.",
  disabledTools: "The same as `excludeTools`.",
};

const SERVER_VARIABLES = `An entry with \`disabled: true\` or \`enabled: false\` is skipped, and so is what the client's
  own settings turn off: Gemini CLI's \`mcp.allowed\` and \`mcp.excluded\`, and Claude Code's \`disabledMcpServers\`,
  \`disabledMcpjsonServers\` and \`permissions.deny\`, and opencode's \`tools\` and \`permission\`. The files of Codex
  and opencode are read by those clients' own keys and rules for variables. In any other, \`\${NAME}\` or
  \`\${env:NAME}\` is an environment variable, which must be set, and \`\${NAME:-default}\` has a default. \`$NAME\` works
  as the last word in \`env\` or \`headers\`, and anywhere in Gemini CLI's file. \`\${input:api-key}\` is read from
  \`API_KEY\`. \`\${workspaceFolder}\` is where programs start, and \`\${userHome}\` is the home folder.`;

export function policyPage(): string {
  const keys = fieldsOf(JSON.parse(editorSchemaText()));
  return page("Policy", [
    paragraph(`The keys of \`countersign.yaml\`, and what its ${linkTo("Conditions")} may use. The file is YAML or JSON
      of at most 1 MiB. Every top-level key is optional, and an unknown key is an error. Relative paths start at the
      file's folder, and in \`store\` and \`workspace\`, \`~\` is the home folder.`),
    paragraph(`A **duration** has a unit: \`500ms\`, \`45s\`, \`1h30m\`, \`7d\`. A **glob** is a tool's name, in which
      \`*\`, \`?\`, \`[abc]\` and \`{get,list}\` may stand. It is case-sensitive, and cannot be negated. An
      **expression** is CEL, the Common Expression Language.`),
    paragraph(`Keys: ${keys.map(({ name }) => linkTo(name)).join(", ")}.`),
    ...keys.flatMap(describeKey),
    ...conditionBlocks(),
  ]);
}

function describeKey({ name, schema }: Field): Block[] {
  requireDescriptions(schema, name);
  const blocks = [`## ${name}`, paragraph(`Type: ${typeOf(schema)}. ${schema.description}`), listFields(schema)];
  return name === "mcpServers" ? [...blocks, listFields(serverSchema()), paragraph(SERVER_VARIABLES)] : blocks;
}

function requireDescriptions(schema: Schema, path: string): void {
  if (!schema.description) throw new Error(`Describe the key ${path} in src/policy/key-descriptions.ts.`);
  for (const field of fieldsOf(schema)) requireDescriptions(field.schema, `${path}.${field.name}`);
}

function serverSchema(): Schema {
  const schema = z.toJSONSchema(entrySchema, { io: "output", unrepresentable: "any" });
  for (const field of fieldsOf(schema)) field.schema.description = SERVER_KEYS[field.name as keyof typeof SERVER_KEYS];
  return schema;
}
