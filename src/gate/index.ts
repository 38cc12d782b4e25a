// The gate's whole face. Nothing outside this folder imports any other file in it.
export { inputs } from "./inputs.js";
export { chooseLedger, dataFolderOf, storeLocation } from "./ledger/location.js";
export { createGate, emitWarning, openGate } from "./open.js";
export { everyAction } from "./query/every-action.js";
export type { LimitView } from "./query/limits.js";
export { type GateServices, isLocalGate, servicesOf } from "./services.js";
export { equip } from "./tools.js";
export type * from "./types.js";
