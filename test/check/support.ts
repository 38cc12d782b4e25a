import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { checkPolicy } from "../../src/check/check.js";
import { loadPolicy } from "../../src/policy/load.js";
import { scratch } from "../support/gates.js";

export const object = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required });

/** Checks a policy, given as text or data, against tools given as `{ name: schema }`. Places lose their folder. */
export async function check(policy, schemas, { module, lint = false } = {}) {
  const folder = scratch();
  const save = (name, content) => {
    writeFileSync(join(folder, name), typeof content === "string" ? content : JSON.stringify(content));
    return join(folder, name);
  };
  const listed = Object.entries(schemas ?? {}).map(([name, inputSchema]) => ({ name, description: name, inputSchema }));
  const files = schemas ? [save("tools.json", listed)] : [];
  if (module) save("tools.mjs", module);
  const report = await checkPolicy(await loadPolicy(save("p.yaml", policy)), { files, lint });
  const short = (lines) => lines.map((line) => line.replace(join(folder, "p"), "p"));
  return { ...report, folder, problems: short(report.problems), warnings: short(report.warnings) };
}

/** The source of a module, in which `z` is zod. */
export const moduleOf = (tools) => `import { z } from ${JSON.stringify(ZOD)}; export default [${tools}];`;

const ZOD = join(import.meta.dirname, "../../node_modules/zod/index.js");
