import { existsSync } from "node:fs";
import { resolve } from "node:path";
import { secretsInVariable } from "../../util/secret-variables.js";
import type { ServerSpec } from "./server-spec.js";

type Named = [name: string, value: string];

/** What looks secret in all that a server is given. It may quote any of it in an error or in its log. */
export function secretsGivenTo(target: ServerSpec["target"]): string[] {
  if ("url" in target) {
    // It may quote the query as it was sent, or decoded.
    return secretsIn([...Object.entries(target.headers), ["", target.url.search], ...target.url.searchParams]);
  }
  const { env, args, cwd } = target;
  // An argument may be a whole command, as after `sh -c`.
  const words = args.flatMap((arg) => arg.split(/\s+/)).map((word) => word.replace(/^["']|["']$/g, ""));
  const inArgs = secretsIn([...args.map(named), ...words.map(named)]);
  // A flag such as `--key` may name a file instead.
  return [...secretsIn(Object.entries(env)), ...inArgs.filter((secret) => !existsSync(resolve(cwd, secret)))];
}

function secretsIn(values: Named[]): string[] {
  return values.flatMap(([name, value]) => secretsInVariable(name, value));
}

/** An argument under the name that it has in `--name=value`, `--name value` or `--header "Name: value"`. */
function named(arg: string, position: number, args: string[]): Named {
  const flag = args[position - 1] ?? "";
  const form = /^(-H|--headers?)$/.test(flag) ? /^([\w-]+):(.*)/s : /^(-[\w.-]+)=(.*)/s;
  const [, name, value] = form.exec(arg) ?? [];
  if (name && value) return [name, value];
  return [/^-(?!-no-)[\w.-]+$/.test(flag) && !arg.startsWith("-") ? flag : "", arg];
}
