// The least that an action over HTTP can cost: a Hono route that reads JSON and makes the two commits of the
// store's floor.
import { serve } from "@hono/node-server";
import { Hono } from "hono";
import { floor as sqliteFloor } from "./floor.js";
import { floor as postgresFloor } from "./postgres.js";

const location = process.argv[2];
const ledger = location.startsWith("postgres:") ? await postgresFloor(location) : sqliteFloor(location, true);
const app = new Hono().post("/v1/actions", async (context) => {
  await ledger.act((await context.req.json()).args.id);
  return context.json({ status: "executed" });
});
serve({ fetch: app.fetch, hostname: "127.0.0.1", port: 0 }, ({ port }) =>
  console.log(JSON.stringify({ url: `http://127.0.0.1:${port}` })),
);
