import { types } from "node:util";
import { errorIn } from "../../core/mcp-result.js";

/** A tool that returns an error, an MCP result with `isError`, or a `Response` with a status of 400 or more, has thrown it. */
export function throwIfFailure(returned: unknown): void {
  // Each test misses some: an error of another realm, or a `DOMException` on Node 20.
  const error = returned instanceof Error || types.isNativeError(returned) ? returned : errorIn(returned);
  if (error) throw error;
  if (!isResponse(returned) || returned.status < 400) return;
  // An unread body would keep its connection.
  returned.body?.cancel?.().catch(() => {});
  throw Object.assign(new Error(`The answer had the HTTP status ${returned.status}`), { status: returned.status });
}

// By its tag, since each package that offers `fetch` has a class of its own.
function isResponse(value: unknown): value is Response {
  return Object.prototype.toString.call(value) === "[object Response]";
}
