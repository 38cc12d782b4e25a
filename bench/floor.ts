import { setImmediate } from "node:timers";
import { connect, loadDriver } from "../dist/store/sqlite/driver.js";
import type { Contender } from "./measure.js";

await loadDriver();

/** The least that a durable action can cost: one committed insert, then one committed update. */
export function floor(path: string, grouped: boolean): Contender {
  const database = connect(path);
  for (const pragma of ["journal_mode = WAL", "synchronous = FULL", "fullfsync = ON"]) database.pragma(pragma);
  database.exec("CREATE TABLE actions (id INTEGER PRIMARY KEY, status TEXT NOT NULL)");
  const claim = database.prepare("INSERT INTO actions VALUES (?, 'running')");
  const settle = database.prepare("UPDATE actions SET status = 'executed' WHERE id = ?");

  type Write = { run(): void; done(): void };
  const queue: Write[] = [];
  const commit = database.transaction((batch: Write[]) => {
    for (const { run } of batch) run();
  });
  const drain = (): void => {
    const batch = queue.splice(0);
    commit.immediate(batch);
    for (const { done } of batch) done();
  };
  const write = (run: () => void): Promise<void> | void => {
    if (!grouped) return run();
    return new Promise((done) => {
      if (queue.push({ run, done }) === 1) setImmediate(drain);
    });
  };

  return {
    async act(id) {
      await write(() => claim.run(id));
      await write(() => settle.run(id));
    },
    close: async () => void database.close(),
  };
}
