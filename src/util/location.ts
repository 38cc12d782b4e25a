import { ownValue } from "./json.js";

export function isUrl(location: string): boolean {
  return /^[a-z][a-z0-9+.-]+:\/\//i.test(location);
}

const VARIABLE = /\$\{(\w+)\}|^\$(\w+)(?=$|[\\/])/g;

/** Fills in each `${NAME}` that is set and not empty. */
export function withVariables(location: string, variables: Record<string, string | undefined>): string {
  return location.replace(VARIABLE, (written, braced?: string, bare?: string) => {
    const name = braced ?? bare ?? "";
    return ownValue(variables, name) || written;
  });
}

/** The first variable that is still to be filled in, in any spelling. */
export function variableIn(location: string): string | undefined {
  return /\$\{[\w:]*(?=[^}]*\})|^\$\w+(?=$|[\\/])/.exec(location)?.[0].replace(/^\$\{?/, "");
}

/** False for `:memory:`, for the empty name of a scratch ledger, and for a database's URL. */
export function isFileStore(location: string): boolean {
  return location !== "" && location !== ":memory:" && !isUrl(location);
}
