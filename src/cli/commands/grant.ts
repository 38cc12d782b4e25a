import type { Grant, GrantFilter } from "../../gate/index.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, withContext } from "../context.js";
import { addByOption, voterOf } from "../decision.js";
import type { Program } from "../help.js";
import { withLedger } from "../ledger.js";
import { timeLeft } from "../output/describe.js";
import { formatFields } from "../output/fields.js";
import { note, print, printJson } from "../output/print.js";

export function addGrant(program: Program): void {
  const grant = program.command("grant").description("list and revoke standing approvals");
  grant
    .command("list")
    .description("list the grants whose time is not up, with what each has used")
    .option("--tenant <id>", "only this tenant's")
    .notes("A grant is made in `review` or in the inbox, where the policy has `approval.grants`.")
    .action(withContext(list));
  addByOption(grant.command("revoke <id>"))
    .description("end a grant; what it approved and has not started goes back to a person")
    .action(withContext(revoke));
}

async function list(context: Context, filter: GrantFilter): Promise<void> {
  const grants = await withLedger(context, "read", (gate) => gate.grants(filter));
  if (context.json) return printJson({ grants: grants ?? [] });
  if (grants?.length === 0) return note("There are no grants.");
  if (grants) await print(grants.flatMap((grant) => ["", ...describe(grant)]).slice(1));
}

function describe({ id, status, covers, tenant, uses, max, used, expiresAt, revokedBy, revokedAt }: Grant): string[] {
  const calls = `${used.calls}${uses === undefined ? "" : ` of ${uses}`} ${(uses ?? used.calls) === 1 ? "call" : "calls"}`;
  return formatFields(
    [
      ["Grant", `${id} (tenant ${tenant})`],
      ["Status", revokedBy === undefined ? status : `revoked by ${revokedBy} at ${revokedAt}`],
      ["Covers", covers],
      ["Used", max === undefined ? calls : `${calls}, and ${used.sum} of ${max}`],
      ["Expires", status === "active" ? `${expiresAt} (in ${timeLeft(expiresAt)})` : expiresAt],
    ],
    process.stdout.columns,
  );
}

async function revoke(context: Context, id: string, options: { by?: string }): Promise<void> {
  const { by } = voterOf(options);
  const grant = await withLedger(context, "write", (gate) => gate.revoke(id, { by }));
  if (!grant) throw new CountersignError("not_found", "Nothing was revoked.");
  await (context.json ? printJson(grant) : print(describe(grant)));
}
