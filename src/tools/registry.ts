import { LRUCache } from "lru-cache";
import type { ScopeLevel } from "../core/action.js";
import { DEFAULT_TENANT } from "../core/principal.js";
import { CountersignError } from "../util/errors.js";
import { matcher } from "../util/globs.js";
import { isGlob } from "../util/text.js";
import { providerName } from "./declarations.js";
import type { GatedTool } from "./gated-tool.js";

/** Whose actions a tool serves. A session belongs to a tenant, `default` unless one is named. */
export interface ToolScope {
  tenant?: string;
  session?: string;
}

/** Bounds the memory of a gate whose sessions bring ever new names. */
const MOST_NAMES = 10_000;

/** A gate's tools, by scope. The narrowest scope that has a name wins. */
export class Registry {
  /** Each scope's tools, under their own names and their provider names. */
  readonly #scopes = new Map<string, Map<string, GatedTool>>();
  /** Names and globs that are known to be real. A tool's name outlasts its removal. */
  readonly #names = new LRUCache<string, true>({ maxSize: MOST_NAMES });

  #declared: { tools: GatedTool[]; remove(): void } | undefined;

  /** Replaces the tools that the policy declares. If a name is taken, it throws and keeps the old ones. */
  declare(tools: GatedTool[]): void {
    const before = this.#declared;
    before?.remove();
    try {
      const taken = tools.find(({ name }) => this.findAt(undefined, name, {}))?.name;
      if (taken !== undefined) {
        const message = `The policy declares the external tool "${taken}", and so does the code. Keep one of the two.`;
        throw new CountersignError("invalid_tool", message);
      }
      this.#declared = { tools, remove: this.add(tools, {}) };
    } catch (error) {
      if (before) before.remove = this.add(before.tools, {});
      throw error;
    }
  }

  /** Adds all of them or none. Returns a function that removes them. */
  add(tools: GatedTool[], scope: ToolScope): () => void {
    const [key = ""] = scopeKeys(scope);
    const named = new Map(this.#scopes.get(key));
    for (const tool of tools) {
      for (const name of new Set([tool.name, providerName(tool.name)])) {
        if (named.has(name)) throw new CountersignError("invalid_tool", `Two tools in one scope are named "${name}".`);
        named.set(name, tool);
      }
    }
    this.#put(key, named);
    this.noteNames(tools.map(({ name }) => name));
    const added = new Set(tools.map(({ definition }) => definition));
    return () => {
      this.#put(key, new Map([...(this.#scopes.get(key) ?? [])].filter(([, tool]) => !added.has(tool.definition))));
      added.clear();
    };
  }

  /** For tools that exist and may be added later, so that their names are not taken for misspellings meanwhile. */
  noteNames(names: readonly string[]): void {
    for (const name of names) this.#names.set(name, true, { size: 1 });
  }

  /** Whether the name or glob matches a tool that this gate has or has had, in any scope. */
  knows(pattern: string): boolean {
    if (this.#names.has(pattern)) return true;
    const isKnown = isGlob(pattern)
      ? this.names.some(matcher([pattern]))
      : [...this.#scopes.values()].some((named) => named.get(pattern)?.name === pattern);
    // Noted, so that the search is not made again at each call.
    if (isKnown) this.noteNames([pattern]);
    return isKnown;
  }

  get names(): string[] {
    return [...this.#names.keys()];
  }

  /** Those that have tools of their own. */
  get tenants(): string[] {
    return [...this.#scopes.keys()].flatMap((key) => key.split("\n")[0] || []);
  }

  replaceEach(replace: (tool: GatedTool) => GatedTool): void {
    for (const named of this.#scopes.values()) {
      const replacements = new Map([...new Set(named.values())].map((tool) => [tool, replace(tool)]));
      for (const [name, tool] of named) named.set(name, replacements.get(tool) ?? tool);
    }
  }

  find(name: string, scope: ToolScope): GatedTool | undefined {
    return this.findAt(this.levelOf(name, scope), name, scope);
  }

  /** The level of the narrowest scope that has this name. Undefined stands for the whole gate. */
  levelOf(name: string, scope: ToolScope): ScopeLevel | undefined {
    if (this.#scopes.size === Number(this.#scopes.has(""))) return undefined;
    return (["session", "tenant"] as const).find((level) => this.findAt(level, name, scope));
  }

  /** A stored action is run only by a tool of the level that it was proposed to. */
  findAt(level: ScopeLevel | undefined, name: string, { tenant, session }: ToolScope): GatedTool | undefined {
    const key = level ? scopeKeys({ tenant, session: level === "session" ? session : undefined })[0] : "";
    return this.#scopes.get(key ?? "")?.get(name);
  }

  visibleIn(scope: ToolScope): GatedTool[] {
    const widestFirst = scopeKeys(scope).toReversed();
    const tools = widestFirst.flatMap((key) => [...(this.#scopes.get(key)?.values() ?? [])]);
    return [...new Map(tools.map((tool) => [tool.name, tool])).values()];
  }

  get isEmpty(): boolean {
    return this.#scopes.size === 0;
  }

  #put(key: string, named: Map<string, GatedTool>): void {
    if (named.size === 0) this.#scopes.delete(key);
    else this.#scopes.set(key, named);
  }
}

/** Narrowest first. Ids hold no control characters, so a newline keeps them apart. */
function scopeKeys({ tenant, session }: ToolScope): string[] {
  if (session === undefined) return tenant === undefined ? [""] : [tenant, ""];
  const owner = tenant ?? DEFAULT_TENANT;
  return [`${owner}\n${session}`, owner, ""];
}
