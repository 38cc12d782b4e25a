import { messageOf } from "../../util/errors.js";
import { isObject } from "../../util/json.js";
import { clip, sentence } from "../../util/text.js";
import { objectOf } from "../loose-json.js";
import type { DeclaredTool } from "../run.js";

/** Servers of one protocol have different limits, and a local one has none, so only the first request can tell. */
const TOO_MANY_TOOLS = /too many (tools|functions)|(max of|at most) \d+ (tools|function)|'tools': array too long/i;

/** A provider's error, with the key taken out and the likely cause named. `advice` says how to give a key. */
export function explained(
  error: unknown,
  { name, key, advice }: { name: string; key: string | undefined; advice: string },
  tools: readonly DeclaredTool[],
): unknown {
  if (!isObject(error)) return error;
  let message = messageOf(error);
  // Some servers quote the key, and the message is stored. A short key is a stand-in, and may be a common word.
  if (key && key.length >= 8 && message.includes(key)) {
    message = message.replaceAll(key, "[the key]");
    error.message = message;
  }
  if (error.status === 401) {
    return new Error(
      `${sentence(message)} ${key === undefined ? "No key was sent." : "The key was refused."} ${advice}`,
    );
  }
  if (error.status !== 400) return error;
  const blamed = clip(toolsBlamedBy(message, tools).join(" or "), 200);
  if (blamed) error.message = `The provider refuses the tool ${blamed}: ${message}`;
  else if (TOO_MANY_TOOLS.test(message)) {
    const remedy = "Start a run with fewer, by its `tools` or the policy's `allow`.";
    error.message = `${name} refuses ${tools.length} tools in one request. ${remedy} ${message}`;
  }
  return error;
}

/** Providers point at a tool by its place in the list, or by a field of its schema, and seldom by its name. */
function toolsBlamedBy(message: string, tools: readonly DeclaredTool[]): string[] {
  const place = /function_declarations\[(\d+)/.exec(message) ?? /\btools[.[](\d+)\]?\.(?!function_decl)/.exec(message);
  const field = /At path 'properties\.([^.']+)/.exec(message)?.[1];
  const isBlamed = ({ parameters }: DeclaredTool, index: number): boolean =>
    place ? index === Number(place[1]) : field !== undefined && Object.hasOwn(objectOf(parameters.properties), field);
  return tools.filter(isBlamed).map(({ name }) => name);
}
