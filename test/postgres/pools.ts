import pg from "pg";
import { onTestFinished } from "vitest";

/** An application's pool, which ends with the test. */
export function poolAt(connectionString, options = {}, driver = pg) {
  const pool = new driver.Pool({ connectionString, ...options }).on("error", () => {});
  onTestFinished(() => void pool.end().catch(() => {}));
  return pool;
}
