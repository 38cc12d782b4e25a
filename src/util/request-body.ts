/**
 * A request's body, or undefined if it is over the limit, where reading stops. Rejects if the body is cut off. Hono's
 * `bodyLimit` and the MCP SDK's reader both take every body through a stream, which is several times slower.
 */
export async function readBodyUpTo(request: Request, mostBytes: number): Promise<Uint8Array | undefined> {
  const length = request.headers.has("transfer-encoding") ? null : request.headers.get("content-length");
  if (Number(length) > mostBytes) return undefined;
  const parts = length === null ? request.body?.values({ preventCancel: true }) : [await request.arrayBuffer()];
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const part of parts ?? []) {
    size += part.byteLength;
    if (size > mostBytes) return undefined;
    chunks.push(new Uint8Array(part));
  }
  return Buffer.concat(chunks);
}
