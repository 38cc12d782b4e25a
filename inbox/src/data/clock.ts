import { signal } from "@preact/signals";
import { SECOND } from "../../../src/util/duration.js";

let skewMs = 0;

/** The server's time, since it decides expiry and this device's clock may be wrong. */
export const now = signal(Date.now());

setInterval(() => {
  now.value = Date.now() + skewMs;
}, SECOND);

export function setClock(dateHeader: string | null): void {
  const skew = Date.parse(dateHeader ?? "") - Date.now();
  // The header has whole seconds, and takes time to arrive.
  skewMs = Math.abs(skew) > 5 * SECOND ? skew : 0;
}
