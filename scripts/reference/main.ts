// `npm run docs`: writes docs/reference from the code.
import { writeFileSync } from "node:fs";
import { PAGES } from "./pages.js";

for (const [name, generate] of Object.entries(PAGES)) {
  writeFileSync(new URL(`../../docs/reference/${name}`, import.meta.url), generate());
}
