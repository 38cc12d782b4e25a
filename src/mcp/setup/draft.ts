import { stringify } from "yaml";
import type { Tier } from "../../core/action.js";
import { guessedPaths, likelyPaths, servedFolders } from "../likely-paths.js";
import { offeredName } from "../settings.js";
import { type Definition, hintsOf } from "../upstream/definitions.js";
import type { Surveyed } from "./survey.js";

export interface DraftTool {
  server: string;
  /** As it is offered. */
  name: string;
  tier: Tier;
  paths: string[];
  /** False where the paths may lie on another machine, so that they are only suggested. */
  checksPaths: boolean;
}

/** A first policy for these servers, with comments. `serverFile` is as the policy should name it. */
export function draftOf(
  servers: Surveyed[],
  serverFile: string,
  skip: string[],
): { policy: string; tools: DraftTool[] } {
  const names = servers.flatMap(({ definitions }) => definitions.map(({ tool }) => tool.name));
  const prefix = new Set(names).size < names.length;
  const workspace = new Set<string>();
  const tools = servers.flatMap(({ spec, definitions }) => {
    const folders = servedFolders(spec);
    return definitions.map(({ tool }): DraftTool => {
      const paths = likelyPaths(tool);
      if (paths.length > 0) for (const folder of folders) workspace.add(folder);
      const name = offeredName(spec.name, tool.name, { prefix });
      return {
        server: spec.name,
        name,
        tier: hintsOf(tool).tier,
        paths,
        checksPaths: guessedPaths(spec, tool).length > 0,
      };
    });
  });

  const example = inline(tools.find(({ tier }) => tier === 3)?.name ?? "send_email");
  const toolLines = servers.flatMap(({ spec: { name } }) => [
    `  # From ${inline(name)}`,
    ...tools.filter(({ server }) => server === name).map(toolLine),
  ]);
  const skipLines = `  # These could not be reached when this file was written.\n  skip: ${inline(skip)}\n`;
  const policy = `# Countersign's policy. A running gateway follows changes to it. To try a change, run: countersign check

# The servers, with their secrets, stay in this file.
mcpServers: ${inline(serverFile)}

# A local server's path arguments must lead into one of these folders. A relative path starts at the first.
# They are guessed from their names. To correct a guess, give the tool \`paths: [its, names]\`, or \`paths: []\`.
${workspace.size > 0 ? `workspace: ${inline([...workspace])}` : "# workspace: [./work]"}

# Tools that are not listed here are hidden and denied. Without a list, all are offered.
# allowlist: ["read_*", ${example}]

# Tier 1 reads, and tier 2 makes a local, reversible write: both run. Tier 3 is held for a person unless an allow rule
# matches. Tier 4 is always held. These tiers are the servers' own word, so look them over.
tools:
${toolLines.join("\n")}

# Conditions are CEL. Order is irrelevant: deny beats ask, and ask beats allow.
rules:
  # - { name: trusted, tool: ${example}, then: allow }

limits:
  - { name: runaway-loop, tool: "*", max: 600, per: session, window: 1m }

mcp:
  # How long a held call waits for a person before the model is told to come back.
  hold: 45s
  # With client, a client that can ask its user does so, for calls that any one person may approve.
  ask: ledger
  # Whether tools are named server__tool, as they must be when two servers share a name.
  prefix: ${prefix}
  # Whether a tool that has no tier above takes one from its annotations.
  hints: true
  # Prompts and resources do not go through the gate.
  prompts: false
  resources: false
${skip.length > 0 ? skipLines : ""}  # A tool that is new, or whose definition has changed, is held until you run: countersign pin
  pins:
${servers.flatMap(({ spec, definitions }) => pinLines(spec.name, definitions)).join("\n")}
`;
  return { policy, tools };
}

function toolLine({ name, tier, paths, checksPaths }: DraftTool): string {
  const start = `  ${inline(name)}: { tier: ${tier}`;
  if (paths.length === 0 || checksPaths) return `${start} }`;
  return `${start} } # If they are local files: paths: ${inline(paths)}`;
}

function pinLines(server: string, definitions: Definition[]): string[] {
  return [
    `    ${inline(server)}:`,
    ...definitions.map(({ tool, digest }) => `      ${inline(tool.name)}: ${inline(digest)}`),
  ];
}

/** YAML on one line, so that a name from a server can never start a line of its own. */
function inline(value: string | string[]): string {
  if (Array.isArray(value)) return `[${value.map(inline).join(", ")}]`;
  const isPlain = /^[\w./-]+$/.test(value) && stringify(value) === `${value}\n`;
  return isPlain ? value : JSON.stringify(value);
}
