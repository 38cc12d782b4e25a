import { Pool } from "pg";

// Next.js may load this file more than once: for pages, for routes, and at each hot reload.
const shared = globalThis as { pool?: Pool };
// Without a listener, an idle connection that the database drops would end the process.
shared.pool ??= new Pool({ connectionString: process.env.DATABASE_URL }).on("error", (error) =>
  console.error(error.message),
);

export const pool = shared.pool;
