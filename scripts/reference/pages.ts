import { codesPage } from "./codes.js";
import { commandLinePage } from "./command-line.js";
import { libraryPage } from "./library.js";
import { policyPage } from "./policy.js";
import { routesPage } from "./routes.js";

/** What makes the text of each file in docs/reference. */
export const PAGES: Record<string, () => string> = {
  "codes.md": codesPage,
  "command-line.md": commandLinePage,
  "library.md": libraryPage,
  "policy.md": policyPage,
  "routes.md": routesPage,
};
