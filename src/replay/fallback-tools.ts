import type { LoadedPolicy } from "../policy/load.js";
import { loadModuleTools } from "../policy/module.js";
import { outlineOf, type ToolOutline } from "./outlines.js";
import { readToolFiles } from "./tool-lists.js";

/** The tools for conversations that declare none: those of the files, else the policy's module, else nothing. */
export async function loadFallbackTools(
  loaded: LoadedPolicy,
  toolFiles: readonly string[],
  warn: (message: string) => void,
): Promise<ToolOutline[] | undefined> {
  if (toolFiles.length > 0) return readToolFiles(toolFiles, warn);
  return loaded.policy.data.module === undefined ? undefined : (await loadModuleTools(loaded)).map(outlineOf);
}
