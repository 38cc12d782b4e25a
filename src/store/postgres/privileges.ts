// Whoever can write to the ledger can approve actions. A host's default privileges are meant for its application's
// tables, and may name a role that serves the public, so the ledger keeps only the grants that were made for it.
import type { Run, Server } from "./server.js";

const TABLES = "actions events sessions identities counters window_entries documents entries settings receipts".split(
  " ",
);
const SEQUENCES = ["actions_seq_seq", "events_seq_seq"];
const FUNCTIONS = ["load(text)", "save(text)", "log_end()"];

/** Members of these may use every table without a grant. PostgreSQL 13 has neither. */
const ALL_DATA = "'pg_read_all_data', 'pg_write_all_data'";

/**
 * Each role but the owner that holds a privilege: its quoted name, its privileges on the tables, and whether any of
 * those is more than default privileges give.
 */
const HOLDERS = `
  WITH held AS (
    SELECT a.grantee, CASE WHEN c.relkind = 'r' THEN a.privilege_type END AS privilege, c.relowner, c.relnamespace
    FROM pg_class c, aclexplode(c.relacl) a WHERE c.oid = ANY ($1::regclass[]) AND a.grantee <> c.relowner
    UNION SELECT a.grantee, NULL, NULL, NULL FROM pg_proc p, aclexplode(coalesce(p.proacl, acldefault('f', p.proowner))) a
    WHERE p.oid = ANY ($2::regprocedure[]) AND a.grantee <> p.proowner
  )
  SELECT CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
    coalesce(string_agg(DISTINCT privilege, ', ' ORDER BY privilege), ''),
    bool_or(privilege IS NOT NULL AND NOT EXISTS (
      SELECT FROM pg_default_acl d, aclexplode(d.defaclacl) a
      WHERE d.defaclobjtype = 'r' AND d.defaclnamespace IN (0, held.relnamespace) AND (d.defaclrole = held.relowner OR $3)
        AND a.grantee = held.grantee AND a.privilege_type = held.privilege))
  FROM held GROUP BY grantee ORDER BY 1`;

type Holder = [role: string, privileges: string, isExplicit: boolean];

/**
 * Revokes the grants of every role that has only default privileges. One that was given more keeps all it has, and may call
 * the functions. Resolves to what an operator must be told once this is committed. Only the owner can change anything.
 *
 * A restored ledger's tables were created by whoever restored them, so there any role's defaults count.
 */
export async function closeToOthers({ address, schema }: Server, run: Run, isRestored = false): Promise<string[]> {
  const inSchema = (names: string[]): string[] => names.map((name) => `${schema}.${name}`);
  const [relations, functions] = [inSchema([...TABLES, ...SEQUENCES]), inSchema(FUNCTIONS)];
  const [[owner, isOwner] = []] = await run<[string, boolean]>(
    `SELECT relowner::regrole::text, pg_has_role(relowner, 'USAGE') FROM pg_class WHERE oid = '${schema}.settings'::regclass`,
  );
  if (!isOwner) return [];
  // A superuser who migrates the ledger would otherwise own its new functions, and shut its owner out of them.
  await run(functions.map((name) => `ALTER FUNCTION ${name} OWNER TO ${owner}`).join(";"));

  const holders = await run<Holder>(HOLDERS, [relations, functions, isRestored]);
  const [kept, closed] = [
    holders.filter(([, , isExplicit]) => isExplicit),
    holders.filter(([, , isExplicit]) => !isExplicit),
  ];
  const allData = await run<[string]>(`SELECT rolname::text FROM pg_roles WHERE rolname IN (${ALL_DATA})`);
  const statements = [
    ...closed.map(([role]) => `REVOKE ALL ON ${relations} FROM ${role} CASCADE`),
    ...closed.map(([role]) => `REVOKE ALL ON FUNCTION ${functions} FROM ${role} CASCADE`),
    ...[...kept, ...allData].map(([role]) => `GRANT EXECUTE ON FUNCTION ${functions} TO ${role}`),
  ];
  await run(statements.join(";"));

  const revoked = closed.filter(([, privileges]) => privileges !== "");
  const writers = kept.filter(([, privileges]) => /INSERT|UPDATE|DELETE|TRUNCATE|TRIGGER/.test(privileges));
  const listed = (roles: Holder[]): string => roles.map(([role, privileges]) => `${role} (${privileges})`).join(", ");
  const notices: string[] = [];
  if (revoked.length > 0) {
    notices.push(
      `The ledger ${address.name} is now closed to the roles that default privileges had opened it to: ${listed(revoked)}. ` +
        `If one needs it, as for a gate, a backup or replication, run: SET search_path = ${schema}; ` +
        `GRANT <privileges> ON ${TABLES.join(", ")} TO <role>; GRANT SELECT ON ${SEQUENCES.join(", ")} TO <role>; ` +
        `GRANT EXECUTE ON FUNCTION ${FUNCTIONS.join(", ")} TO <role>;`,
    );
  }
  if (writers.length > 0) {
    notices.push(
      `The ledger ${address.name} stays open to these roles, whose grants are not from default privileges: ` +
        `${listed(writers)}. They can approve actions, so revoke the grants of any that runs no gate.`,
    );
  }
  return notices;
}
