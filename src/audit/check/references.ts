import type { Path } from "../../core/json.js";
import { didYouMean, isGlob } from "../../core/text.js";
import type { Policy } from "../../policy/compile.js";
import { factSources } from "../../policy/facts.js";
import { matcher } from "../../policy/globs.js";
import { type Finding, someOf } from "./finding.js";
import type { Toolbox } from "./toolbox.js";

/** Each of the things that a key holds, with its place, whether the key holds one or a list. */
function placed<Item>(path: Path, given: Item | Item[] | undefined): [Path, Item][] {
  if (given === undefined) return [];
  return Array.isArray(given) ? given.map((item, index) => [[...path, index], item]) : [[path, given]];
}

/** Names and globs that match no tool. Nothing can be said while some tools are unseen. */
export function unmatchedPatterns({ data }: Policy, { tools, isComplete }: Toolbox): Finding[] {
  if (!isComplete) return [];
  const names = tools.map(({ name }) => name);
  const patterns = [
    ...placed(["allowlist"], data.allowlist),
    ...Object.keys(data.tools ?? {}).flatMap((pattern) => placed(["tools", pattern], pattern)),
    ...factSources(data.facts).flatMap(({ path, source }) => placed([...path, "from"], source.from)),
    ...(["rules", "limits"] as const).flatMap((section) =>
      (data[section] ?? []).flatMap(({ tool }, index) => placed([section, index, "tool"], tool)),
    ),
  ];
  return patterns
    .filter(([, pattern]) => !names.some(matcher([pattern])))
    .map(([path, pattern]) => {
      const hint = isGlob(pattern) ? "" : didYouMean(pattern, names);
      return { level: "warning", path, message: `"${pattern}" matches no tool.${hint}` };
    });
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
