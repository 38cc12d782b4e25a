// Opens the ledger in argv[2] with today's build, and is killed once it has made argv[3] statements of a transaction.
import { createGate } from "countersign";
import pg from "../../../dist/pg.js";
import { connect, loadDriver } from "../../../dist/store/sqlite/driver.js";

await loadDriver();

let left = Number(process.argv[3]);
function count() {
  if (--left === 0) process.kill(process.pid, "SIGKILL");
}

const sqlite = Object.getPrototypeOf(connect(":memory:"));
for (const name of ["exec", "pragma"]) {
  const original = sqlite[name];
  sqlite[name] = function (...args) {
    const result = original.apply(this, args);
    if (this.inTransaction) count();
    return result;
  };
}

const { query } = pg.Client.prototype;
let hasBegun = false;
pg.Client.prototype.query = async function (statement, ...rest) {
  const result = await query.call(this, statement, ...rest);
  hasBegun ||= /\bBEGIN\b/.test(statement.text ?? statement);
  if (hasBegun) count();
  return result;
};

await (await createGate({ store: process.argv[2] })).close();
