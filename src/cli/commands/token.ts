import { Option } from "commander";
import { chooseLedger, openGate } from "../../gate/index.js";
import { TOKEN_KINDS } from "../../server/auth/token-store.js";
import type { TokenOptions } from "../../server/auth/tokens.js";
import { isAbsent } from "../../store/open.js";
import { maskUrls } from "../../store/url.js";
import { CountersignError } from "../../util/errors.js";
import { type Context, policyOf, withContext } from "../context.js";
import type { Program } from "../help.js";
import { withLedger } from "../ledger.js";
import { repeatable } from "../options.js";
import { note, print, printJson } from "../output/print.js";
import { formatTable } from "../output/table.js";

const COLUMNS = ["HANDLE", "ID", "KIND", "TENANT", "ROLES", "EXPIRES", "STATE"].map((title) => ({ title }));

const tokens = () => import("../../server/auth/tokens.js");

export function addToken(program: Program): void {
  const token = program.command("token").description("create, list and revoke the server's tokens");
  token
    .command("create")
    .description("make a token, and print it once")
    .requiredOption("--id <name>", "who holds it: the agent's principal, or the name on a person's votes")
    .addOption(new Option("--kind <kind>", "what it may do").choices(TOKEN_KINDS).makeOptionMandatory())
    .option("--tenant <id>", "its tenant (default: default, or every tenant for an admin or an auditor)")
    .option("--role <role>", "a role that it holds; repeat it for more", repeatable)
    .option("--expires <duration>", "how long it lasts, such as 90d (default: for ever)")
    .notes(
      "An agent proposes, and cancels its own actions. An approver approves, edits, rejects, resolves, " +
        "acknowledges and pauses. An admin also cancels, undoes and resumes, but cannot propose. " +
        "An auditor reads, with sensitive arguments masked, and changes nothing. " +
        "A requester sees, confirms and rejects only the actions that were proposed on their behalf.",
    )
    .action(withContext(create));
  token.command("list").description("list the tokens, without their secrets").action(withContext(list));
  token
    .command("revoke")
    .description("end a token and its sign-ins, at once and on every node")
    .argument("<handle-or-id>", "one token's handle, or an id to revoke all of its tokens")
    .option("--tenant <id>", "only this tenant's")
    .action(withContext(revoke));
}

async function create(context: Context, { role, ...options }: TokenOptions & { role?: string[] }): Promise<void> {
  const { createToken } = await tokens();
  const loaded = await policyOf(context);
  const location = await chooseLedger(loaded, context.store);
  const isNew = await isAbsent(location);
  // It runs no tool, so only a ledger that it would create needs the checks of a default one.
  const store = isNew ? context.store : location;
  const gate = await openGate(loaded, { store, onWarning: note }, { upkeep: false });
  if (isNew) note(`There was no ledger at ${maskUrls(location)}, so it was made. The token works on that one alone.`);
  const created = await createToken(gate, { ...options, roles: role }).finally(() => gate.close());
  if (context.json) return printJson(created);
  const { token, handle, kind, id, tenant } = created;
  note(
    `Made ${handle}: ${kind} ${id}, for ${tenant === undefined ? "every tenant" : `the tenant ${tenant}`}. It is shown only once.`,
  );
  await print(token);
}

async function list(context: Context): Promise<void> {
  const { listTokens, stateOf } = await tokens();
  const all = (await withLedger(context, "read", listTokens))?.map((info) => ({
    ...info,
    state: stateOf(info, Date.now()),
  }));
  if (context.json) return printJson({ tokens: all ?? [] });
  if (!all) return;
  if (all.length === 0) return note("There are no tokens.");
  const rows = all.map(({ handle, id, kind, tenant = "(all)", roles, expiresAt = "never", state }) => [
    handle,
    id,
    kind,
    tenant,
    roles.join(","),
    expiresAt,
    state,
  ]);
  await print(formatTable(COLUMNS, rows));
}

async function revoke(context: Context, which: string, options: { tenant?: string }): Promise<void> {
  const { revokeToken } = await tokens();
  const revoked = await withLedger(context, "write", (gate) => revokeToken(gate, which, options));
  if (!revoked) throw new CountersignError("not_found", "Nothing was revoked.");
  await (context.json
    ? printJson({ tokens: revoked })
    : print(revoked.map(({ handle, kind, id }) => `Revoked ${handle}: ${kind} ${id}.`)));
}
