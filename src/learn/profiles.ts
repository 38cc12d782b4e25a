import { LRUCache } from "lru-cache";
import { shapeOfArgs } from "../check/toolbox.js";
import type { Tier } from "../core/action.js";
import { applyPolicy } from "../gate/index.js";
import type { LoadedPolicy } from "../policy/load.js";
import { ANY_ARGUMENTS, type ToolOutline } from "../replay/outlines.js";
import { annotationsOf } from "../replay/tool-lists.js";
import { isStandardSchema } from "../schema/compile.js";
import type { Shape } from "../schema/shape.js";
import type { GatedTool } from "../tools/gated-tool.js";
import { ownValue } from "../util/json.js";
import type { Profile } from "./evidence.js";
import { guessTier } from "./tiers.js";
import { isInvisible } from "./words.js";

export type GatedProfile = Profile & { gated: GatedTool };

/** Nothing for a tool that the policy does not allow, or whose name a reader could not see. */
export type Profiler = (outline: ToolOutline, recordedTier?: Tier) => GatedProfile | undefined;

/** Each conversation may bring the same definitions again, so they are compiled once. */
export function profiler(loaded: LoadedPolicy, warn: (message: string) => void): Profiler {
  const { policy } = loaded;
  const compiled = new LRUCache<string, Pick<GatedProfile, "gated" | "shape">>({ max: 1000 });
  const compile = (outline: ToolOutline): Pick<GatedProfile, "gated" | "shape"> => {
    const key = JSON.stringify([outline.name, isStandardSchema(outline.input) || outline.input]);
    const known = compiled.get(key);
    if (known) return known;
    const gated = applyPolicy({ policy, source: loaded, location: "", warn }, { ...outline, execute() {} });
    let shape: Shape | undefined;
    const fresh = { gated, shape: () => (shape ??= outline.input === ANY_ARGUMENTS ? undefined : shapeOfArgs(gated)) };
    compiled.set(key, fresh);
    return fresh;
  };

  return (outline, recordedTier) => {
    const { name } = outline;
    if (!policy.allows(name) || isInvisible(name)) return undefined;
    const tool = { name, ...compile(outline) };
    const { tier, isTierDeclared } = tool.gated.settings;
    if (isTierDeclared || ownValue(policy.data.tools ?? {}, name)?.tier) return { ...tool, tier };
    if (outline.hints?.tier) return { ...tool, tier, grounds: "its hints" };
    // Tier 4 is also what the ledger records for a tool that has none.
    if (recordedTier && recordedTier < 4) return { ...tool, tier: recordedTier, grounds: "the tier in the ledger" };
    return { ...tool, ...guessTier(name, annotationsOf(outline)) };
  };
}
