import { countersign } from "@/lib/countersign";

async function handle(request: Request) {
  const { handler } = await countersign();
  return handler.fetch(request);
}

export { handle as GET, handle as POST };
