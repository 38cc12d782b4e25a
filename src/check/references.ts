import type { Policy } from "../policy/compile.js";
import { placed } from "../policy/facts.js";
import { describeMisspelling, type NamedTool, namedTools } from "../policy/tool-names.js";
import { matcher } from "../util/globs.js";
import { didYouMean, isGlob } from "../util/text.js";
import { type Finding, someOf } from "./finding.js";
import type { Toolbox } from "./toolbox.js";

/** Names and globs that match no tool. A near miss disables its tool. Nothing can be said while some tools are unseen. */
export function unmatchedPatterns({ data, lookalikesOf }: Policy, { tools, isComplete }: Toolbox): Finding[] {
  if (!isComplete) return [];
  const names = tools.map(({ name }) => name);
  const isUnmatched = ({ pattern }: NamedTool): boolean => !names.some(matcher([pattern]));
  const slips = names.flatMap((tool) =>
    lookalikesOf(tool)
      .filter(isUnmatched)
      .map(({ path, pattern }): Finding => ({ level: "problem", path, message: describeMisspelling(pattern, tool) })),
  );
  const allowed = placed(["allowlist"], data.allowlist).map(([path, pattern]) => ({ path, pattern }));
  // The type check speaks of the names in expressions.
  const strays = [...allowed, ...namedTools(data).filter(({ isInExpression }) => !isInExpression)]
    .filter((named) => isUnmatched(named) && !slips.some(({ path }) => String(path) === String(named.path)))
    .map(({ path, pattern }): Finding => {
      const hint = isGlob(pattern) ? "" : didYouMean(pattern, names);
      return { level: "warning", path, message: `"${pattern}" matches no tool.${hint}` };
    });
  return [...slips, ...strays];
}

/** A released policy may define this name, so it loads. Its rules then cannot see the built-in. */
export function hiddenContext({ data }: Policy): Finding[] {
  if (!Object.hasOwn(data.define ?? {}, "context")) return [];
  const message = "this name is built in, and hides the application's context from rules. Rename it.";
  return [{ level: "warning", path: ["define", "context"], message }];
}

const LOST = { paths: "no path is checked", sensitive: "nothing is masked" };

/** Names under `paths` and `sensitive` that none of their entry's tools has. */
export function strayArguments({ data }: Policy, { tools, isComplete }: Toolbox): Finding[] {
  return Object.entries(data.tools ?? {}).flatMap(([pattern, settings]) => {
    const covers = matcher([pattern]);
    const covered = tools.filter(({ name }) => covers(name));
    if (covered.length === 0 || (isGlob(pattern) && !isComplete)) return [];
    const mayBeGiven = (name: string): boolean =>
      covered.some(({ input, args }) => [input, args].some((shape) => !shape || shape.mayHold(name, true)));
    return (["paths", "sensitive"] as const).flatMap((setting) =>
      placed(["tools", pattern, setting], settings?.[setting])
        .filter(([, name]) => !mayBeGiven(name))
        .map(([path, name]): Finding => {
          const hint = didYouMean(
            name,
            covered.flatMap(({ input }) => input?.keys() ?? []),
          );
          const where = someOf(covered.map((tool) => tool.name));
          return {
            level: "warning",
            path,
            message: `there is no argument "${name}" in ${where}, so ${LOST[setting]}.${hint}`,
          };
        }),
    );
  });
}
