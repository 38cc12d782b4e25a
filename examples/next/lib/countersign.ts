import { join } from "node:path";
import { createGate, toolForAction } from "countersign/ai-sdk";
import { createHandler } from "countersign/server";
import { currentPerson } from "./auth";
import { pool } from "./db";
import { settings, tools } from "./tools";

async function open() {
  const gate = await createGate({
    // Written this way, `next build` copies the file to its output.
    policy: join(process.cwd(), "countersign.yaml"),
    store: pool,
    // The process may be frozen between requests, so app/api/recover does the upkeep.
    background: false,
    // The process that hears an approval may never have seen the chat.
    resolveTool: (action) => toolForAction(action, { tools, settings }),
  });
  const handler = await createHandler(gate, {
    basePath: "/inbox",
    // Without it, the inbox answers only at localhost.
    url: process.env.APP_URL,
    async authenticate() {
      const person = await currentPerson();
      if (person?.role === "finance") return { id: person.id, kind: "approver", roles: ["finance"] };
      // A requester can only see, confirm and decline what was proposed in their name.
      return person && { id: person.id, kind: "requester" };
    },
  });
  return { gate, handler };
}

let opening: ReturnType<typeof open> | undefined;

/** Opens at the first request, since `next build` has no database. After a failure, the next request tries again. */
export function countersign() {
  opening ??= open().catch((error) => {
    opening = undefined;
    throw error;
  });
  return opening;
}
