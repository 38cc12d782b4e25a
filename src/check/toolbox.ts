import { applyPolicy } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { loadModuleTools } from "../policy/module.js";
import { outlineOf, type ToolOutline } from "../replay/outlines.js";
import { readToolFiles } from "../replay/tool-lists.js";
import { compileSchema } from "../schema/compile.js";
import type { Shape } from "../schema/shape.js";
import type { GatedTool } from "../tools/gated-tool.js";
import { Registry } from "../tools/registry.js";
import type { ResolvedSettings } from "../tools/settings.js";
import { messageOf } from "../util/errors.js";
import type { Finding } from "./finding.js";

/** What a check knows of a tool. Nothing in it can run the tool. */
export interface KnownTool {
  name: string;
  outline: ToolOutline;
  settings: ResolvedSettings;
  /** What a model may send, what rules then see, and what the tool answers. Absent where there is no such schema. */
  input?: Shape;
  args?: Shape;
  result?: Shape;
  /** Known only for the module's tools. */
  has?: Record<"preview" | "reconcile", boolean>;
}

export interface Toolbox {
  tools: KnownTool[];
  /** Whether these are all the tools that the policy will meet, as far as it says. */
  isComplete: boolean;
  findings: Finding[];
}

export interface ToolSources {
  /** Lists of tools. The module's and the servers' own definitions come first. */
  files: readonly string[];
  /** Whether the policy's MCP servers are started to list their tools. Otherwise those stay unknown. */
  servers?: boolean;
}

/** Gathers the tools, and does to them what a gate would, up to their first call. */
export async function loadToolbox(loaded: LoadedPolicy, { files, servers }: ToolSources): Promise<Toolbox> {
  const { policy } = loaded;
  const findings: Finding[] = [];
  const warn = (message: string): void => void findings.push({ level: "warning", message });
  const inModule = await loadModuleTools(loaded);
  const inCode = [...inModule, ...policy.externalTools];
  const listed = await readToolFiles(files, warn);
  const { module, mcpServers } = policy.data;
  const served =
    mcpServers && servers
      ? await (await import("./served-tools.js")).servedTools(loaded, inModule, warn)
      : { tools: [], areAll: !mcpServers };
  const taken = new Set([...inCode, ...served.tools].map(({ name }) => name));
  const outlines = [...inCode.map(outlineOf), ...served.tools, ...listed.filter(({ name }) => !taken.has(name))];

  const registry = new Registry();
  const tools = outlines.flatMap((outline, index): KnownTool[] => {
    const code = inCode[index];
    const said: string[] = [];
    const setup = { policy, source: loaded, location: "", warn: (message: string) => said.push(message) };
    const tool = applyPolicy(setup, code ?? { ...outline, execute() {} });
    const compiled = tool.compile();
    for (const message of said) findings.push({ level: message === compiled.fault ? "problem" : "warning", message });
    try {
      registry.add([tool], {});
    } catch (error) {
      findings.push({ level: "problem", message: messageOf(error) });
      return [];
    }
    // A tool that the policy declares can have no functions, so it is not asked for any.
    const has = inModule[index] &&
      code && { preview: code.preview !== undefined, reconcile: code.reconcile !== undefined };
    const known = { name: outline.name, outline, settings: tool.settings, has };
    if (compiled.fault !== undefined) return [known];
    return [{ ...known, input: compiled.reader.schema.shape, args: shapeOfArgs(tool), result: compiled.output?.shape }];
  });
  return { tools, isComplete: served.areAll && (module !== undefined || tools.length > 0), findings };
}

/** What rules see: for a Standard Schema, what it gives after its defaults and transforms. Nothing for a disabled tool. */
export function shapeOfArgs(tool: GatedTool): Shape | undefined {
  const compiled = tool.compile();
  if (compiled.fault !== undefined) return undefined;
  const { shape, standard } = compiled.reader.schema;
  return standard ? compileSchema(tool.definition.input, "output").shape : shape;
}
