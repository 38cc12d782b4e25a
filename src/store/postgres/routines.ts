// The ledger's functions only lock, load and write. The server caches the plans of a function, and unlike prepared
// statements that works behind a pooler. Each statement in one sees all that was committed before it.
import { LOADED_TABLE, load } from "./load.js";
import { logLock } from "./locks.js";
import { withRedactedErrors } from "./redaction.js";
import { save } from "./save.js";

/**
 * Replaces the functions of any earlier format. `load` and `save` parse their own JSON, so that no error quotes it.
 * `log_end` waits for the writers that have numbered events, so that none can still commit one below its answer.
 */
export function routines(schema: string): string {
  // A plan is made once, perhaps while the tables are empty, and must stay right when they are large.
  // To that end, each OFFSET 0 keeps a lookup from being turned into a join.
  const planned = `
    LANGUAGE plpgsql SET search_path = "${schema}", pg_temp SET plan_cache_mode = force_generic_plan SET jit = off
    SET enable_seqscan = off SET enable_bitmapscan = off`;
  const parsing = (block: string): string =>
    `${planned} AS $$ DECLARE request jsonb; ${withRedactedErrors(`request := message::jsonb; ${block}`)} $$`;
  return `
    DROP FUNCTION IF EXISTS load(jsonb), save(jsonb);
    CREATE FUNCTION load(message text) RETURNS ${LOADED_TABLE} ${parsing(load(schema))};
    CREATE FUNCTION save(message text) RETURNS boolean ${parsing(save(schema))};
    CREATE OR REPLACE FUNCTION log_end() RETURNS bigint ${planned} AS $$ BEGIN
      PERFORM pg_advisory_xact_lock(${logLock(schema)});
      RETURN coalesce((SELECT seq FROM events ORDER BY seq DESC LIMIT 1), 0);
    END $$;`;
}
