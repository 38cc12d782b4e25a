// Builds the JavaScript in dist/. Loading some 600 small modules one by one would be most of the time that a command
// or a program takes to start. The entries share their chunks, so each class exists once.
import { readdirSync, readFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { join, resolve } from "node:path";
import { build } from "rolldown";
import { esmExternalRequirePlugin } from "rolldown/plugins";
import manifest from "../package.json" with { type: "json" };

/** Packages that most starts load. The build holds a copy of each, and of what they import. */
const BUNDLED = [
  "@exodus/bytes",
  "@marcbachmann/cel-js",
  "@opentelemetry/api",
  "@valibot/to-json-schema",
  "ajv",
  "ajv-formats",
  "big.js",
  "canonicalize",
  "commander",
  "diff",
  "fastest-levenshtein",
  "jsonc-parser",
  "lru-cache",
  "picomatch",
  "re2js",
  "string-width",
  "yaml",
  "zod",
];

/** Inner modules that tests and benchmarks import in a process of their own. */
const INNER = ["gate/open", "policy/load", "store/sqlite/driver", "testing/scripted-model", "util/files/atomic"];

/** Each is one chunk, with all that it imports and that no earlier one holds. */
const GROUPS = ["client/index", "gate/index", "policy/yaml", "cli/commands/index"];

const exported = Object.values(manifest.exports).flatMap((target) =>
  typeof target === "string" ? [] : target.default.replace(/^\.\/dist\/|\.js$/g, ""),
);
const external = Object.keys({
  ...manifest.dependencies,
  ...manifest.optionalDependencies,
  ...manifest.peerDependencies,
})
  .filter((name) => !BUNDLED.includes(name))
  .map((name) => new RegExp(`^${name}(/|$)`));

/** The licence of each package that a chunk holds a copy of. */
function licences(moduleIds: string[]): string {
  const folders = moduleIds.flatMap((id) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
  const texts = [...new Set(folders)].sort().map((folder) => {
    const { name } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    if (!file) throw new Error(`${name} has no licence file.`);
    return `${name}\n\n${readFileSync(join(folder, file), "utf8").replaceAll("*/", "* /")}`;
  });
  return texts.length === 0 ? "" : `/*!\n${texts.join("\n\n")}\n*/`;
}

await build({
  input: Object.fromEntries([...exported, "cli/main", ...INNER].map((name) => [name, `src/${name}.ts`])),
  platform: "node",
  transform: { target: "es2023" },
  external,
  // Otherwise a CommonJS dependency gets `createRequire(import.meta.url)`, which fails in an application's own bundle.
  plugins: [esmExternalRequirePlugin({ external: [/^node:/, ...builtinModules] })],
  resolve: { mainFields: ["module", "main"] },
  output: {
    dir: "dist",
    chunkFileNames: "chunks/[name]-[hash].js",
    codeSplitting: {
      groups: GROUPS.map((name) => ({
        name: name.replace(/\/.*/, ""),
        test: (id) => id === resolve(`src/${name}.ts`),
      })),
    },
    polyfillRequire: false,
    comments: false,
    postFooter: ({ moduleIds }) => licences(moduleIds),
  },
});
