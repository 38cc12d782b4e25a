// Have a scheduler call this every minute. It expires old holds, finishes what a dead process left, and sends webhooks.
import { isSecret } from "@/lib/auth";
import { countersign } from "@/lib/countersign";

export const maxDuration = 60;

export async function GET(request: Request) {
  const token = request.headers.get("authorization")?.replace(/^Bearer /, "") ?? "";
  if (!isSecret(token, process.env.CRON_SECRET))
    return new Response("Send CRON_SECRET as a bearer token.", { status: 401 });
  const { handler } = await countersign();
  return Response.json(await handler.recover({ timeoutMs: 50_000 }));
}
