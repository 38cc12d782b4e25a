// Builds the JavaScript in dist/. Loading some 600 small modules one by one would be most of the time that a command
// or a program takes to start. The entries share their chunks, so each class exists once.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { builtinModules } from "node:module";
import { basename, join, resolve } from "node:path";
import { build } from "rolldown";
import { esmExternalRequirePlugin } from "rolldown/plugins";
import manifest from "../package.json" with { type: "json" };
import { INBOX_BUILD } from "../src/server/inbox-build.js";

/**
 * The build holds a copy of each package that it imports from `devDependencies`, and of these too. They stay in
 * `dependencies` because the type declarations import them.
 */
const BUNDLED = ["lru-cache", "zod"];

/** Inner modules that tests and benchmarks import in a process of their own. */
const INNER = ["gate/open", "policy/load", "store/sqlite/driver", "testing/scripted-model", "util/files/atomic"];

/**
 * Each is one chunk, with all that it imports and that no earlier one holds. The command line is not among them: its
 * chunk would take in modules that the server shares, and so reach applications' bundles.
 */
const GROUPS = ["client/index", "gate/index", "policy/yaml"];

/** For each file in entries/, the module that it stands for. */
const ENTRIES = new Map([
  ...Object.values(manifest.exports).flatMap((target) =>
    typeof target === "string" ? [] : [[target.default, target.types.replace(/^\.\/dist\/|\.d\.ts$/g, "")] as const],
  ),
  [manifest.bin.countersign, "cli/main"],
]);

const external = Object.keys({
  ...manifest.dependencies,
  ...manifest.optionalDependencies,
  ...manifest.peerDependencies,
})
  .filter((name) => !BUNDLED.includes(name))
  .map((name) => new RegExp(`^${name}(/|$)`));

/** The licence of each package that a chunk holds a copy of. `charset` does not reach it, so quotes are made plain here. */
function licences(moduleIds: string[]): string {
  const folders = moduleIds.flatMap((id) => /^[^\0]*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(id)?.[0] ?? []);
  const texts = [...new Set(folders)].sort().map((folder) => {
    const { name } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((each) => /^licen[cs]e/i.test(each));
    const text = readFileSync(join(folder, file ?? "README.md"), "utf8");
    const licence = file ? text : /^#+ licen[cs]e\s+(.*)/ims.exec(text)?.[1];
    if (!licence) throw new Error(`${name} has no licence, in a file or at the end of its README.`);
    return `${name}\n\n${licence.replaceAll("*/", "* /").replace(/[“”]/g, '"')}`;
  });
  return texts.length === 0 ? "" : `/*!\n${texts.join("\n\n")}\n*/`;
}

/**
 * Node checks every imported name before it runs any code. An old Node lacks some names in these modules, so it would
 * stop with a syntax error before entries/check-node.js could say that it is too old.
 */
function withoutNamedImports(code: string): string {
  return code.replace(/^import \{(.*)\} from "node:(crypto|util)";$/gm, (_line, names: string, module: string) => {
    return `import node_${module} from "node:${module}"; const {${names.replaceAll(" as ", ": ")}} = node_${module};`;
  });
}

await build({
  input: {
    ...Object.fromEntries([...ENTRIES.values(), ...INNER].map((name) => [name, `src/${name}.ts`])),
    // The build's copy, for a test that counts its statements.
    pg: "pg",
  },
  platform: "node",
  // The store needs the driver that is written in JavaScript, whichever the application uses.
  transform: { target: "es2023", define: { "process.env.NODE_PG_FORCE_NATIVE": "false" } },
  external,
  plugins: [
    // Otherwise a CommonJS dependency gets `createRequire(import.meta.url)`, which fails in an application's own bundle.
    esmExternalRequirePlugin({ external: [/^node:/, ...builtinModules] }),
    { name: "old-node", renderChunk: withoutNamedImports },
    {
      name: "inbox",
      load: (id) =>
        id === resolve("src/server/inbox-build.ts")
          ? `export const INBOX_BUILD = ${JSON.stringify(INBOX_BUILD)};`
          : null,
    },
  ],
  resolve: { mainFields: ["module", "main"], alias: { "pg-native": false } },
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
    // One character past Latin-1 makes Node keep a whole file at two bytes a character, and read it more slowly.
    charset: "ascii",
    // Annotations such as `webpackIgnore` are for an application's own bundler.
    comments: { annotation: true, jsdoc: false, legal: false },
    postFooter: ({ moduleIds }) => licences(moduleIds),
  },
});

// Points the entries at the build. See entries/not-built.js.
mkdirSync("entries/built", { recursive: true });
for (const [entry, name] of ENTRIES) {
  writeFileSync(join("entries/built", basename(entry)), `export * from "../../dist/${name}.js";\n`);
}
writeFileSync("entries/package.json", JSON.stringify({ type: "module", imports: { "#*": "./built/*.js" } }));
