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

/** Room for what a request holds beside its arguments. */
const MARKS_IN_AN_ENVELOPE = 65_536;

/**
 * Why a request's body is not worth parsing, which cannot be stopped halfway and may take thirty times the text's memory.
 * The count is rough, so arguments that are only a little over the limit go on to be refused as usual.
 */
export function tooManyValuesIn(body: string, argsValues: number): string | undefined {
  // A value accounts for at most one comma and one bracket.
  let marksLeft = 2 * argsValues + MARKS_IN_AN_ENVELOPE;
  let isInText = false;
  for (let at = 0; marksLeft >= 0 && marksLeft < body.length - at; at += 1) {
    const mark = body[at];
    if (mark === '"') isInText = !isInText;
    else if (isInText) at += Number(mark === "\\");
    else if (mark === "," || mark === "[" || mark === "{") marksLeft -= 1;
  }
  return marksLeft < 0 ? `The body is over the limit of ${argsValues} values. Send fewer in each call.` : undefined;
}
