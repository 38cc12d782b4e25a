import { mkdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { CLI, startProcess } from "../support/cli.js";
import { scratch } from "../support/gates.js";
import { ROOT } from "../support/shared.js";

const ID = /act_[0-9a-z]+/g;

/** A pattern for output that differs from the page's only in ids, times, digests and lines given as `...`. */
function patternOf(output) {
  const pattern = output
    .replace(/[.*+?^${}()|[\]\\]/g, "\\$&")
    .replace(/^(\\\.){3}\n/gm, "[^]*")
    .replace(ID, ID.source)
    .replace(/\d{4}-\d\d-\d\dT\S+Z/g, "\\S+Z")
    .replace(/[0-9a-f]{64}/g, "[0-9a-f]{64}");
  return new RegExp(`^${pattern}$`);
}

test.each(["docs/command-line.md", "docs/audit.md", "docs/changing-a-policy.md"])(
  "the examples in %s print what the page shows",
  async (path) => {
    const cwd = scratch();
    mkdirSync(join(cwd, "node_modules"));
    symlinkSync(ROOT, join(cwd, "node_modules/countersign"));
    symlinkSync(join(ROOT, "node_modules/zod"), join(cwd, "node_modules/zod"));
    writeFileSync(join(cwd, "package.json"), "{}");
    const env = { NODE: process.execPath, CLI };
    const prelude = 'exec 2>&1; node() { "$NODE" "$@"; }; countersign() { node "$CLI" "$@"; };';

    const realIds = new Map();
    let commands = 0;
    const page = readFileSync(join(ROOT, path), "utf8");
    for (const [, language, block] of page.matchAll(/^```(\w+)\n(.*?)^```/gms)) {
      if (language !== "console") {
        const file = /^(?:#|\/\/) (\S+)\n/.exec(block)?.[1];
        if (file) writeFileSync(join(cwd, file), block);
        continue;
      }
      for (const [, command, output] of block.matchAll(/^\$ (.*)\n((?:(?!\$ ).*\n)*)/gm)) {
        const line = command.replace(ID, (id) => realIds.get(id));
        const { stdout } = await startProcess("sh", ["-c", `${prelude} ${line}`], { cwd, env }).done;
        expect(stdout, command).toMatch(patternOf(output));
        const printed = stdout.match(ID) ?? [];
        for (const [index, id] of (output.match(ID) ?? []).entries()) {
          if (!realIds.has(id)) realIds.set(id, printed[index]);
        }
        commands += 1;
      }
    }
    expect(commands).toBe(page.match(/^\$ /gm).length);
  },
);
