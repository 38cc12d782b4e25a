import type { Needs } from "../../core/step.js";
import { pauseCopy } from "../../core/steps/pause.js";
import { CountersignError } from "../../util/errors.js";
import { toPauses } from "../rows.js";
import type { Store, StoreStep } from "../store.js";
import { Batch } from "./batch.js";
import { type LoadedRow, requestFor } from "./load.js";
import { requireUsable } from "./migrations.js";
import { isRestored } from "./origin.js";
import { readPausesText } from "./queries.js";
import type { Server } from "./server.js";
import { storedJson } from "./text.js";

/**
 * Its steps see one moment of the ledger, and their writes are ignored. A restored dump is left for the first writer to
 * pause, and shows that pause already. `now` replaces the server's clock.
 */
export function readOnlyStore(store: Store, server: Server, now: (() => number) | undefined): Store {
  const { address, schema, timeouts } = server;
  return {
    ...store,
    async transact<T>(needs: Needs, step: StoreStep<T>): Promise<T> {
      const locking = { locks: [], now: now?.(), lockMs: timeouts.waitMs, idleMs: timeouts.idleMs };
      const [batch, snapshot] = await server.read(async (run) => {
        const loaded = new Batch(
          await run<LoadedRow>([
            { sql: "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY", values: [] },
            { sql: `SELECT * FROM ${schema}.load($1)`, values: [storedJson({ ...requestFor([needs]), ...locking })] },
            { sql: "COMMIT", values: [] },
          ]),
        );
        requireUsable(address.name, loaded.settings);
        return [loaded, loaded.snapshot(needs)] as const;
      });
      const pauses = batch.isRestored ? pauseCopy(snapshot, batch.now).value : snapshot.pauses;
      return step({ ...snapshot, pauses }, batch.now).value;
    },
    pauses: () =>
      server.read(async (run) => {
        // Asked first, since a writer may pause it between the two queries.
        const [[mustPause] = []] = await run<[boolean]>(`SELECT ${isRestored(address.schema)}`);
        const pauses = toPauses(await readPausesText(run, schema));
        return mustPause ? pauseCopy({ pauses }, store.now()).value : pauses;
      }),
  };
}

/** Its tables can be read as they are. Steps need today's functions, and a backup would have today's format. */
export function ofOlderFormat(store: Store, name: string, format: number): Store {
  const refuse = async (): Promise<never> => {
    throw new CountersignError(
      "store_unavailable",
      `The ledger ${name} has the older format ${format}, and was left as it is. Run this command with the version ` +
        'that wrote it, or upgrade it first. See "Upgrade" in Countersign\'s docs/guides/operate.md.',
    );
  };
  return { ...store, transact: refuse, backup: refuse };
}
