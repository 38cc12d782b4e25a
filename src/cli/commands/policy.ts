import { servicesOf } from "../../gate/index.js";
import { type Context, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withExistingLedger } from "../ledger.js";
import { note, print, printJson } from "../output/print.js";
import { formatTable } from "../output/table.js";

const COLUMNS = ["FIRST USED", "NAME", "VERSION", "ENFORCED", "DIGEST"].map((title) => ({ title }));

const policies = () => import("../../audit/policies.js");

export function addPolicy(program: Program): void {
  program
    .command("policy")
    .description("print a policy that judged the ledger's actions, or list them all")
    .argument("[version-or-digest]", "its version, or its digest: the first 8 characters will do")
    .notes(
      "It prints what decides calls, without comments, `store`, `mcpServers`, `webhooks` or `tests`. If two policies " +
        "have one version, it lists their digests and exits 2. --json prints `{ digest, name, version, enforce, " +
        "firstUsedAt, policy }`, or `{ policies }`.",
    )
    .action(withContext((context, wanted?: string) => (wanted === undefined ? list(context) : show(context, wanted))));
}

async function list(context: Context): Promise<void> {
  const { usedPolicies } = await policies();
  const used = await withExistingLedger(context, "read", (gate) => usedPolicies(servicesOf(gate)));
  if (context.json) return printJson({ policies: used });
  if (used.length === 0) return note("No policy has been used yet.");
  const rows = used.map(({ firstUsedAt = "", name, version = "", enforce, digest }) => [
    firstUsedAt,
    name,
    version,
    enforce ? "yes" : "no",
    digest.slice(0, 12),
  ]);
  await print(formatTable(COLUMNS, rows));
}

async function show(context: Context, wanted: string): Promise<void> {
  const [{ findPolicy }, { stringify }] = await Promise.all([policies(), import("yaml")]);
  const found = await withExistingLedger(context, "read", (gate) => findPolicy(servicesOf(gate), wanted));
  if (context.json) return printJson(found);
  const { digest, firstUsedAt, policy } = found;
  // In double quotes, YAML reads the escapes that `print` writes for hidden characters.
  const text = stringify(policy, { lineWidth: 0, defaultStringType: "QUOTE_DOUBLE", defaultKeyType: "PLAIN" });
  await print([
    `# Digest: ${digest}`,
    ...(firstUsedAt ? [`# First used: ${firstUsedAt}`] : []),
    ...text.trimEnd().split("\n"),
  ]);
}
