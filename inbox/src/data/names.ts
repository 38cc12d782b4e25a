import type { KnownNames } from "../../../src/gate/query/known-names.js";
import { type Loaded, useLoad } from "./load.js";

/** The tools and tenants that the server knows, to choose from. */
export function useKnownNames(): Loaded<KnownNames> {
  return useLoad("v1/names", { isOnce: true });
}
