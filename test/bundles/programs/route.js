// The checks, as a route of the Next.js example.
import * as checks from "./frameworks.js";

export async function POST(request) {
  const { name, store } = await request.json();
  return Response.json(await { ...checks }[name](store).catch(({ code, message }) => ({ code, message })));
}
